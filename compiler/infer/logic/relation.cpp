#include "compiler/infer/logic/relation.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace qbn {

namespace {

void find_partners(Relation& relation) {
  for (std::size_t side = 0; side < 2; ++side) {
    relation.partners[side].resize(relation.sizes[side]);
    for (std::size_t t = 0; t < relation.count; ++t)
      relation.partners[side][relation.tuples[2 * t + side]] |= std::uint64_t{1} << relation.tuples[2 * t + 1 - side];
    for (const std::uint64_t partners : relation.partners[side]) {
      State& most = relation.most_conflicts[1 - side];
      most = std::max(most, relation.sizes[1 - side] - std::popcount(partners));
    }
  }
}

}  // namespace

const Relation* Relations::of(const FactorGraph& graph, const Factor& factor) {
  if (factor.function.empty() && std::ranges::find(factor.weights, 0.0) == factor.weights.end()) return nullptr;
  Relation relation;
  for (const Variable variable : factor.scope) relation.sizes.push_back(graph.sizes[variable]);
  const std::size_t arity = factor.scope.size();
  std::vector<State> tuple(arity);
  const auto add = [&] {
    for (const State state : tuple) relation.tuples.push_back(state);
    ++relation.count;
  };
  const std::span outer = std::span(tuple).first(arity == 0 ? 0 : arity - 1);
  const State inner = arity == 0 ? 1 : relation.sizes.back();
  for (std::size_t first = 0; first < factor.weights.size(); first += inner) {
    for (State last = 0; last < inner; ++last) {
      if (factor.weights[first + last] == 0) continue;
      tuple.back() = last;
      add();
    }
    next_combination(outer, relation.sizes);
  }
  for (const State child : factor.function) {
    tuple.back() = child;
    if (child != unobserved) add();
    next_combination(outer, relation.sizes);
  }
  if (const auto known = known_.find(relation); known != known_.end()) return &*known;
  constexpr State word = 64;
  const bool is_small = std::ranges::all_of(relation.sizes, [](State size) { return size <= word; });
  if (is_small && arity == 2) {
    find_partners(relation);
  } else if (is_small && relation.count <= word) {
    relation.supports.resize(std::reduce(relation.sizes.begin(), relation.sizes.end()));
    for (std::size_t t = 0; t < relation.count; ++t) {
      for (std::size_t i = 0, first = 0; i < arity; first += relation.sizes[i++]) {
        relation.supports[first + relation.tuples[t * arity + i]] |= std::uint64_t{1} << t;
      }
    }
  }
  return &*known_.insert(std::move(relation)).first;
}

}  // namespace qbn
