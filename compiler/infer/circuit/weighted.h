// Exact answers with numbers from a circuit, for networks that are too wide to eliminate but
// mostly logic.
#pragma once

#include "compiler/infer/circuit/evaluator.h"
#include "compiler/infer/elimination/reader.h"

namespace qbn::circuit {

class WeightedCircuit {
 public:
  /// Null unless elimination is costly, and the circuit can answer the task and is within reach.
  static std::unique_ptr<WeightedCircuit> if_better(const Network& network, const Task& task, const Propagator& state,
                                                    std::span<const NodeId> columns, Engine engine);

  WeightedCircuit(Circuit compiled, const Task& task, bool many_rows, Engine engine);

  void run(std::span<const Row> rows, double rows_left) {
    evaluator.run(rows, task_.goal == Goal::Marginals, rows_left);
  }
  [[nodiscard]] Result read(int lane, std::uint64_t key) const;

  const Circuit circuit;
  Evaluator evaluator;

 private:
  const Task& task_;
};

}  // namespace qbn::circuit
