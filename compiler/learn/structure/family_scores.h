// The BIC of a node given its parents. The rows of each state are a set of bits, so that counting a cell
// takes an AND and a population count for every 64 rows. The few rows of a rare cell are visited instead.
//
// A row in which the node is blank does not count. A blank parent counts as one more state, so that all
// sets of parents are scored on the same rows.
#pragma once

#include "compiler/learn/structure/sample.h"

namespace qbn::learn {

class FamilyScores {
 public:
  /// The sample must outlive it.
  explicit FamilyScores(const Sample& sample);

  [[nodiscard]] double score(NodeId child, std::span<const NodeId> parents) const;
  /// The score with each of the `candidates` as one more parent.
  [[nodiscard]] std::vector<double> extend(NodeId child, std::span<const NodeId> parents,
                                           std::span<const NodeId> candidates) const;
  /// No score is above minus this.
  [[nodiscard]] double penalty(NodeId child, std::span<const NodeId> parents) const;
  /// Its states, and one more if it has blanks.
  [[nodiscard]] std::size_t arity(NodeId column) const { return arities_[column]; }

 private:
  class Counter;

  [[nodiscard]] const std::uint64_t* rows_in(NodeId column, std::size_t state) const {
    return bits_[column].data() + state * words_;
  }
  [[nodiscard]] double n_log_n(double count) const;

  const Sample& sample_;
  std::size_t words_;
  std::vector<std::size_t> arities_;
  std::vector<std::vector<std::uint64_t>> bits_;
  std::vector<double> n_log_n_;  ///< Of the small whole numbers, unless rows have weights.
  double parameter_cost_;
};

}  // namespace qbn::learn
