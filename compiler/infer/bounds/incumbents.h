// The best assignments that a search has met so far.
#pragma once

#include <map>
#include <set>

#include "compiler/infer/bounds/log_network.h"

namespace qbn::bounds {

class Incumbents {
 public:
  /// A state for each variable of the Problem; 0 for those that are summed.
  using World = std::vector<State>;

  Incumbents(std::size_t variables, std::uint64_t count) : variables_(variables), count_(count) {}

  /// What an assignment must beat to be of use. Differences that rounding could make do not count.
  [[nodiscard]] double threshold() const;

  /// The best extension of states of what is left of the network.
  [[nodiscard]] World best_extension(const LogNetwork& network, std::span<const State> states) const;
  /// Offers the extensions, of which the best has that weight.
  void offer(const LogNetwork& network, std::span<const State> states, double log_weight);

  [[nodiscard]] const std::multimap<double, const World*, std::greater<>>& ranked() const { return ranked_; }

 private:
  std::size_t variables_;
  std::uint64_t count_;
  std::set<World> worlds_;
  std::multimap<double, const World*, std::greater<>> ranked_;
};

}  // namespace qbn::bounds
