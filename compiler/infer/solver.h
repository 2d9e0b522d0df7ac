// The one solver for exact questions with numbers. Questions, learning, compiled queries and objects all ask it, so
// what one of them can answer, all can.
//
// It chooses between elimination and a circuit. The cost of elimination is known in advance; that of a circuit is
// not, so the two are raced: the search for a circuit gets a small share of what eliminating would take, and more only
// while it looks set to win. One circuit serves all the rows of a table if it can, and otherwise each costly row has
// its own race. For a best assignment, branch and bound joins that race, and goes on alone if elimination is out of
// reach. All effort is counted in work, so the same job always takes the same way.
//
// Only a time limit brings in the clock. A case that cannot be exact within it gets an estimate with bounds.
#pragma once

#include "compiler/infer/circuit/weighted.h"
#include "compiler/infer/elimination/batches.h"
#include "runtime/parallel.h"

namespace qbn {

namespace bounds {
class BestSearch;
}

using elimination::Batch;

class Solver {
 public:
  struct Options {
    Goal goal = Goal::Evidence;
    std::vector<NodeId> targets;
    std::vector<NodeId> maximised;  ///< As in Task, and so are the next five.
    std::uint64_t count = 1;
    std::uint64_t seed = 0;
    double memory = 0;
    int threads = 1;
    std::function<void(double)> progress;
    std::optional<double> time;  ///< Seconds for each case. Draws must then have no `take`.
    /// Without that, it hears once of a search that goes on for long, on the thread that runs it.
    std::function<void(Result::Bounds)> on_long_search;
    std::vector<NodeId> columns;  ///< The nodes that rows may observe.
    double passes = 1;            ///< How often the same rows will come.
    std::shared_ptr<elimination::Kernels> kernels;
  };

  /// The network must outlive it.
  Solver(const Network& network, Options options);
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  ~Solver();

  [[nodiscard]] const Task& task() const { return task_; }
  [[nodiscard]] std::span<const NodeId> columns() const { return options_.columns; }

  /// With the network's own evidence alone. Here and below, a Result has bounds if it is not proved. Without a time
  /// limit, that is only so for a search that was interrupted or has given up.
  void solve(const Draws& draws, Result& result);

  /// Plans a batch of a table. It must see them in order, and `rows_left` is an estimate with the batch's own.
  void assign(Batch& batch, double rows_left);
  /// Gives `take` each row's position and result, in order. Any number of threads may call it.
  void solve(const Batch& batch, const std::function<void(std::size_t, const Result&)>& take);

  /// In place of `assign`, for rows that are not known yet. See BatchPlanner::plan_ahead.
  void plan_ahead(double tolerated);
  /// Gives each row a plan from among those. Any number of threads may call it.
  void assign_planned(Batch& batch) const;
  /// Whether such rows share a plan or a circuit.
  [[nodiscard]] bool has_plan(bool with_blanks) const;
  /// Null unless that is a plan.
  [[nodiscard]] const elimination::Plan* shared_plan(bool with_blanks) const;

  /// A plan in which every state keeps its number, for code that is written ahead of its data.
  struct FixedPlan {
    elimination::Problem problem;
    elimination::Schedule schedule;
  };
  /// Nothing if `circuit` is the better way.
  std::optional<FixedPlan> plan_in_place(bool with_blanks, elimination::Reduction how);
  /// The one that all rows share, or null.
  [[nodiscard]] const circuit::WeightedCircuit* circuit() const { return circuit_.get(); }

  /// After learning has changed the network's numbers.
  void read_numbers_again();

  /// What has run so far, by name.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> statistics() const;
  /// The one that has done most of the work.
  [[nodiscard]] runtime::Program program() const;

 private:
  struct Elimination;
  struct Worker;

  /// The work of earlier races for the same circuit.
  struct Spent {
    double search = 0;
    double diagram = 0;
  };
  std::unique_ptr<circuit::WeightedCircuit> race(const Network& network, std::span<const NodeId> columns,
                                                 Estimate estimate, double rows, Spent& spent) const;
  bool race_for_all(Estimate estimate, double rows);
  /// Before the search for plans, which is slow where they are costly.
  bool race_early(double rows);
  void share_plans(Batch& batch, double rows_left);

  // A case by itself; see solver_alone.cpp.
  bool race_by_search(Worker& worker, Row row, Estimate estimate, Result& result);
  bool race_for_one(Worker& worker, Row row, const Draws& draws, Estimate estimate, Result& result);
  void solve_alone(Worker& worker, Row row, const Draws& draws, double cases_left, Result& result);
  /// False if the case is out of reach.
  bool solve_exactly(Worker& worker, Row row, const Draws& draws, double cases_left, Result& result);
  void solve_within_bounds(Worker& worker, Row row, const Draws& draws, Result& result);
  /// The row's search, which is made at the first call. Null if the row is impossible.
  bounds::BestSearch* search_for(Worker& worker, Row row);

  void solve_by_circuit(Worker& worker, const Batch& batch,
                        const std::function<void(std::size_t, const Result&)>& take);

  const Network& network_;
  Options options_;
  Task task_;
  bool is_loosened_;  ///< See bounded_best.h.
  bool goes_alone_;   ///< No rows share a plan.
  std::unique_ptr<Elimination> elimination_;
  circuit::Walks walks_;
  std::unique_ptr<circuit::WeightedCircuit> circuit_;
  Spent spent_;
  Sparsity sparsity_;  ///< With the columns observed.
  bool has_raced_early_ = false;
};

}  // namespace qbn
