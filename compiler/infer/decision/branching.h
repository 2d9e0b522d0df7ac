// Lists the ways in which some nodes of a slice can turn out, given the others.
#pragma once

#include <functional>
#include <map>

#include "compiler/ir/probabilities.h"

namespace qbn::decision {

class Branching {
 public:
  /// `order` has parents before children.
  Branching(const Network& slice, std::vector<NodeId> order);

  /// Sets `assignment` to each possible way in turn, and gives `visit` its probability.
  void for_each(std::span<State> assignment, const std::function<void(double)>& visit);

 private:
  using Options = std::vector<std::pair<State, double>>;
  struct Level {
    const Node* node;
    const StateOfValue* state_of = nullptr;
    std::vector<Options> by_row;  ///< A table's, each found when first needed; otherwise the present ones.
    std::span<const Options::value_type> left;
    double before = 1;  ///< The probability of the levels above.
  };

  void enter(Level& level, std::span<State> assignment) const;

  const Network& slice_;
  std::vector<NodeId> order_;
  std::vector<Level> levels_;
  std::map<const std::vector<double>*, StateOfValue> finders_;
  std::uint64_t steps_ = 0;
};

}  // namespace qbn::decision
