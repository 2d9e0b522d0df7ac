// Answers one case with a plan of its own, which makes the most of that case's evidence. A large one is split by
// cutset conditioning: the threads solve each combination of some variables' states, and the results are added up.
#pragma once

#include <functional>

#include "compiler/infer/elimination/contraction_tree.h"
#include "compiler/infer/elimination/cost.h"
#include "compiler/infer/elimination/reader.h"
#include "runtime/interrupt.h"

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

/// A case that elimination cannot answer within its memory and its time.
struct OutOfReach : Error {
  using Error::Error;
};

/// For one thread.
class CaseSolver {
 public:
  /// `base` has the Task's own evidence propagated.
  CaseSolver(const Task& task, Kernels& kernels, const Propagator& base)
      : task_(task), kernels_(kernels), state_(base) {}

  /// `cases_left` helps to decide whether compiling pays. The last case gets the Task's threads.
  void solve(Row findings, const Draws& draws, double cases_left, Result& result);

  /// Without the planning.
  double seconds_for(Row findings);
  /// Nothing if propagation shows the findings to be impossible.
  std::optional<Problem> problem_for(Row findings);

  /// It hears of a costly case, and returns true if it has answered it.
  std::function<bool(Row, const Draws&, Estimate, Result&)> rival;
  /// A case is out of reach as soon as it is clear that it would miss this.
  runtime::Deadline deadline;

  /// The order of elimination that was found for the last case, if it was a costly one. Otherwise it is empty.
  std::vector<Variable> last_order;

  Machine machine;
  PlanSize size;

 private:
  /// Runs `action` with the findings in place, unless they are impossible.
  void with_findings(Row findings, const std::function<void()>& action);
  [[nodiscard]] Problem reduced() const { return reduce(task_, state_, observed_, {}, Reduction::WideFunctions); }
  [[nodiscard]] double memory() const { return std::min(task_.memory, most_plan_bytes); }
  [[nodiscard]] int threads() const { return cases_left_ <= 1 ? task_.threads : 1; }
  [[noreturn]] void refuse(const EliminationOrder& order) const;

  void solve_here(const Draws& draws, Result& result, const Race& race);
  /// Conditions only as far as the memory demands.
  void solve_in_order(Problem problem, const EliminationOrder& order, const Draws& draws, Result& result);
  void run(Problem problem, Schedule schedule, const Draws& draws, Result& result);
  void solve_by_cases(const Conditioning& way, const EliminationOrder& order, const Draws& draws, Result& result);
  /// Solves case `index` of the cutset with the draws that `draws_for` gives, unless that is nothing. `take` gets the
  /// results in order.
  void for_each_case(const Conditioning& way, const EliminationOrder& order,
                     const std::function<std::optional<Draws>(std::size_t index)>& draws_for,
                     const std::function<void(std::size_t index, const Result&)>& take);

  const Task& task_;
  Kernels& kernels_;
  Propagator state_;
  std::vector<Variable> observed_;
  double cases_left_ = 1;
};

}  // namespace qbn::elimination
