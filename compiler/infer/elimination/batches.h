// Answers a table of cases. Rows go through shared plans sixteen at a time, one in each lane. A
// column with blanks has to stay in the elimination, which can cost a great deal, so a shared plan
// is made only where it beats giving each row a plan of its own.
#pragma once

#include <deque>
#include <functional>

#include "compiler/infer/elimination/case_solver.h"
#include "compiler/infer/elimination/shared_plan.h"

namespace qbn::elimination {

/// How many rows a question is taken to get if it is prepared before its data.
constexpr double rows_ahead = 1000;

/// Fewer rows than this never pay for a plan of sixteen lanes.
constexpr double fewest_to_share = 4;

/// Some rows, and the plan that each is to use.
struct Batch {
  std::span<const State> cells;  ///< By row and then column.
  std::size_t rows = 0;
  std::uint64_t first_row = 0;
  double rows_left = 0;                  ///< An estimate for one thread, with these.
  std::vector<const SharedPlan*> plans;  ///< Null for a plan of its own.
  const StateSets* sets = nullptr;       ///< Each batch's begin with those of the one before.

  [[nodiscard]] Row row(std::span<const NodeId> columns, std::size_t r) const {
    return {columns, cells.subspan(r * columns.size(), columns.size()), sets};
  }
  [[nodiscard]] Draws draws_for(const Task& task, std::size_t row) const;
};

/// Sees the batches in order, so its choices depend on the data alone.
class BatchPlanner {
 public:
  BatchPlanner(const Task& task, Kernels& kernels, const Propagator& base, std::vector<NodeId> columns);

  /// `rows_left` is an estimate, with the batch's own.
  void assign(Batch& batch, double rows_left);

  /// For rows that will come one at a time: a plan for those with no blanks, if it fits, and one for the
  /// others, unless planning each would be quicker by more than the `tolerated` factor.
  void plan_ahead(double tolerated);
  /// Null if the row is to get a plan of its own.
  [[nodiscard]] const SharedPlan* plan_for(std::span<const State> row) const;
  /// For one row with that plan, or with none.
  [[nodiscard]] double seconds_with(const SharedPlan* shared) const;

  PlanSize size;

 private:
  using Blanks = std::vector<bool>;

  void consider(const Blanks& blanks, double rows, double seconds_alone);

  const Task& task_;
  const Propagator& base_;
  CaseSolver probe_;
  std::vector<NodeId> columns_;
  std::deque<SharedPlan> plans_;
  std::vector<const SharedPlan*> cheapest_first_;
  Blanks ever_blank_;
  StateSets sets_;
  double seconds_alone_ = 0;
  double rows_alone_ = 0;
  double next_review_ = 0;
};

/// For one thread.
class BatchSolver {
 public:
  BatchSolver(const Task& task, Kernels& kernels, const Propagator& base, std::span<const NodeId> columns)
      : cases(task, kernels, base), task_(task), kernels_(kernels), columns_(columns) {}

  /// Gives `take` each row's position and result, in order.
  void solve(const Batch& batch, const std::function<void(std::size_t, const Result&)>& take);

  CaseSolver cases;
  /// For a row with no shared plan. It takes what `cases.solve` does.
  std::function<void(Row, const Draws&, double, Result&)> alone;

 private:
  void solve_together(const Batch& batch, const SharedPlan& shared, std::span<const std::size_t> rows);
  void solve_alone(const Batch& batch, std::size_t row);

  const Task& task_;
  Kernels& kernels_;
  std::span<const NodeId> columns_;
  std::vector<Result> results_;
  std::vector<std::pair<const SharedPlan*, std::vector<std::size_t>>> groups_;
  std::size_t window_start_ = 0;
};

}  // namespace qbn::elimination
