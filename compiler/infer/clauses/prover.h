// Says what follows from a Formula: by propagation, and then, if it may, by the SAT solver. It stays right while
// clauses are replaced by equivalent ones, and variables are eliminated.
#pragma once

#include <memory>

#include "compiler/infer/circuit/effort.h"
#include "compiler/infer/clauses/learner.h"
#include "compiler/infer/logic/sat_solver.h"

namespace qbn::clauses {

class Prover {
 public:
  /// It proves nothing more once it has done that much work.
  Prover(const Formula& formula, double work, bool by_sat, circuit::Meter& meter);

  Learner learner;
  std::vector<Learner::Ref> refs;  ///< Of the formula's clauses.
  [[nodiscard]] bool is_spent();

  /// Whether no solution has all these literals.
  bool refutes(std::span<const Lit> lits);
  bool refutes_by_propagation(std::span<const Lit> lits);
  /// Whether no solution satisfies these clauses too.
  bool contradicts(std::span<const Clause> more);
  /// Whether the SAT solver is there, and has found some solution.
  bool finds_solution();

  /// A bit for each solution that is remembered. Those answer most questions that would only find another.
  using Witnesses = std::array<std::uint64_t, 8>;
  [[nodiscard]] const Witnesses& witnesses(Lit lit) const { return witnesses_[lit]; }

 private:
  /// Nothing if it stays open.
  std::optional<bool> solve();

  const Formula& formula_;
  circuit::Meter& meter_;
  double until_;
  std::unique_ptr<SatSolver> sat_;
  std::vector<Var> live_;
  std::vector<Witnesses> witnesses_;  ///< By literal.
  std::size_t solutions_ = 0;
};

}  // namespace qbn::clauses
