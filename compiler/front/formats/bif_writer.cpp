#include <fmt/format.h>

#include <algorithm>

#include "compiler/front/formats/bif.h"
#include "compiler/front/formats/writing.h"
#include "compiler/ir/probabilities.h"

namespace qbn {
namespace {

/// Many readers know no quotes, so only the names that need them get them.
std::string spelt(const std::string& name) {
  const bool is_word = name.find_first_of(" \t\r\n{}()[],;|\"") == std::string::npos &&
                       name.find("//") == std::string::npos && name.find("/*") == std::string::npos;
  return is_word ? name : '"' + name + '"';
}

}  // namespace

std::string write_bif(const Network& network) {
  require_static(network, "BIF");
  require_plain(network, "BIF");
  std::string text = "network unknown {\n}\n";
  for (const NodeId id : network.all_nodes()) {
    const Node& node = network.nodes[id];
    std::vector<std::string> states;
    std::ranges::transform(node.domain->names(), std::back_inserter(states), spelt);
    text += fmt::format("variable {} {{\n  type discrete [ {} ] {{ {} }};\n", spelt(node.name), states.size(),
                        fmt::join(states, ", "));
    for (std::string& property : note_properties(notes_of(network, id))) {
      std::ranges::replace(property, '"', '\'');
      std::ranges::replace_if(property, [](char c) { return c == '\n' || c == '\r'; }, ' ');
      if (!property.starts_with("position")) property.insert(property.find('=') + 2, "\"") += '"';
      text += fmt::format("  property {};\n", property);
    }
    text += "}\n";
  }
  std::vector<State> states(network.nodes.size());
  for (const Node& node : network.nodes) {
    std::vector<std::string> words;
    words.reserve(node.parents.size());
    for (const NodeId parent : node.parents) words.push_back(spelt(network.nodes[parent].name));
    text += fmt::format("probability ( {}{}{} ) {{\n", spelt(node.name), words.empty() ? "" : " | ",
                        fmt::join(words, ", "));
    const std::vector<double> table = full_table(network, node);
    std::size_t row = 0;
    for_each_combination(network, node.parents, states, [&] {
      std::ranges::transform(node.parents, words.begin(),
                             [&](NodeId parent) { return spelt(network.nodes[parent].domain->name(states[parent])); });
      text += fmt::format("  {} {};\n", words.empty() ? "table" : fmt::format("({})", fmt::join(words, ", ")),
                          fmt::join(std::span(table).subspan(row++ * node.states(), node.states()), ", "));
    });
    text += "}\n";
  }
  return text;
}

}  // namespace qbn
