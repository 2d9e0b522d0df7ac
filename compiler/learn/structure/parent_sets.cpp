#include "compiler/learn/structure/parent_sets.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "runtime/random.h"

namespace qbn::learn {
namespace {

std::uint64_t hash_of(NodeId node) { return runtime::mix(node + 1ULL); }

std::uint64_t hash_of(const ParentSets::Parents& parents) {
  std::uint64_t hash = 0;
  for (const NodeId parent : parents) hash ^= hash_of(parent);
  return hash;
}

std::span<const NodeId> view(const ParentSets::Parents& parents) { return {parents.data(), parents.size()}; }

}  // namespace

ParentSets::ParentSets(const FamilyScores& scores, NodeId node, std::span<const NodeId> required,
                       std::vector<bool> forbidden)
    : scores_(scores),
      node_(node),
      required_(required),
      forbidden_(std::move(forbidden)),
      least_(scores.score(node, required)) {
  forbidden_[node] = true;
  sets.push_back({least_, {required.begin(), required.end()}});
  scored_.emplace(hash_of(sets[0].parents), least_);
}

void ParentSets::add(Parents parents, double score) {
  const std::uint64_t hash = hash_of(parents);
  scored_.emplace(hash, score);
  constexpr double rounding = 1e-6;
  const auto is_idle = [&](NodeId parent) {
    const auto subset = scored_.find(hash ^ hash_of(parent));
    return subset != scored_.end() && subset->second + rounding > score;
  };
  if (score > least_ && std::ranges::none_of(parents, is_idle)) sets.push_back({score, std::move(parents)});
}

void ParentSets::propose(std::span<const NodeId> parents) {
  Parents set(required_.begin(), required_.end());
  std::ranges::copy_if(parents, std::back_inserter(set),
                       [&](NodeId each) { return !forbidden_[each] && !is_required(each); });
  if (scored_.contains(hash_of(set)) || -scores_.penalty(node_, view(set)) <= least_) return;
  const double score = scores_.score(node_, view(set));
  add(std::move(set), score);
}

void ParentSets::note_likely(NodeId parent) {
  if (!forbidden_[parent] && std::ranges::count(likely_, parent) == 0) likely_.push_back(parent);
}

void ParentSets::grow_one(std::size_t position, bool with_all) {
  const Set base = sets[position];
  if (base.has_tried_all || (!with_all && base.tried == likely_.size())) return;
  const std::uint64_t hash = hash_of(base.parents);
  const double penalty = scores_.penalty(node_, view(base.parents));
  std::vector<NodeId> candidates;
  const auto consider = [&](NodeId other) {
    // Not even a perfect fit could pay for a table that large.
    const bool is_too_large = -penalty * static_cast<double>(scores_.arity(other)) <= base.score;
    if (!forbidden_[other] && !is_too_large && std::ranges::count(base.parents, other) == 0 &&
        !scored_.contains(hash ^ hash_of(other)))
      candidates.push_back(other);
  };
  for (std::size_t i = with_all ? 0 : base.tried; i < (with_all ? forbidden_.size() : likely_.size()); ++i)
    consider(with_all ? NodeId(i) : likely_[i]);
  sets[position].tried = likely_.size();
  sets[position].has_tried_all = with_all;
  for (std::size_t i = 0; i < base.parents.size() && base.tried == 0; ++i) {
    Parents fewer = base.parents;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
    propose(view(fewer));
  }
  if (candidates.empty()) return;

  const std::vector<double> scores = scores_.extend(node_, view(base.parents), candidates);
  std::vector<std::size_t> ranks(candidates.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::ranges::stable_sort(ranks, std::greater{}, [&](std::size_t i) { return scores[i]; });
  const std::size_t most_likely = !with_all ? 0 : base.parents.size() == required_.size() ? 8 : 2;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const std::size_t i = ranks[rank];
    // A weak parent among hundreds is not worth the room.
    if (with_all && scores[i] <= base.score) break;
    if (rank < most_likely) note_likely(candidates[i]);
    Parents more = base.parents;
    more.push_back(candidates[i]);
    add(std::move(more), scores[i]);
  }
}

void ParentSets::grow(std::size_t chosen) {
  const std::size_t before = sets.size();
  grow_one(chosen, true);
  for (std::size_t i = 0; i < before; ++i) {
    if (std::exchange(sets[i].is_wanted, false)) grow_one(i, false);
  }
  std::ranges::stable_sort(sets, std::greater{}, &Set::score);
}

}  // namespace qbn::learn
