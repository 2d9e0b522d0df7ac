// The one solver for exact questions with numbers. Questions, learning, compiled queries and objects all ask it, so
// what one of them can answer, all can.
//
// It chooses between elimination and a circuit. The cost of elimination is known in advance; that of a circuit is
// not, so the two are raced: the search for a circuit gets a small share of what eliminating would take, and more only
// while it looks set to win. One circuit serves all the rows of a table if it can, and otherwise each costly row has
// its own race. All effort is counted in work, so the same job always takes the same way.
#pragma once

#include "compiler/infer/circuit/weighted.h"
#include "compiler/infer/elimination/batches.h"
#include "runtime/parallel.h"

namespace qbn {

using elimination::Batch;

class Solver {
 public:
  struct Options {
    Goal goal = Goal::Evidence;
    std::vector<NodeId> targets;
    std::vector<NodeId> maximised;  ///< As in Task, and so are the next three.
    std::uint64_t count = 1;
    std::uint64_t seed = 0;
    double memory = 0;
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

  /// With the network's own evidence alone.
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

  /// `spent` is the work of earlier races for the same circuit.
  std::unique_ptr<circuit::WeightedCircuit> race(const Network& network, std::span<const NodeId> columns,
                                                 Estimate estimate, double rows, double& spent) const;
  bool race_for_all(Estimate estimate, double rows);
  /// Before the search for plans, which is slow where they are costly.
  bool race_early(double rows);
  bool race_for_one(Worker& worker, Row row, const Draws& draws, Estimate estimate, Result& result);
  void solve_by_bounds(Row row, Result& result);
  void solve_by_circuit(Worker& worker, const Batch& batch,
                        const std::function<void(std::size_t, const Result&)>& take);

  const Network& network_;
  Options options_;
  Task task_;
  bool by_bounds_;  ///< See bounded_best.h.
  std::unique_ptr<Elimination> elimination_;
  circuit::Walks walks_;
  std::unique_ptr<circuit::WeightedCircuit> circuit_;
  double spent_ = 0;
  Sparsity sparsity_;  ///< With the columns observed.
  bool has_raced_early_ = false;
};

}  // namespace qbn
