#include "compiler/front/formats/writing.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "compiler/ir/probabilities.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"
#include "runtime/interrupt.h"
#include "runtime/memory.h"

namespace qbn {
namespace {

/// Clearing it for each node would be quadratic.
using Scratch = runtime::UninitialisedVector<State>;

bool is_word_character(unsigned char c) { return c < 0x80 && (std::isalnum(c) != 0 || c == '_'); }

}  // namespace

void require_numbers(const Network& network, std::string_view format) {
  if (const Node* quasi = first_quasi_node(network))
    fail(quasi->location, "{} cannot hold the quasi node {}, which has no numbers", format, quasi->name);
}

void require_static(const Network& network, std::string_view format) {
  if (network.is_dynamic())
    fail({}, "{} cannot hold a dynamic network; unroll it with --steps, or write .xdsl or .dbn", format);
}

void require_plain(const Network& network, std::string_view format) {
  require_numbers(network, format);
  Report report;
  for (const Observation& observation : network.observations)
    report.error(observation.location, fmt::format("{} cannot hold the evidence {}", format, observation.text));
  if (!network.potentials.empty())
    report.error(network.potentials[0].location,
                 fmt::format("{} cannot hold an undirected factor, such as this one", format));
  report.conclude();
}

std::vector<double> full_table(const Network& network, const Node& node, std::span<const NodeId> parents) {
  if (combinations(network, parents) * node.states() > limits::table_cells)
    exceed(node.location, limits::table_cells, "cells in the full table of {}", node.name);
  runtime::poll();
  Scratch scratch(network.nodes.size());
  return dense_table(network, node, parents, scratch);
}

Potential as_potential(const Network& network, const Observation& observation) {
  Scratch scratch(network.nodes.size());
  return tabulate(network, *observation.condition, observation.location, scratch);
}

std::string number_lines(std::span<const double> numbers, std::size_t width, std::string_view indent) {
  std::string text;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    text += i % width == 0 ? indent : " ";
    text += number_text(numbers[i]);
    if ((i + 1) % width == 0) text += '\n';
  }
  return text;
}

std::string edges_text(const Node& node, std::string_view separator, std::string_view infinity) {
  std::string text;
  for (const double edge : edges_of(node.domain->intervals())) {
    if (!text.empty()) text += separator;
    text += std::isfinite(edge) ? edge_text(edge) : fmt::format("{}{}", edge < 0 ? "-" : "", infinity);
  }
  return text;
}

const Notes& notes_of(const Network& network, NodeId node) {
  static const Notes none;
  return network.notes.empty() ? none : network.notes[node];
}

std::vector<std::string> note_properties(const Notes& notes) {
  std::vector<std::string> properties;
  if (!notes.label.empty()) properties.push_back("label = " + notes.label);
  if (!notes.comment.empty()) properties.push_back("comment = " + notes.comment);
  if (notes.position)
    properties.push_back(fmt::format("position = ({}, {})", (*notes.position)[0], (*notes.position)[1]));
  return properties;
}

bool is_identifier(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, is_word_character) && std::isalpha(name[0]) != 0;
}

std::vector<std::string> identifiers_for(std::span<const std::string_view> names,
                                         std::span<const std::string_view> reserved) {
  std::unordered_set<std::string> taken;
  for (const std::string_view name : names) taken.emplace(name);
  std::vector<std::string> identifiers;
  for (const std::string_view name : names) {
    std::string& id = identifiers.emplace_back(name);
    if (is_identifier(name) && std::ranges::count(reserved, name) == 0) continue;
    std::ranges::replace_if(id, std::not_fn(is_word_character), '_');
    if (!is_identifier(id)) id.insert(0, "x");
    while (!taken.insert(id).second) id += fmt::format("_{}", identifiers.size());
  }
  return identifiers;
}

}  // namespace qbn
