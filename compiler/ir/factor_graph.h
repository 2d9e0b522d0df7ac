// A Network as small factors, for planners that cannot use its structure directly. Wide nodes and
// expressions become chains of constant fan-in over helper variables.
#pragma once

#include <functional>
#include <optional>

#include "compiler/ir/network.h"

namespace qbn {

/// The network's nodes keep their numbers, and helpers follow them.
using Variable = std::int32_t;

/// What a factor was lowered from: a node, or else an observation's or a potential's position.
struct Origin {
  enum class Kind : std::uint8_t { Node, Observation, Potential } kind = Kind::Node;
  std::uint32_t index = 0;
  friend auto operator<=>(const Origin&, const Origin&) = default;
};

struct Factor {
  /// Distinct variables, the last one fastest. A conditional factor ends with its child.
  std::vector<Variable> scope;
  std::vector<double> weights;
  /// In place of weights: the child's only state for each combination of the others, or
  /// `unobserved` where no case can bring that combination about.
  std::vector<State> function;
  bool conditional = false;  ///< Its weights sum to 1 over the child.
  Origin origin;
  /// For a pattern table's last factor: the row that each combination of the others comes to.
  std::vector<std::int32_t> table_rows;
  /// While learning, for each combination of the others: as in Node::learnt. Empty if nothing here is learnt.
  std::vector<std::int32_t> learnt;
};

/// That a variable of at most 64 states is in one of some states.
struct Literal {
  Variable variable;
  std::uint64_t states;
};

/// An OR, a gate or an exclusive node, which search can reason about without any table.
struct Logic {
  bool at_most_one = false;  ///< Otherwise at least one.
  std::vector<Literal> inputs;
  /// Holds exactly when so many inputs do. With none, they just have to.
  std::optional<Literal> output;
  Origin origin;
  std::size_t factors_before = 0;
};

struct FactorGraph {
  std::vector<State> sizes;     ///< By variable.
  std::size_t declared = 0;     ///< Variables from here on are helpers.
  std::vector<Factor> factors;  ///< A conditional factor comes before every use of its child.

  std::vector<Logic> logic;  ///< Only from `lower_for_search`.

  [[nodiscard]] Literal negated(Literal literal) const {
    return {literal.variable, ~literal.states & (~std::uint64_t{0} >> (64 - sizes[literal.variable]))};
  }
  [[nodiscard]] std::size_t cells(std::span<const Variable> scope) const;
  /// Were they spelt out, with a cell for every state of the child.
  [[nodiscard]] std::size_t cells_of_functions() const;
  /// Parents before children, and then the variables that no factor has.
  [[nodiscard]] std::vector<Variable> ancestral_order() const;
};

enum class Reading : std::uint8_t {
  Probabilities,  ///< Summing the helpers out gives the network's joint probabilities.
  /// Only zero and non-zero mean anything. The nodes determine the helpers, so counts are kept.
  Possibilities,
};

/// The `loosened` noisy nodes give weight 1 to each state that is possible, whatever the reading.
FactorGraph lower_to_factors(const Network& network, Reading reading, std::span<const NodeId> loosened = {});

/// Keeps logic as it is. It leaves out the nodes that are not `wanted`, unless that is empty.
FactorGraph lower_for_search(const Network& network, Reading reading, const std::vector<bool>& wanted = {});

/// Only the factors that say the value of `expr` passes `test`.
FactorGraph lower_test(const Network& network, const Expr& expr, const std::function<bool(double)>& test,
                       Location location);

}  // namespace qbn
