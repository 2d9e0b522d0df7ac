#include "compiler/infer/bounds/neighbourhood.h"

#include "compiler/infer/bounds/branch_and_bound.h"
#include "runtime/random.h"

namespace qbn::bounds {

std::vector<std::uint8_t> NeighbourhoodSearch::pick(const LogNetwork& network) {
  std::vector<std::uint8_t> is_free(network.sizes.size());
  // A variable is listed once for each free neighbour, so the close ones are likelier.
  std::vector<Variable> rim;
  const auto below = [&](std::size_t count) { return runtime::derive_key(0, ++draws_) % count; };
  for (double count = 0; count < std::min<double>(size_, network.size());) {
    if (rim.empty()) rim.push_back(static_cast<Variable>(below(is_free.size())));
    std::swap(rim[below(rim.size())], rim.back());
    const Variable v = rim.back();
    rim.pop_back();
    if (std::exchange(is_free[v], 1) != 0) continue;
    ++count;
    for (const LogNetwork::Link link : network.links(v))
      std::ranges::copy_if(network.tables[link.table].scope, std::back_inserter(rim),
                           [&](Variable u) { return is_free[u] == 0; });
  }
  return is_free;
}

double NeighbourhoodSearch::improve(const LogNetwork& network, std::vector<State>& states) {
  const std::vector<std::uint8_t> is_free = pick(network);
  LogNetwork part = network;
  part.trail = nullptr;
  for (Variable v = 0; v < part.size(); ++v) {
    if (is_free[v] == 0) part.keep_only(v, states[v]);
  }
  Incumbents found(task_.roles.size(), 1);
  BranchAndBound tree(task_, found, {});
  // One that is just as good is welcome, as it may lead on.
  tree.aspiration = network.log_weight(states) - 1e-7;
  tree.start(std::move(part), -impossible);
  constexpr int most_nodes = 10;
  for (int nodes = 0; nodes < most_nodes && !tree.is_exhausted(); ++nodes) tree.expand();
  size_ = std::clamp<double>(size_ * (tree.is_exhausted() ? 1.05 : 0.85), 1, network.size());
  if (found.ranked().empty() || found.ranked().begin()->first <= tree.aspiration) return tree.spent;
  const Incumbents::World& world = *found.ranked().begin()->second;
  for (Variable v = 0; v < network.size(); ++v) {
    const auto& [variable, left] = network.axes[v];
    states[v] = static_cast<State>(std::ranges::lower_bound(left, world[variable]) - left.begin());
  }
  return tree.spent;
}

}  // namespace qbn::bounds
