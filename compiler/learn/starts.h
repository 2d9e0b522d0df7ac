// Where EM starts. It keeps any symmetry that it starts with: two states that the data does not label
// stay alike for ever if their children's rows start alike. So where a node is hidden, open numbers
// start at random; and below any node with blanks, rows that are equal are nudged apart. Written
// numbers otherwise start as they are, which keeps the meaning of a hidden node's states.
#pragma once

#include "compiler/learn/labels.h"
#include "compiler/learn/objective.h"

namespace qbn::learn {

class Starts {
 public:
  Starts(const Objective& objective, const Labels& labels);

  /// How many to try: `wanted`, or a usual number. It is 1 if all would be the same.
  [[nodiscard]] int count(std::optional<int> wanted) const;
  /// They count from 1. It may take some passes over the data.
  [[nodiscard]] Numbers at(int start, std::uint64_t seed) const;

 private:
  void find_ties(const std::vector<bool>& uncertain);
  [[nodiscard]] Numbers drawn(bool is_random, std::uint64_t key) const;
  [[nodiscard]] Numbers led_by_labels(Numbers numbers) const;
  [[nodiscard]] Numbers balanced(const Numbers& wanted) const;

  const Objective& objective_;
  const Parameters& parameters_;
  bool has_hidden_node_ = false;
  bool has_labels_ = false;  ///< Of a hidden node.
  bool has_open_numbers_ = false;
  /// Some node's written rows are all alike, so they say nothing of its uncertain parent.
  bool has_placeholders_ = false;
  std::vector<bool> is_tied_;  ///< By block.
};

}  // namespace qbn::learn
