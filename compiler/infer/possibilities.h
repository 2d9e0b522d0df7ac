// The solver's part for questions without numbers. A circuit answers all of them. Where some solutions are enough it
// is raced against the SAT solver, since either can be hopeless where the other is quick.
#pragma once

#include "compiler/infer/circuit/compile.h"
#include "compiler/infer/logic/sat_solver.h"

namespace qbn {

enum class Need : std::uint8_t { Circuit, AllSolutions, FewSolutions, OneSolution, PossibleStates };

/// It has a circuit, or else a SAT solver that has proved its worth.
struct Settled : circuit::Compiled {
  std::unique_ptr<SatSolver> sat;
  std::vector<double> possible_states;  ///< From the SAT solver, if those were needed.

  /// Gives `visit` the states of the targets in each solution, until it returns false.
  void for_each_solution(std::span<const NodeId> targets, Row row,
                         const std::function<bool(std::span<const State>)>& visit) const;
  /// Likewise, at random and evenly. It needs the circuit.
  void draw_solutions(std::span<const NodeId> targets, Row row, std::uint64_t key,
                      const std::function<bool(std::span<const State>)>& visit) const;
};

/// The targets are the shown nodes of the order. A circuit that is needed and out of reach is an Error at `location`.
Settled settle(const Network& network, const circuit::Order& order, Need need, double memory, Location location = {});

}  // namespace qbn
