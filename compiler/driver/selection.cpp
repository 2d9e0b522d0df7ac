#include "compiler/driver/selection.h"

#include <algorithm>
#include <optional>

#include "compiler/driver/question.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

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

std::vector<Location> split_list(Location list) {
  std::vector<Location> items;
  for (const std::string_view item : split_outside_brackets(list.text(), ','))
    items.push_back(trimmed(list, item.data() - list.text().data(), item.size()));
  return items;
}

std::optional<NodeId> match_node(const Network& network, std::string_view name) {
  const auto exact = std::ranges::find(network.nodes, name, &Node::name);
  if (exact != network.nodes.end()) return NodeId(exact - network.nodes.begin());
  std::string tight(without_quotes(name));
  if (tight.ends_with(']')) std::erase(tight, ' ');
  const auto loose = index_nodes(network).find_loosely(tight);
  return loose ? std::optional(NodeId(*loose)) : std::nullopt;
}

void refuse_node(const Network& network, Location name) {
  fail(name, "there is no node '{}'{}", name.text(), suggestion(name.text(), index_nodes(network).names()));
}

NodeId find_node(const Network& network, Location name) {
  if (const auto node = match_node(network, name.text())) return *node;
  refuse_node(network, name);
}

std::vector<NodeId> find_only(Network& network, std::span<const std::string> lists, const char* option) {
  std::vector<NodeId> nodes;
  if (lists.empty()) return nodes;
  const NameIndex names = index_nodes(network);
  for (const std::string& list : lists) add_nodes(network, names, network.add_source(option, list), nodes);
  return nodes;
}

Ends find_ends(Network& network, std::span<const std::string> inputs, std::span<const std::string> outputs) {
  if (network.nodes.empty()) fail({}, "the model has no nodes");
  if (network.is_dynamic() && !network.dynamics.front().findings.empty())
    wrong_call("the evidence of single steps comes with the inputs");
  Ends ends{find_only(network, inputs, "--inputs"),
            outputs.empty() ? network.all_nodes() : find_only(network, outputs, "--outputs")};
  for (const std::vector<NodeId>* nodes : {&ends.inputs, &ends.outputs}) {
    std::vector<bool> named(network.nodes.size());
    for (const NodeId node : *nodes) {
      if (named[node]) wrong_call("{} is named twice", network.nodes[node].name);
      named[node] = true;
    }
  }
  return ends;
}

}  // namespace qbn
