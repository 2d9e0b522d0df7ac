// A network's solutions as a decomposed circuit (a smooth d-DNNF, after Darwiche). The children of
// an AND share no variable, and those of an OR share no solution, so one pass in any semiring
// answers a question.
#pragma once

#include <functional>

#include "compiler/ir/factor_graph.h"

namespace qbn::circuit {

using GateId = std::int32_t;

/// Which variables a circuit is about.
struct Roles {
  /// By variable. These are decided first. Below them, an inner OR only asks whether something is
  /// possible or, with weights, sums where an outer one may maximise.
  std::vector<bool> outer;
  /// These have a leaf for each state, to take evidence or to show in an answer.
  std::vector<bool> shown;
  bool weighted = false;
};

class Circuit {
 public:
  enum Kind : std::uint8_t { Leaf, And, Or, InnerOr };
  static constexpr GateId never = 0;
  static constexpr GateId always = 1;

  Circuit(const FactorGraph& graph, const Roles& roles);

  [[nodiscard]] GateId literal(Variable variable, State state) const { return first_literal_[variable] + state; }
  /// A leaf for one cell of a table.
  struct Weight {
    double logarithm;
    std::int32_t place;  ///< Among the counts, or -1 unless it is being learnt.
    NodeId node;         ///< Whose cell it is, if it is being learnt.
    GateId gate = always;
  };
  GateId add_weight(const FactorGraph& graph, std::size_t factor, std::size_t cell);
  /// Simplifies, and so may give a child or a constant. It reorders `children`.
  GateId add(Kind kind, std::span<GateId> children);

  [[nodiscard]] GateId size() const { return static_cast<GateId>(kinds.size()); }
  [[nodiscard]] std::span<const GateId> children_of(GateId gate) const {
    return {children.data() + starts[gate], children.data() + starts[gate + 1]};
  }
  [[nodiscard]] bool is_literal(GateId gate) const { return gate > always && gate - 2 < std::ssize(literals); }
  [[nodiscard]] double bytes() const { return 8.0 * static_cast<double>(children.size()) + 64.0 * size(); }

  GateId root = never;
  /// Children come before their parents.
  std::vector<std::int32_t> kinds;
  std::vector<std::int32_t> starts{0};
  std::vector<GateId> children;
  std::vector<std::pair<Variable, State>> literals;  ///< Of the gates after `always`.
  std::vector<Weight> weights;
  std::vector<State> sizes;  ///< By variable.

 private:
  GateId append(Kind kind, std::span<const GateId> own);

  bool weighted_;
  std::vector<GateId> first_literal_;
};

/// Calls `rule_out` with the leaf of each state that contradicts a row, whose nodes are shown ones.
template <class RuleOut>
void apply_row(const Circuit& circuit, Row row, RuleOut rule_out) {
  for (std::size_t c = 0; c < row.nodes.size(); ++c) {
    for (State state = 0; row.cells[c] != unobserved && state < circuit.sizes[row.nodes[c]]; ++state) {
      if (!row.allows(c, state)) rule_out(circuit.literal(static_cast<Variable>(row.nodes[c]), state));
    }
  }
}

/// Follows one solution down from the root, taking the child of each OR that `choose` gives, and
/// sets its shown variables in `states`. With `stops_inside`, it does not enter inner ORs.
void descend(const Circuit& circuit, bool stops_inside, const std::function<GateId(GateId)>& choose,
             std::span<State> states);

}  // namespace qbn::circuit
