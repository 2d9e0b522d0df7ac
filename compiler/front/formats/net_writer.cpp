#include <fmt/format.h>

#include <algorithm>

#include "compiler/front/formats/net.h"
#include "compiler/front/formats/writing.h"

namespace qbn {
namespace {

std::string as_string(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) out += c == '\n' ? "\\n" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return out + '"';
}

/// With a pair of brackets for each parent.
std::string nested(const Network& network, std::span<const NodeId> parents, std::span<const double> numbers) {
  if (parents.empty()) return fmt::format("( {} )", fmt::join(numbers, " "));
  const std::size_t block = numbers.size() / network.nodes[parents[0]].states();
  std::string text = "(";
  for (std::size_t first = 0; first < numbers.size(); first += block)
    text += (first == 0 ? "" : "\n    ") + nested(network, parents.subspan(1), numbers.subspan(first, block));
  return text + ')';
}

}  // namespace

std::string write_net(const Network& network) {
  require_static(network, "NET");
  require_plain(network, "NET");
  constexpr auto keywords =
      std::to_array<std::string_view>({"net", "node", "potential", "data", "states", "class", "discrete", "continuous",
                                       "decision", "utility", "function", "instance", "temporal"});
  const std::vector<std::string> ids = identifiers_for(index_nodes(network).names(), keywords);
  std::string text = "net\n{\n}\n";
  for (const NodeId id : network.all_nodes()) {
    const Node& node = network.nodes[id];
    const Notes& notes = notes_of(network, id);
    std::vector<std::string> states;
    std::ranges::transform(node.domain->names(), std::back_inserter(states), as_string);
    text += fmt::format("\nnode {}\n{{\n  states = ( {} );\n", ids[id], fmt::join(states, " "));
    if (const std::string edges = edges_text(node, " ", "infinity"); !edges.empty())
      text += fmt::format("  subtype = interval;\n  state_values = ( {} );\n", edges);
    if (!notes.label.empty() || ids[id] != node.name)
      text += fmt::format("  label = {};\n", as_string(notes.label.empty() ? node.name : notes.label));
    if (ids[id] != node.name) text += fmt::format("  qbnc_name = {};\n", as_string(node.name));
    if (!notes.comment.empty()) text += fmt::format("  HR_Desc = {};\n", as_string(notes.comment));
    if (notes.position) text += fmt::format("  position = ( {:.0f} );\n", fmt::join(*notes.position, " "));
    text += "}\n";
  }
  for (const NodeId id : network.all_nodes()) {
    const Node& node = network.nodes[id];
    text += fmt::format("\npotential ( {}{}", ids[id], node.parents.empty() ? "" : " |");
    for (const NodeId parent : node.parents) text += ' ' + ids[parent];
    text += fmt::format(" )\n{{\n  data = {};\n}}\n", nested(network, node.parents, full_table(network, node)));
  }
  return text;
}

}  // namespace qbn
