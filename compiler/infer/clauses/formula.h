// Clauses on their way to a circuit. Whatever a literal means for an answer, be it a state or a weight, is a leaf that
// goes with it, so a simplification that keeps the leaves keeps every answer.
#pragma once

#include <boost/container/small_vector.hpp>

#include "compiler/infer/circuit/circuit.h"

namespace qbn::clauses {

using circuit::Circuit;
using circuit::GateId;

using Var = std::uint32_t;
/// Twice a variable, and one more for its negation.
using Lit = std::uint32_t;
using Clause = boost::container::small_vector<Lit, 4>;

constexpr Var var_of(Lit lit) { return lit >> 1U; }
constexpr Lit negation(Lit lit) { return lit ^ 1U; }
constexpr Lit lit_of(int bit) { return bit > 0 ? 2 * (bit - 1) : 2 * (-bit - 1) + 1; }
constexpr int bit_of(Lit lit) { return (lit % 2 == 0 ? 1 : -1) * static_cast<int>(var_of(lit) + 1); }

struct Formula {
  /// `hides` is as in circuit::Order.
  Formula(const FactorGraph& graph, const circuit::Roles& roles, bool hides);

  [[nodiscard]] Var size() const { return static_cast<Var>(is_outer.size()); }
  [[nodiscard]] bool has_leaf(Var var) const {
    return leaves[2 * var] != Circuit::always || leaves[2 * var + 1] != Circuit::always;
  }
  void add_leaf(Lit lit, GateId gate);

  Circuit circuit;
  bool is_weighted;
  bool may_hide;
  std::vector<Clause> clauses;  ///< Each is sorted, and has no variable twice.
  std::vector<GateId> leaves;   ///< By literal.
  std::vector<bool> is_outer;   ///< By variable, and so is the next.
  std::vector<bool> is_gone;    ///< Fixed, or replaced by its equal, or eliminated.
  std::vector<GateId> certain;  ///< The leaves of those that are fixed.
  bool is_impossible = false;
  bool has_hidden = false;
};

/// Sorts it and drops repeats. False if it always holds.
bool tidy(Clause& clause);

}  // namespace qbn::clauses
