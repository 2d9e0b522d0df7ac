// The combinations that a factor allows, in the form that is quickest to filter.
#pragma once

#include <array>
#include <map>
#include <set>

#include "compiler/ir/factor_graph.h"

namespace qbn {

struct Relation {
  std::vector<State> sizes;
  std::vector<State> tuples;  ///< One after another, in rising order.
  std::size_t count = 0;
  /// With at most 64 tuples: for each position and state in turn, the tuples that have it.
  std::vector<std::uint64_t> supports;
  /// Between two variables of at most 64 states: for each state of one, those that the other may have.
  std::array<std::vector<std::uint64_t>, 2> partners;
  /// While a variable has more states left than this, it rules nothing out for the other.
  std::array<State, 2> most_conflicts{};
};

/// Loops make the same relation many times over; sharing it keeps it in the cache.
class Relations {
 public:
  /// Null if the factor allows everything.
  const Relation* of(const FactorGraph& graph, const Factor& factor);

 private:
  struct Order {
    bool operator()(const Relation& a, const Relation& b) const {
      return std::tie(a.count, a.sizes, a.tuples) < std::tie(b.count, b.sizes, b.tuples);
    }
  };
  std::set<Relation, Order> known_;
};

}  // namespace qbn
