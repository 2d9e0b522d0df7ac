// Answers one case with a plan of its own, which makes the most of that case's evidence.
#pragma once

#include <functional>

#include "compiler/infer/elimination/cost.h"
#include "compiler/infer/elimination/reader.h"

namespace qbn::elimination {

/// The largest plan so far, for `--stats`.
struct PlanSize {
  double terms = 0;
  double bytes = 0;
  std::size_t steps = 0;
  std::uint64_t plans = 0;
  Arithmetic arithmetic = Arithmetic::Scaled;
  int rows = 1;

  void note(const Plan& plan);
  void note(const PlanSize& other);
};

/// Offsets are 32-bit words.
constexpr double most_plan_bytes = 0x1p31 * sizeof(double);

/// The memory that a Demand comes to, for so many rows at once.
double bytes_of(const Demand& demand, int rows);

/// For one thread.
class CaseSolver {
 public:
  /// `base` has the Task's own evidence propagated.
  CaseSolver(const Task& task, Kernels& kernels, const Propagator& base)
      : task_(task), kernels_(kernels), state_(base) {}

  /// `cases_left` helps to decide whether compiling pays.
  void solve(Row findings, const Draws& draws, double cases_left, Result& result);

  /// Without the planning.
  double seconds_for(Row findings);

  /// It hears of a costly case, and returns true if it has answered it.
  std::function<bool(Row, const Draws&, Estimate, Result&)> rival;

  Machine machine;
  PlanSize size;

 private:
  /// Runs `action` with the findings in place, unless they are impossible.
  void with_findings(Row findings, const std::function<void()>& action);
  [[nodiscard]] Problem reduced() const { return reduce(task_, state_, observed_, {}, Reduction::WideFunctions); }
  void solve_here(const Draws& draws, Result& result, const Race& race = {});
  void run(Problem problem, Schedule schedule, const Draws& draws, Result& result);
  Variable choose_cut(const Problem& problem, const EliminationOrder& order, double bytes) const;
  void solve_by_cases(Variable cut, const Draws& draws, Result& result);
  void draw_by_cases(Variable cut, std::span<const double> shares, const Draws& draws, Result& result);

  const Task& task_;
  Kernels& kernels_;
  Propagator state_;
  std::vector<Variable> observed_;
  double cases_left_ = 1;
};

}  // namespace qbn::elimination
