#include "compiler/ir/network.h"

#include <algorithm>
#include <optional>

#include "compiler/support/text.h"

namespace qbn {

std::vector<NodeId> Network::all_nodes() const {
  std::vector<NodeId> all;
  all.reserve(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) all.emplace_back(i);
  return all;
}

Location Network::add_source(std::string name, std::string text) {
  return whole(*sources.emplace_back(std::make_shared<const Source>(Source{std::move(name), std::move(text)})));
}

NameIndex index_nodes(const Network& network) {
  std::vector<std::string_view> names;
  names.reserve(network.nodes.size());
  for (const Node& node : network.nodes) names.emplace_back(node.name);
  return NameIndex(std::move(names));
}

std::vector<std::string_view> idle_columns(const Network& network) {
  std::vector<std::string_view> names;
  for (const Caption& caption : network.captions) {
    if (caption.pieces.empty()) names.emplace_back(caption.name);
  }
  return names;
}

std::optional<std::size_t> find_caption(const Network& network, std::string_view name) {
  const auto found = std::ranges::find(network.captions, name, &Caption::name);
  return found == network.captions.end() ? std::nullopt : std::optional(found - network.captions.begin());
}

void sort_nodes(Network& network, Report& report) {
  enum class Mark : std::uint8_t { New, Open, Placed };
  std::vector<Mark> marks(network.nodes.size(), Mark::New);
  std::vector<std::pair<NodeId, std::size_t>> path;  // Each node with its next parent to visit.
  const auto report_cycle = [&](NodeId start) {
    std::vector<std::string> names{network.nodes[start].name};
    for (auto step = path.rbegin(); step->first != start; ++step) names.push_back(network.nodes[step->first].name);
    fail(network.nodes[start].location, "{} depends on itself: the cycle runs through {}", names[0], listing(names));
  };
  network.order.clear();
  network.order.reserve(network.nodes.size());
  for (const NodeId root : network.all_nodes()) {
    if (marks[root] == Mark::New) path.emplace_back(root, 0);
    while (!path.empty()) {
      auto& [node, next] = path.back();
      marks[node] = Mark::Open;
      if (next == network.nodes[node].parents.size()) {
        marks[node] = Mark::Placed;
        network.order.push_back(node);
        path.pop_back();
        continue;
      }
      const NodeId parent = network.nodes[node].parents[next++];
      if (marks[parent] == Mark::Open) report.attempt([&] { report_cycle(parent); });
      if (marks[parent] == Mark::New) path.emplace_back(parent, 0);
    }
  }
}

std::optional<std::pair<NodeId, State>> fixed_state(const Expr& condition) {
  if (condition.operation != Operation::Lookup || std::ranges::count(*condition.values, 1.0) != 1) return std::nullopt;
  const auto state = std::ranges::find(*condition.values, 1.0) - condition.values->begin();
  return std::pair(condition.node, static_cast<State>(state));
}

std::vector<bool> relevant_nodes(const Network& network, std::span<const NodeId> nodes) {
  std::vector<NodeId> wanted(nodes.begin(), nodes.end());
  for (const Observation& observation : network.observations) collect_nodes(*observation.condition, wanted);
  for (const Potential& potential : network.potentials) {
    wanted.insert(wanted.end(), potential.scope.begin(), potential.scope.end());
  }
  std::vector<bool> relevant(network.nodes.size());
  for (const NodeId node : wanted) relevant[node] = true;
  for (auto node = network.order.rbegin(); node != network.order.rend(); ++node) {
    if (!relevant[*node]) continue;
    for (const NodeId parent : network.nodes[*node].parents) relevant[parent] = true;
  }
  return relevant;
}

const Node* first_quasi_node(const Network& network) {
  const auto found = std::ranges::find_if(network.nodes, &Node::quasi);
  if (found != network.nodes.end()) return &*found;
  return network.is_dynamic() ? first_quasi_node(network.dynamics.front().later) : nullptr;
}

std::vector<Network*> slices_of(Network& network) {
  if (!network.is_dynamic()) return {&network};
  return {&network, &network.dynamics.front().later};
}

const Network& slice_of(const Network& network, std::size_t slice) {
  return slice > 0 && network.is_dynamic() ? network.dynamics.front().later : network;
}

std::string describe(const Network& network, std::span<const NodeId> nodes, std::span<const State> states) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = network.nodes[nodes[i]];
    parts.push_back(node.name + "=" + node.domain->name(states[i]));
  }
  return listing(parts);
}

}  // namespace qbn
