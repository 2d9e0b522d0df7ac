// Lists the ways in which some nodes of a slice can turn out, given the others. Nodes that only pass noise on to them
// are first summed out by the solver, so their combinations are never listed.
#pragma once

#include <functional>
#include <map>

#include "compiler/ir/probabilities.h"

namespace qbn::temporal {

class Branching {
 public:
  /// The nodes of the step before, and the `given` ones, are set by the caller.
  Branching(const Network& slice, std::span<const NodeId> wanted, std::span<const NodeId> given);

  /// Sets `assignment` to each possible way in turn, and gives `visit` its probability. The same states of the wanted
  /// nodes may come more than once.
  void for_each(std::span<State> assignment, const std::function<void(double)>& visit);

 private:
  using Option = SparseTable::Entry;
  struct Level {
    NodeId id;
    const Node* node;
    const StateOfValue* state_of = nullptr;
    std::vector<std::vector<Option>> by_row;  ///< A table's, each found when first needed; otherwise the present ones.
    std::vector<State> known;                 ///< A function's states by row, likewise, if they are not too many.
    std::span<const Option> left;
    double before = 1;  ///< The probability of the levels above.
  };

  void enter(Level& level, std::span<State> assignment) const;

  const Network& slice_;
  std::map<std::uint32_t, Node> without_noise_;
  std::vector<Level> levels_;
  std::map<const std::vector<double>*, StateOfValue> finders_;
  std::uint64_t steps_ = 0;
};

}  // namespace qbn::temporal
