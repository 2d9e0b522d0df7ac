// The sets of parents that have been scored for one node. The list grows where the search has a use for it:
// a set that was the best for some order is tried with one parent more, and with one fewer.
#pragma once

#include <boost/container/small_vector.hpp>
#include <tsl/robin_map.h>

#include "compiler/learn/structure/family_scores.h"

namespace qbn::learn {

class ParentSets {
 public:
  using Parents = boost::container::small_vector<NodeId, 6>;
  struct Set {  // NOLINT(bugprone-exception-escape): moving a small_vector never allocates.
    double score;
    Parents parents;
    std::uint32_t tried = 0;  ///< How many of the likely parents have been added to it.
    bool is_wanted = false;
    bool has_tried_all = false;
  };

  /// Each set holds the `required`.
  ParentSets(const FamilyScores& scores, NodeId node, std::span<const NodeId> required, std::vector<bool> forbidden);

  /// The best first. Each beats those of its subsets that have been scored.
  std::vector<Set> sets;

  void propose(std::span<const NodeId> parents);
  void note_likely(NodeId parent);
  /// Tries every other node with the `chosen` set, and the likely ones with those that are wanted.
  void grow(std::size_t chosen);

 private:
  void grow_one(std::size_t position, bool with_all);
  void add(Parents parents, double score);
  [[nodiscard]] bool is_required(NodeId parent) const { return std::ranges::count(required_, parent) > 0; }

  const FamilyScores& scores_;
  NodeId node_;
  std::span<const NodeId> required_;
  std::vector<bool> forbidden_;
  std::vector<NodeId> likely_;
  tsl::robin_map<std::uint64_t, double> scored_;  ///< By a hash of the set.
  double least_;                                  ///< The score of the required parents alone.
};

}  // namespace qbn::learn
