#include "compiler/front/formats/draft.h"

#include <algorithm>
#include <cmath>

#include "compiler/front/formats/scanner.h"
#include "compiler/ir/dynamics.h"
#include "compiler/ir/probabilities.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"
#include "runtime/interrupt.h"

namespace qbn {

void normalise_imported_row(std::span<double> row, Location location, Rows kind) {
  double sum = 0;
  for (double& p : row) {
    if (p < -imported_cell_tolerance) fail(location, "a probability cannot be {}", p);
    sum += p = p > 0 ? p : 0;
  }
  if (sum == 1) return;
  if (kind == Rows::Weights ? sum == 0 || std::isinf(sum) : std::abs(sum - 1) > imported_row_tolerance)
    fail(location, "the probabilities add up to {:.8g}, not 1", sum);
  for (double& p : row) p /= sum;
}

Intervals intervals_of(std::span<const Word> edges, std::size_t states) {
  if (edges.size() != states + 1) return {};
  std::vector<double> numbers;
  for (const Word& edge : edges) numbers.push_back(parse_edge(edge.text).value_or(std::nan("")));
  return intervals_between(numbers);
}

// Nodes with the same states share a Domain. They mostly stand near each other, so a look at the last few finds it.
DomainPtr Draft::domain_for(std::span<const Word> states, Intervals intervals) const {
  constexpr std::size_t recent = 8;
  for (const Node& other : std::span(network_.nodes).last(std::min(recent, network_.nodes.size()))) {
    if (other.domain->intervals() == intervals &&
        std::ranges::equal(other.domain->names(), states, {}, {}, &Word::text))
      return other.domain;
  }
  std::vector<std::string> names(states.size());
  std::vector<Location> places(states.size());
  for (std::size_t i = 0; i < states.size(); ++i)
    names[i] = checked_name(states[i].text, places[i] = states[i].location);
  return domain_of(std::move(names), places, std::move(intervals));
}

void Draft::declare(const Word& id, std::span<const Word> states, Notes notes, const std::string& name,
                    Intervals intervals) {
  if (ids_.size() == limits::nodes) exceed(id.location, limits::nodes, "nodes");
  if (states.size() > limits::states) exceed(id.location, limits::states, "states");
  Node node{checked_name(name.empty() ? id.text : name, id.location), id.location};
  if (states.empty()) fail(id.location, "{} has no states", node.name);
  node.domain = domain_for(states, std::move(intervals));
  if (notes.label == node.name) notes.label.clear();
  network_.notes.push_back(std::move(notes));
  network_.nodes.push_back(std::move(node));
  ids_.push_back(id.text);
}

void Draft::define(Word child, std::vector<Word> parents, Definition definition) {
  families_.push_back({std::move(child), std::move(parents), std::move(definition)});
}

void Draft::define_later(Word child, std::vector<Word> earlier, Definition definition) {
  later_.push_back({std::move(child), std::move(earlier), std::move(definition)});
}

void Draft::build(const Definition& definition, const Network& slice, Node& node) {
  node.distribution = definition.make(slice, node);
  auto* const table = std::get_if<Table>(&node.distribution);
  if (table == nullptr) return;
  const std::size_t states = node.states();
  Location reported;
  for (std::size_t row = 0; row < table->rows.size(); ++row) {
    const Location place = table->rows[row];
    if (place == reported) continue;
    try {
      normalise_imported_row(std::span(table->probabilities).subspan(row * states, states), place, definition.rows);
    } catch (const Error& error) {
      // A place that several rows share does not tell which one is wrong.
      const std::string which =
          std::ranges::count(table->rows, place) > 1 ? fmt::format("in row {} of {}, ", row + 1, node.name) : "";
      report_.attempt([&] { fail(place, "{}{}", which, error.diagnostics().at(0).message); });
      reported = place;
    }
  }
}

void Draft::apply(std::span<const Family> families, const NameIndex& index, Network& slice, bool is_later) {
  const auto find = [&](const Word& id) {
    const auto found = index.find(id.text);
    if (!found) fail(id.location, "unknown node '{}'{}", id.text, suggestion(id.text, index.names()));
    return *found;
  };
  std::vector<bool> defined(ids_.size());
  // A few words can stand for a vast table, so all are counted before any is made.
  std::vector<std::pair<const Family*, Node*>> resolved;
  for (const Family& family : families) {
    report_.attempt([&] {
      const std::size_t child = find(family.child);
      Node& node = slice.nodes[child];
      if (defined[child]) fail(family.child.location, "{} is defined twice", node.name);
      defined[child] = true;
      for (const Word& parent : family.parents) {
        const NodeId id(find(parent) + (is_later ? ids_.size() : 0));
        if (std::ranges::count(node.parents, id) > 0) fail(parent.location, "{} is listed twice", parent.text);
        node.parents.push_back(id);
      }
      if (family.definition.is_full_table) {
        cells_.spend(combinations(slice, node.parents) * node.states(), family.child.location,
                     "cells in the table of {}", node.name);
      }
      resolved.emplace_back(&family, &node);
    });
  }
  for (const auto& [family, node] : resolved) {
    runtime::poll();
    report_.attempt([&, &definition = family->definition, &own = *node] { build(definition, slice, own); });
  }
  for (std::size_t node = 0; node < ids_.size() && !is_later; ++node) {
    if (!defined[node])
      report_.attempt([&] { fail(slice.nodes[node].location, "{} has no probabilities", slice.nodes[node].name); });
  }
  sort_nodes(slice, report_);
}

Network Draft::finish(bool dynamic) {
  const NameIndex index({ids_.begin(), ids_.end()});
  const NameIndex names = index_nodes(network_);
  for (const NodeId id : network_.all_nodes()) {
    const Node& node = network_.nodes[id];
    if (index.find(ids_[id]) != id || names.find(node.name) != id)
      fail(node.location, "{} is declared twice", node.name);
  }
  apply(families_, index, network_, false);
  if (dynamic && !report_.failed()) {
    Network& later = make_dynamic(network_).later;
    apply(later_, index, later, true);
    std::erase_if(later.order, [&](NodeId node) { return node >= ids_.size(); });
  }
  return std::move(network_);
}

Draft::Definition table_of(std::vector<double> numbers, Location location, bool child_slowest) {
  auto make = [numbers = std::move(numbers), location, child_slowest](const Network& network,
                                                                      const Node& node) mutable {
    const std::size_t states = node.states();
    const double cells = combinations(network, node.parents) * static_cast<double>(states);
    if (cells != static_cast<double>(numbers.size()))
      fail(location, "{} needs {} probabilities, but has {}", node.name, cells, numbers.size());
    const std::size_t rows = numbers.size() / states;
    Table table{std::move(numbers), std::vector(rows, location)};
    if (child_slowest) {
      const std::vector<double> by_state = table.probabilities;
      for (std::size_t i = 0; i < by_state.size(); ++i) table.probabilities[i % rows * states + i / rows] = by_state[i];
    }
    return table;
  };
  return {std::move(make), true};
}

void read_note(std::string_view property, Notes& notes) {
  const auto unquoted = [](std::string_view text) {
    text = trim(text);
    return text.size() > 1 && text.front() == '"' && text.back() == '"' ? text.substr(1, text.size() - 2) : text;
  };
  property = unquoted(property);
  const std::size_t split = property.find('=');
  if (split == std::string_view::npos) return;
  const std::string_view key = trim(property.substr(0, split));
  const std::string_view value = unquoted(property.substr(split + 1));
  if (key == "label" || key == "description") notes.label = value;
  if (key == "comment") notes.comment = value;
  const std::size_t comma = value.find(',');
  if (key != "position" || !value.starts_with('(') || !value.ends_with(')') || comma == std::string_view::npos) return;
  const auto x = parse_number(trim(value.substr(1, comma - 1)));
  const auto y = parse_number(trim(value.substr(comma + 1, value.size() - comma - 2)));
  if (x && y) notes.position = {*x, *y};
}

}  // namespace qbn
