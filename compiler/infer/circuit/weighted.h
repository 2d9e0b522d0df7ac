// Exact answers with numbers from a circuit. It beats elimination where zeros rule most combinations out.
//
// The forward pass gives the evidence. Tracing back through it gives best assignments, joints and samples, and the
// flows of the backward pass are the posteriors of states and of table cells.
#pragma once

#include "compiler/infer/circuit/compile.h"
#include "compiler/infer/circuit/evaluator.h"
#include "compiler/infer/task.h"

namespace qbn::circuit {

class WeightedCircuit {
 public:
  /// For rows that observe some of the `columns`. Null if the budget runs out. The network and the task must outlive
  /// it.
  static std::unique_ptr<WeightedCircuit> compile(const Network& network, const Task& task,
                                                  std::span<const NodeId> columns, const Budget& budget);
  WeightedCircuit(Circuit compiled, const Network& network, const Task& task);

  [[nodiscard]] const Circuit& circuit() const { return circuit_; }
  [[nodiscard]] Semiring semiring() const;
  /// For one row.
  [[nodiscard]] double seconds(bool many_rows) const;

  /// The evaluator is for this circuit and its semiring, and has a lane for each row.
  void run(Evaluator& evaluator, std::span<const Row> rows, double rows_left) const;
  void read(const Evaluator& evaluator, int lane, Row row, const Draws& draws, Result& result) const;

  /// After learning has changed the network's numbers. False if a cell that was compiled as zero no longer is.
  bool read_numbers_again();

 private:
  void read_counts(const Evaluator& evaluator, int lane, Row row, Result& result) const;

  Circuit circuit_;
  const Network& network_;
  const Task& task_;
  std::vector<double> first_numbers_;  ///< By place among the counts.
};

}  // namespace qbn::circuit
