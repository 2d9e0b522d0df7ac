#include "compiler/driver/tools/dead_states.h"

#include <algorithm>

#include "compiler/infer/logic/sat_solver.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

std::vector<double> possible_states(Network& slice, std::span<const NodeId> nodes) {
  constexpr std::uint64_t effort = 30'000'000;
  slice.observations.clear();
  slice.potentials.clear();
  std::size_t states = 0;
  for (const NodeId node : nodes) states += slice.nodes[node].states();
  // What stays open counts as possible.
  return SatSolver(lower_for_search(slice, Reading::Possibilities))
      .possible_states(nodes, effort)
      .value_or(std::vector<double>(states, 1));
}

}  // namespace

std::vector<Diagnostic> find_dead_states(Network network) {
  // A library's types are not its user's to trim.
  std::vector<NodeId> nodes = network.all_nodes();
  std::erase_if(nodes, [&](NodeId node) {
    const Source* source = network.nodes[node].location.source;
    return source != nullptr && source->is_library;
  });
  if (nodes.empty()) return {};
  std::vector<double> possible = possible_states(network, nodes);
  for (Dynamics& dynamics : network.dynamics) {
    std::ranges::transform(possible_states(dynamics.later, nodes), possible, possible.begin(), std::plus{});
  }
  Report report;
  auto flag = possible.begin();
  for (const NodeId id : nodes) {
    const Node& node = network.nodes[id];
    std::vector<std::string> dead;
    for (const std::string& state : node.domain->names()) {
      if (*flag++ == 0) dead.push_back(state);
    }
    if (!dead.empty()) report.warn(node.location, fmt::format("{} can never be {}", node.name, listing(dead)));
  }
  return report.conclude();
}

}  // namespace qbn
