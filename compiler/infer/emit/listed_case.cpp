#include "compiler/infer/emit/listed_case.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "compiler/infer/elimination/batches.h"
#include "compiler/infer/temporal/slice_plan.h"

namespace qbn::emitter {
namespace {

using elimination::Arithmetic;
using runtime::Buffer;
using runtime::Element;
using runtime::Value;

/// Every input may be blank. Nothing is propagated, so that every state keeps its place.
elimination::Plan plan_case(const temporal::Series& series, Arithmetic arithmetic) {
  const Task task(lower_to_factors(series.network, Reading::Probabilities), Goal::Marginals, series.targets);
  std::vector<elimination::Column> columns;
  for (const NodeId node : series.columns) columns.push_back({static_cast<Variable>(node), true});
  const Propagator all_possible(FactorGraph{task.graph.sizes, task.graph.declared});
  elimination::Problem problem =
      elimination::reduce(task, all_possible, {}, std::move(columns), elimination::Reduction::WideFunctions);
  const elimination::EliminationOrder order = elimination::find_order(problem, task.roles, temporal::typical_uses);
  // Past this, the cells of even a function could not be counted.
  constexpr double most_cells = 1e15;
  if (order.cells > most_cells) temporal::refuse_case(order.cells);
  elimination::Schedule schedule = elimination::make_schedule(task, problem, order);
  if (elimination::bytes_of(elimination::demand_of(task, problem, schedule), 1) >
      std::min(series.memory, elimination::most_plan_bytes))
    temporal::refuse_case(order.cells);
  return elimination::make_plan(task, std::move(problem), std::move(schedule), arithmetic, 1);
}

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
std::vector<std::int32_t> output_places(const temporal::Series& series, const elimination::Plan& plan,
                                        std::int32_t certain) {
  std::vector<std::int32_t> firsts(plan.problem.sizes.size(), certain);
  for (std::int32_t next = elimination::AnswerSlots; const elimination::TableId result : plan.schedule.results) {
    const Variable target = plan.schedule.tables[result].scope[0];
    firsts[target] = std::exchange(next, next + plan.problem.sizes[target]);
  }
  std::vector<std::int32_t> places;
  for (const NodeId target : series.targets) {
    for (State state = 0; state < plan.problem.sizes[target]; ++state) places.push_back(firsts[target] + state);
  }
  return places;
}

}  // namespace

bool is_better_listed(const Network& network) {
  if (network.is_dynamic()) return false;
  constexpr std::size_t most_factors = 1000;
  constexpr std::size_t most_spelt_out = 500'000;
  const FactorGraph graph = lower_to_factors(network, Reading::Probabilities);
  return graph.factors.size() > most_factors || graph.cells_of_functions() > most_spelt_out;
}

temporal::StepProgram write_listed_case(const temporal::Series& series, Arithmetic arithmetic) {
  const bool scaled = arithmetic == Arithmetic::Scaled;
  const elimination::Plan plan = plan_case(series, arithmetic);
  temporal::StepProgram out{.least_product = 0};
  auto& [words, reals, work_size] = out.constants;
  const auto append = [&words = words](const std::vector<std::int32_t>& more) {
    words.insert(words.end(), more.begin(), more.end());
    return std::pair(words.size() - more.size(), words.size());
  };
  append(plan.lists);
  const auto steps = append(plan.steps);
  const auto indicators = append(indicators_of(plan));
  const auto outputs = append(output_places(series, plan, elimination::LeastProduct));
  constexpr int lanes = 8;
  reals.assign(plan.constants.begin(), plan.constants.end());
  reals.resize(runtime::round_up(reals.size(), lanes));
  const std::size_t answers = runtime::round_up(std::max<std::size_t>(plan.work_size, temporal::BeliefSlot), lanes);
  work_size = runtime::round_up(answers + plan.answers_size, lanes);
  out.value_size = 1 + outputs.second - outputs.first;

  runtime::Builder b;
  const Buffer lists = b.buffer("words", Element::I32);
  const Buffer constants = b.buffer("reals", Element::F64);
  const Buffer work = b.buffer("work", Element::F64);
  const Buffer cells = b.buffer("cells", Element::I32);
  b.buffer("messages", Element::F64);
  const Buffer values = b.buffer("values", Element::F64);
  b.buffer("states", Element::I32);
  b.buffer("random", Element::I32);
  const runtime::Program kernels = elimination::write_kernels(arithmetic, 1);
  const std::size_t run = b.include(kernels, "", {lists, lists, work, work, cells, values}) + kernels.function("run");
  const auto real = [&](double value) { return b.constant(value, {Element::F64, 1}); };
  b.define("first_forward", [&] {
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
