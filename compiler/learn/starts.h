// Where EM starts. It keeps any symmetry that it starts with: two states that the data does not label
// stay alike for ever if their children's rows start alike. So where a node is hidden, open numbers
// start at random; and below any node with blanks, rows that are equal are nudged apart. Written
// numbers otherwise start as they are, which keeps the meaning of a hidden node's states.
#pragma once

#include "compiler/learn/labels.h"
#include "compiler/learn/parameters.h"

namespace qbn::learn {

/// Flags the nodes whose state some row leaves open: they have blanks, and are no function of nodes that have none.
std::vector<bool> uncertain_nodes(const Network& network, const Labels& labels);

class Starts {
 public:
  Starts(const Parameters& parameters, const Labels& labels);

  /// How many to try: `wanted`, or a usual number. It is 1 if all would be the same.
  [[nodiscard]] int count(std::optional<int> wanted) const;
  /// They count from 1.
  [[nodiscard]] Numbers at(int start, std::uint64_t seed) const;

 private:
  void find_ties(const std::vector<bool>& uncertain);

  const Parameters& parameters_;
  bool has_hidden_node_ = false;
  bool has_open_numbers_ = false;
  /// Some node's written rows are all alike, so they say nothing of its uncertain parent.
  bool has_placeholders_ = false;
  std::vector<bool> is_tied_;  ///< By block.
};

}  // namespace qbn::learn
