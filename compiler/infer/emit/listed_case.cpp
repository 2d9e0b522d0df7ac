#include <algorithm>
#include <limits>
#include <utility>

#include "compiler/infer/emit/case_forms.h"

namespace qbn::emitter {
namespace {

using runtime::Element;

/// For each input that has a choice of states: its column, its indicator's place in `work`, and its states.
std::vector<std::int32_t> indicators_of(const elimination::Plan& plan) {
  std::vector<std::int32_t> words;
  for (std::size_t id = 0; id < plan.placements.size(); ++id) {
    const elimination::Schedule::Table& table = plan.schedule.tables[id];
    if (table.kind != elimination::Schedule::Table::Kind::Indicator) continue;
    words.insert(words.end(), {table.source, static_cast<std::int32_t>(plan.placements[id].offset),
                               static_cast<std::int32_t>(table.cells)});
  }
  return words;
}

/// Where each output is among the plan's answers. That of a node with one state is at `certain`.
std::vector<std::int32_t> output_places(const Task& task, const elimination::Plan& plan, std::int32_t certain) {
  std::vector<std::int32_t> firsts(plan.problem.sizes.size(), certain);
  for (std::int32_t next = elimination::AnswerSlots; const elimination::TableId result : plan.schedule.results) {
    const Variable target = plan.schedule.tables[result].scope[0];
    firsts[target] = std::exchange(next, next + plan.problem.sizes[target]);
  }
  std::vector<std::int32_t> places;
  for (const NodeId target : task.targets) {
    for (State state = 0; state < plan.problem.sizes[target]; ++state) places.push_back(firsts[target] + state);
  }
  return places;
}

}  // namespace

CaseCode write_listed_case(const Task& task, const Solver::FixedPlan& fixed, Arithmetic arithmetic) {
  const bool scaled = arithmetic == Arithmetic::Scaled;
  const elimination::Plan plan = elimination::make_plan(task, fixed.problem, fixed.schedule, arithmetic, 1);
  CaseCode out{.least_product = 0};
  auto& [words, reals, work_size] = out.constants;
  const auto append = [&words = words](const std::vector<std::int32_t>& more) {
    words.insert(words.end(), more.begin(), more.end());
    return std::pair(words.size() - more.size(), words.size());
  };
  append(plan.lists);
  const auto steps = append(plan.steps);
  const auto indicators = append(indicators_of(plan));
  const auto outputs = append(output_places(task, plan, elimination::LeastProduct));
  constexpr int lanes = 8;
  reals.assign(plan.constants.begin(), plan.constants.end());
  reals.resize(runtime::round_up(reals.size(), lanes));
  const std::size_t answers = runtime::round_up(plan.work_size, lanes);
  work_size = runtime::round_up(answers + plan.answers_size, lanes);
  out.value_size = 1 + outputs.second - outputs.first;

  runtime::Builder b;
  const auto [lists, constants, work, cells, values] = declare_case_buffers(b);
  const runtime::Program kernels = elimination::write_kernels(arithmetic, 1);
  const std::size_t run = b.include(kernels, "", {lists, lists, work, work, cells, values}) + kernels.function("run");
  const auto real = [&](double value) { return b.constant(value, {Element::F64, 1}); };
  b.define("case", [&] {
    b.loop(0, plan.constants.size(), lanes, [&](Value i) { b.store(work, i, 0, b.load(constants, i, 0, lanes)); });
    b.loop(indicators.first, indicators.second, 3, [&](Value at) {
      const Value given = b.load(cells, 0, b.load(lists, at, 0));
      b.loop(0, b.load(lists, at, 2), 1, [&](Value state) {
        const Value fits = (given < 0) | equal(given, state);
        b.store(work, 0, b.load(lists, at, 1) + state,
                select(fits, real(scaled ? 1 : 0), scaled ? 0 : -std::numeric_limits<double>::infinity()));
      });
    });
    b.store(values, 0, elimination::LeastProduct, real(1));
    b.call(run, {steps.first, steps.second});
    const Value is_sound = least_safe_product <= b.load(values, 0, elimination::LeastProduct);
    b.store(values, 0, elimination::LeastProduct, real(1));
    // The answers came in the order of the plan, so they are put aside and then sorted out.
    b.loop(0, plan.answers_size, 1, [&](Value i) { b.store(work, i, answers, b.load(values, i, 0)); });
    b.loop(0, out.value_size - 1, 1,
           [&](Value i) { b.store(values, i, 1, b.load(work, answers, b.load(lists, i, outputs.first))); });
    b.store(values, 0, 0,
            select(is_sound, b.load(work, answers, elimination::LogEvidence) + plan.problem.log_constant,
                   std::numeric_limits<double>::quiet_NaN()));
  });
  out.program = b.finish();
  return out;
}

}  // namespace qbn::emitter
