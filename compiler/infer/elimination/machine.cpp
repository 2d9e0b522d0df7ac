#include "compiler/infer/elimination/machine.h"

#include <algorithm>
#include <cmath>

#include "runtime/interrupt.h"

namespace qbn::elimination {
namespace {

constexpr std::size_t most_parts = 32;

std::size_t kind_of(const Plan& plan) { return (plan.rows > 1 ? 2 : 0) + static_cast<std::size_t>(plan.arithmetic); }

/// Measured on the networks of the benchmarks. A single case's small steps go one cell at a time.
double interpreted_seconds(const Plan& plan) {
  const auto steps = static_cast<double>(plan.steps.size()) / static_cast<double>(StepWords);
  return plan.rows > 1 ? 200e-9 * steps + 25e-9 * plan.terms : 400e-9 * steps + 2e-9 * plan.terms;
}

}  // namespace

const Code& Kernels::for_plan(const Plan& plan, double runs_left) {
  Slot& slot = slots_.at(kind_of(plan));
  constexpr double speedup = 5;
  std::call_once(slot.made, [&] {
    slot.code = std::make_unique<Code>(
        engine_, [arithmetic = plan.arithmetic, rows = plan.rows](bool) { return write_kernels(arithmetic, rows); },
        std::vector<std::string>{"run"}, speedup);
  });
  Code& code = *slot.code;
  // Where the length of the job is not known, the time so far is the best guess at what is left.
  if (code.undecided()) {
    const double seconds = interpreted_seconds(plan);
    code.foresee(std::max(seconds * runs_left, slot.interpreted_seconds += seconds));
  }
  return code;
}

bool Kernels::any_native() const {
  return std::ranges::any_of(slots_, [](const Slot& slot) { return slot.code && slot.code->is_native(); });
}

double Kernels::compile_seconds() const {
  double seconds = 0;
  for (const Slot& slot : slots_) seconds += slot.code ? slot.code->compile_seconds() : 0;
  return seconds;
}

std::shared_ptr<Kernels> kernels_for(Engine engine, std::shared_ptr<Kernels> offered) {
  return offered && offered->engine() == engine ? std::move(offered) : std::make_shared<Kernels>(engine);
}

void Machine::call(const Plan& plan, const Code& code, std::size_t first, std::size_t end) {
  code.call(callers_.at(kind_of(plan)), 0,
            {plan.steps.data(), plan.lists.data(), plan.rows == 1 ? work_.data() : plan.constants.data(), work_.data(),
             evidence.data(), answers_.data()},
            {static_cast<std::int64_t>(first), static_cast<std::int64_t>(end)});
}

void Machine::share_step(const Plan& plan, const Code& code, std::size_t first, runtime::Team& team) {
  const std::int32_t* whole = &plan.steps[first];
  const std::size_t repeats = (whole[RepeatsEnd] - whole[Repeats]) / repeat_words;
  const std::size_t parts = std::min(repeats, most_parts);
  const auto header_of = [&](std::size_t part) { return plan.work_size + part * HeaderCells; };
  team.share(parts, [&](std::size_t part) {
    std::array<std::int32_t, StepWords> step{};
    std::copy_n(whole, StepWords, step.begin());
    step[HeaderBefore] = static_cast<std::int32_t>(header_of(part + 1));
    step[Repeats] = whole[Repeats] + repeat_words * static_cast<std::int32_t>(repeats * part / parts);
    step[RepeatsEnd] = whole[Repeats] + repeat_words * static_cast<std::int32_t>(repeats * (part + 1) / parts);
    // Every part would note the same least product.
    std::array<double, AnswerSlots> ignored{};
    runtime::Caller caller;
    code.call(caller, 0,
              {step.data(), plan.lists.data(), work_.data(), work_.data(), evidence.data(),
               part == 0 ? answers_.data() : ignored.data()},
              {0, StepWords});
  });
  if (plan.arithmetic != Arithmetic::Scaled) return;
  double* header = &work_[whole[Out] - HeaderCells];
  std::copy_n(&work_[header_of(0)], HeaderCells, header);
  for (std::size_t part = 1; part < parts; ++part) {
    const double* own = &work_[header_of(part)];
    // A part that is all zeros has no least positive cell, and its scale means nothing.
    if (std::isinf(own[LeastPositive])) continue;
    if (std::isinf(header[LeastPositive]) || own[Exponent] > header[Exponent])
      std::tie(header[Scale], header[Exponent]) = std::pair(own[Scale], own[Exponent]);
    header[LeastPositive] = std::min(header[LeastPositive], own[LeastPositive]);
  }
}

void Machine::run(const Plan& plan, const Code& code, int threads) {
  const std::size_t size = plan.work_size + most_parts * HeaderCells;
  if (work_.size() < size) {
    work_ = decltype(work_)();
    // The cases of a cutset differ a little in size, and untouched room costs nothing.
    work_.resize(size + size / 8);
    runtime::prefer_huge_pages(work_.data(), sizeof(double) * work_.size());
  }
  if (plan.rows == 1) std::ranges::copy(plan.constants, work_.begin());
  answers_.resize(std::max(answers_.size(), plan.answers_size));
  std::fill_n(&answers_[LeastProduct * static_cast<std::size_t>(plan.rows)], plan.rows, 1);
  // A long plan goes a step at a time, so that it can be interrupted.
  constexpr double long_plan = 1e7;
  if (plan.terms * plan.rows <= long_plan) return call(plan, code, 0, plan.steps.size());
  std::optional<runtime::Team> team;
  if (threads > 1) team.emplace(threads);
  for (std::size_t first = 0; first < plan.steps.size(); first += StepWords) {
    runtime::poll();
    team&& std::ranges::binary_search(plan.large_steps, first) ? share_step(plan, code, first, *team)
                                                               : call(plan, code, first, first + StepWords);
  }
}

}  // namespace qbn::elimination
