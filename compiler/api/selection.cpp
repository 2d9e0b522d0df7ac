#include "compiler/api/selection.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "compiler/api/api.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

std::string_view without_quotes(std::string_view text) {
  return text.size() > 1 && text.starts_with('"') && text.ends_with('"') ? text.substr(1, text.size() - 2) : text;
}

std::optional<NodeId> match_node(const Network& network, std::string_view name) {
  const auto exact = std::ranges::find(network.nodes, name, &Node::name);
  if (exact != network.nodes.end()) return NodeId(exact - network.nodes.begin());
  std::string tight(without_quotes(name));
  if (tight.ends_with(']')) std::erase(tight, ' ');
  const auto loose = index_nodes(network).find_loosely(tight);
  return loose ? std::optional(NodeId(*loose)) : std::nullopt;
}

struct Finding {
  NodeId node;
  Location value;
  Location whole;
};

Finding split_finding(Network& network, const char* option, const std::string& text, const char* form) {
  const std::size_t split = text.find('=');
  if (split == std::string::npos) wrong_call("{} takes {}, and '{}' has no '='", option, form, text);
  const Location whole = network.add_source(option, text);
  return {find_node(network, trimmed(whole, 0, split)), trimmed(whole, split + 1), whole};
}

State find_state(const Node& node, Location name) {
  std::optional<State> state = node.domain->find_loosely(name.text());
  if (!state) state = node.domain->find_loosely(without_quotes(name.text()));
  if (!state) fail(name, "{}", node.domain->no_such_state(name.text(), node.name));
  return *state;
}

/// Takes "x[3]=state" for a node x of a dynamic network.
bool observe_one_step(Network& network, const std::string& finding) {
  const std::size_t split = finding.find('=');
  const std::string_view name = trim(std::string_view(finding).substr(0, split));
  const std::size_t open = name.rfind('[');
  if (split == std::string::npos || open == std::string_view::npos || !name.ends_with(']') || match_node(network, name))
    return false;
  const std::optional<NodeId> node = match_node(network, name.substr(0, open));
  const double step = parse_number(name.substr(open + 1, name.size() - open - 2)).value_or(0);
  if (!node || step < 1 || step > 1e15 || step != std::floor(step)) return false;
  const Location whole = network.add_source("--observe", finding);
  network.dynamics.front().findings.push_back(
      {static_cast<std::size_t>(step), *node, find_state(network.nodes[*node], trimmed(whole, split + 1)), whole});
  return true;
}

/// Splits at the commas that are outside brackets and quotes.
std::vector<Location> split_list(Location list) {
  std::vector<Location> items;
  const std::string_view text = list.text();
  int depth = 0;
  bool quoted = false;
  for (std::size_t start = 0, i = 0; i <= text.size(); ++i) {
    if (i == text.size() || (text[i] == ',' && depth == 0 && !quoted)) {
      items.push_back(trimmed(list, start, i - start));
      start = i + 1;
    } else {
      quoted = quoted != (text[i] == '"');
      depth += quoted ? 0 : text[i] == '[' ? 1 : text[i] == ']' ? -1 : 0;
    }
  }
  return items;
}

void add_nodes(const Network& network, const NameIndex& names, Location list, std::vector<NodeId>& nodes) {
  for (const Location item : names.find(list.text()) ? std::vector{list} : split_list(list)) {
    const std::string_view name = item.text();
    const std::size_t before = nodes.size();
    if (const auto exact = names.find(name)) {
      nodes.emplace_back(*exact);
      continue;
    }
    std::ranges::copy_if(network.all_nodes(), std::back_inserter(nodes), [&](NodeId node) {
      const std::string& full = network.nodes[node].name;
      return full.starts_with(name) && (full[name.size()] == '[' || full[name.size()] == '.');
    });
    if (nodes.size() == before) nodes.push_back(find_node(network, item));
  }
}

}  // namespace

Location trimmed(Location location, std::size_t start, std::size_t length) {
  if (location.source == nullptr) return location;
  const std::string_view part = trim(location.text().substr(start, length));
  return {location.source, static_cast<std::uint32_t>(part.data() - location.source->text.data()),
          static_cast<std::uint32_t>(part.size())};
}

NodeId find_node(const Network& network, Location name) {
  if (const auto node = match_node(network, name.text())) return *node;
  fail(name, "there is no node '{}'{}", name.text(), suggestion(name.text(), index_nodes(network).names()));
}

std::vector<NodeId> find_nodes(const Network& network, Location list) {
  std::vector<NodeId> nodes;
  add_nodes(network, index_nodes(network), list, nodes);
  return nodes;
}

std::vector<NodeId> find_only(Network& network, std::span<const std::string> lists, const char* option) {
  std::vector<NodeId> nodes;
  if (lists.empty()) return nodes;
  const NameIndex names = index_nodes(network);
  for (const std::string& list : lists) add_nodes(network, names, network.add_source(option, list), nodes);
  return nodes;
}

void observe(Network& network, const std::string& finding) {
  if (network.is_dynamic() && observe_one_step(network, finding)) return;
  const auto [node, value, whole] = split_finding(network, "--observe", finding, "NODE=STATE");
  observe(network, node, find_state(network.nodes[node], value), whole);
}

void observe(Network& network, NodeId node, State state, Location location) {
  for (Network* slice : slices_of(network))
    slice->observations.push_back(make_observation(network, node, state, location));
}

void intervene(Network& network, const std::string& finding) {
  const auto [node, value, whole] = split_finding(network, "--do", finding, "NODE=STATE");
  intervene(network, node, find_state(network.nodes[node], value), whole);
}

void intervene(Network& network, NodeId id, State state, Location location) {
  Table table{std::vector<double>(network.nodes[id].states()), {location}};
  table.probabilities[state] = 1;
  for (Network* slice : slices_of(network)) {
    Node& node = slice->nodes[id];
    node = {node.name, node.location, node.domain, {}, table};
  }
}

void add_likelihood(Network& network, const std::string& finding) {
  const auto [id, value, whole] = split_finding(network, "--likelihood", finding, "NODE=0.2,0.7");
  std::vector<double> weights;
  for (const Location item : split_list(value)) {
    const std::optional<double> weight = parse_number(item.text());
    if (!weight || *weight < 0) fail(item, "a likelihood is a number of at least 0, and '{}' is not", item.text());
    weights.push_back(*weight);
  }
  add_likelihood(network, id, std::move(weights), whole);
}

void add_likelihood(Network& network, NodeId id, std::vector<double> weights, Location location) {
  const Potential potential{{id}, std::move(weights), location};
  for (const double weight : potential.weights) {
    if (!std::isfinite(weight) || weight < 0)
      fail(location, "a likelihood is a number of at least 0, and {} is not", weight);
  }
  const Node& node = network.nodes[id];
  if (std::ssize(potential.weights) != node.states()) {
    fail(trimmed(location, location.text().find('=') + 1), "expected {} likelihoods, one for each state of {} ({})",
         node.states(), node.name, listing(node.domain->names()));
  }
  for (Network* slice : slices_of(network)) slice->potentials.push_back(potential);
}

}  // namespace qbn
