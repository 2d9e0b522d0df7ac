#include "compiler/infer/elimination/machine.h"

#include <algorithm>
#include <limits>

#include "runtime/interrupt.h"

namespace qbn::elimination {
namespace {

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

void Machine::run(const Plan& plan, const Code& code) {
  if (work_.size() < plan.work_size) {
    work_ = {};
    work_.resize(plan.work_size);
  }
  if (plan.rows == 1) std::ranges::copy(plan.constants, work_.begin());
  answers_.resize(std::max(answers_.size(), plan.answers_size));
  std::fill_n(&answers_[LeastProduct * static_cast<std::size_t>(plan.rows)], plan.rows, 1);
  // A long plan goes a step at a time, so that it can be interrupted.
  constexpr double long_plan = 1e7;
  const std::int64_t end = std::ssize(plan.steps);
  const std::int64_t stride = plan.terms * plan.rows > long_plan ? std::int64_t{StepWords} : end;
  for (std::int64_t first = 0; first < end; first += stride) {
    if (first > 0) runtime::poll();
    code.call(callers_.at(kind_of(plan)), 0,
              {plan.steps.data(), plan.lists.data(), plan.rows == 1 ? work_.data() : plan.constants.data(),
               work_.data(), evidence.data(), answers_.data()},
              {first, first + stride});
  }
}

}  // namespace qbn::elimination
