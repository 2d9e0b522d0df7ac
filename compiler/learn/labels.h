// How much of each node the data shows. It decides where EM starts, and which numbers the data can
// determine. It is all counts, so that those of the parts of a table add up to those of the whole.
#pragma once

#include "compiler/front/data/case_table.h"

namespace qbn::learn {

class Labels {
 public:
  /// Longer sequences count as this long.
  static constexpr std::size_t most_steps = 32;

  /// Those of no data.
  explicit Labels(const Network& network);
  Labels(const Network& network, const CaseTable& data);

  std::vector<double> counts;

  [[nodiscard]] double rows() const { return counts[0]; }
  [[nodiscard]] std::size_t longest_sequence() const;
  /// The rows whose cell for the node is not blank.
  [[nodiscard]] double shown(NodeId node) const { return counts[firsts_[node]]; }
  /// The rows that name its state.
  [[nodiscard]] std::span<const double> by_state(NodeId node) const {
    return std::span(counts).subspan(firsts_[node] + 1, states_[node]);
  }
  /// Whether the node and its parent number `parent`, in a later slice, are each shown, but never together.
  [[nodiscard]] bool are_apart(const Network& network, NodeId node, std::size_t parent) const;
  /// Those that some row shows.
  [[nodiscard]] std::vector<NodeId> shown_nodes() const;

 private:
  /// After the rows come the sequences of each length. Each node then has `shown`, `by_state`, and for
  /// each parent a number above 0 if they are shown together.
  std::vector<std::size_t> firsts_;
  std::vector<State> states_;
};

}  // namespace qbn::learn
