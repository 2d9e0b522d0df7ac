// What one thread of the Solver keeps from case to case.
#pragma once

#include "compiler/infer/bounds/best_search.h"
#include "compiler/infer/solver.h"

namespace qbn {

struct Solver::Worker {
  elimination::BatchSolver tables;
  std::optional<circuit::Evaluator> evaluator;  ///< For the shared circuit.
  std::vector<Row> rows;
  Result result;
  Spent spent;  ///< On races for the row in hand.
  std::uint64_t circuits = 0;
  circuit::GateId most_gates = 0;
  runtime::Deadline deadline;  ///< For the row in hand, and so is the search.
  std::unique_ptr<bounds::BestSearch> search;
  std::uint64_t searches = 0;
  std::uint64_t estimates = 0;
};

}  // namespace qbn
