#include "compiler/learn/parameters.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "compiler/ir/probabilities.h"
#include "compiler/ir/rows.h"
#include "compiler/support/limits.h"

namespace qbn::learn {
namespace {

bool near(double a, double b) { return std::abs(a - b) <= 1e-9; }

std::vector<OpenCell> cells_to_learn(const Node& node, std::size_t row, bool refit) {
  if (const OpenRow* open = open_row(node, row)) return open->cells;
  if (!refit && !is_quasi_row(node, row)) return {};
  std::vector<OpenCell> cells;
  for (State state = 0; state < node.states(); ++state) {
    if (row_of(node, row)[state] > 0) cells.push_back({state});
  }
  return cells.size() > 1 ? cells : std::vector<OpenCell>{};
}

/// Only a large table keeps its patterns, and only if no combination under them needs numbers of its own.
/// They do if a `fitted` block has given them some in `known`.
bool must_spread(const Network& slice, const Node& node, const Node* known) {
  const auto* table = std::get_if<Table>(&node.distribution);
  if (table == nullptr || table->layers.empty()) return false;
  constexpr double small = 4096;
  const bool is_always_spread =
      combinations(slice, node.parents) <= small || (known != nullptr && row_count(*known) != row_count(node));
  const std::vector<double> coverage = row_coverage(slice, node);
  for (std::size_t row = 0; row < coverage.size(); ++row) {
    const std::vector<OpenCell> cells = cells_to_learn(node, row, known != nullptr);
    const auto own = std::ranges::count_if(cells, [](const OpenCell& cell) { return !cell.number.is_named(); });
    if (!cells.empty() && (is_always_spread || (own > 1 && coverage[row] > 1))) return true;
  }
  return false;
}

}  // namespace

Parameters::Parameters(Network model, const Network* known) : network(std::move(model)) {
  for (const NodeId id : network.all_nodes()) {
    const bool shared = network.is_dynamic() && is_same_at_first(network, id);
    if (!shared) add_node(0, id, known, false);
    if (network.is_dynamic()) add_node(1, id, known, shared);
    if (shared) network.nodes[id] = network.dynamics.front().later.nodes[id];
  }
  find_centre(known);
  set(start());
}

const Node& Parameters::node_of(const Row& row) const {
  return slice_of(network, form_of(row).slice).nodes[form_of(row).node];
}

std::vector<std::size_t> Parameters::blocks_of(const Row& row) const {
  const auto holding = [&](std::int32_t parameter) {
    return static_cast<std::size_t>(std::ranges::upper_bound(blocks_, parameter, {}, &Block::first) - blocks_.begin() -
                                    1);
  };
  const std::vector<Cell>& cells = form_of(row).cells;
  const auto shared = std::ranges::find_if(cells, [](const Cell& cell) { return cell.parameters[0] >= 0; });
  std::vector<std::size_t> used;
  if (shared != cells.end()) used.push_back(holding(shared->parameters[0]));
  if (row.first_own >= 0) used.push_back(holding(row.first_own));
  return used;
}

void Parameters::add_node(std::size_t slice, NodeId id, const Network* known, bool is_at_first_too) {
  Network& owner = *slices_of(network)[slice];
  Node& node = owner.nodes[id];
  const bool spreads = must_spread(owner, node, known != nullptr ? &slice_of(*known, slice).nodes[id] : nullptr);
  const std::vector<double> coverage = row_coverage(owner, node);
  std::vector<std::int32_t> forms(coverage.size(), -1);  // By written row.
  bool last_is_plain = false;
  for (std::size_t row = 0; row < coverage.size(); ++row) {
    std::vector<OpenCell> cells = cells_to_learn(node, row, known != nullptr);
    if (cells.empty() || coverage[row] == 0) continue;
    // Rows that differ only in the numbers that are replaced share a form.
    const bool is_plain = open_row(node, row) == nullptr;
    if (!is_plain || !last_is_plain ||
        !std::ranges::equal(cells, forms_.back().open, {}, &OpenCell::state, &OpenCell::state)) {
      fill_form(forms_.emplace_back(Form{slice, id, is_at_first_too, std::move(cells)}), row_of(node, row),
                location_of_row(node, row));
    }
    last_is_plain = is_plain;
    forms[row] = static_cast<std::int32_t>(forms_.size()) - 1;
  }
  node.quasi = false;
  node.open = std::vector<OpenRow>();

  const std::vector<std::int32_t> patterns = spreads ? spread_table(owner, node) : std::vector<std::int32_t>{};
  for (std::uint32_t position = 0; position < row_count(node); ++position) {
    const std::uint32_t pattern = spreads ? patterns[position] : position;
    if (forms[pattern] < 0) continue;
    if (cell_count_ + node.states() > limits::table_cells) exceed(node.location, limits::table_cells, "cells to learn");
    node.learnt.resize(row_count(node), -1);
    node.learnt[position] = static_cast<std::int32_t>(cell_count_);
    cell_count_ += node.states();
    const std::int32_t own = forms_[forms[pattern]].own;
    rows_.push_back({static_cast<std::uint32_t>(forms[pattern]), position, pattern, own > 0 ? add_block(own) : -1});
  }
}

std::int32_t Parameters::add_block(std::size_t size) {
  blocks_.push_back({static_cast<std::int32_t>(size_), static_cast<std::int32_t>(size)});
  size_ += size;
  return blocks_.back().first;
}

void Parameters::refuse(const Form& form, Location location, std::string_view why) const {
  for (const OpenCell& cell : form.open) {
    const Location holder = cell.number.is_named() ? network.source_map.names[cell.number.name].holder : Location{};
    if (holder.source != nullptr) throw Unlearnable(holder);
  }
  fail(location, "these numbers cannot be learnt: {}", why);
}

std::int32_t Parameters::bind_names(const std::map<std::int32_t, double>& ranges, bool has_rest, const Form& form,
                                    Location location) {
  const std::size_t size = ranges.size() + (has_rest ? 1 : 0);
  if (std::ranges::none_of(ranges, [&](const auto& each) { return names_.contains(each.first); })) {
    std::int32_t next = add_block(size);
    for (const auto& [name, range] : ranges) names_[name] = {blocks_.size() - 1, next++, range, has_rest};
  }
  std::optional<std::size_t> block;
  for (const auto& [name, range] : ranges) {
    const auto known = names_.find(name);
    if (known == names_.end() || known->second.block != block.value_or(known->second.block) ||
        blocks_[known->second.block].size != static_cast<std::int32_t>(size) || known->second.has_rest != has_rest ||
        !near(known->second.range, range)) {
      refuse(form, location,
             "a named number must stand with the same other names, and the same written total, in each of its rows");
    }
    block = known->second.block;
  }
  return blocks_[block.value_or(0)].first + static_cast<std::int32_t>(size) - 1;
}

// The named numbers of a row form a block, with one more parameter for the rest. That rest goes to the
// row's own numbers, which are a block too, or else to cells such as `1 - p`.
void Parameters::fill_form(Form& form, std::span<const double> written, Location location) {
  std::vector<Cell>& cells = form.cells;
  for (const double number : written) cells.push_back({number});
  for (const OpenCell& cell : form.open) cells[cell.state].factor = 0;
  double room = 1;
  for (const Cell& cell : cells) room -= cell.factor;

  std::map<std::int32_t, double> ranges;
  std::size_t own = 0;
  std::optional<double> falling;
  for (const auto& [state, number, place] : form.open) {
    if (!number.is_named()) ++own;
    if (number.is_named() && number.slope > 0) ranges[number.name] += number.slope;
    if (number.is_named() && number.slope < 0) falling = falling.value_or(0) + number.offset;
  }
  for (auto& [name, range] : ranges) range = room / range;
  for (const auto& [state, number, place] : form.open) {
    const bool fits = number.slope > 0 ? number.offset == 0
                                       : own == 0 && ranges.size() == 1 && ranges.contains(number.name) &&
                                             near(falling.value_or(0), room) &&
                                             near(number.offset + number.slope * ranges[number.name], 0);
    if (!fits) refuse(form, location, "a row must add up to 1 with shares of p and of 1 - p; write ? for what is left");
  }
  const std::int32_t rest = ranges.empty() ? -1 : bind_names(ranges, own > 0 || falling, form, location);
  for (const auto& [state, number, place] : form.open) {
    cells[state] = !number.is_named() ? Cell{room, {rest, own > 1 ? form.own++ : -1}}
                   : number.slope < 0 ? Cell{number.offset, {rest, -1}}
                                      : Cell{number.slope * ranges[number.name], {names_[number.name].parameter, -1}};
  }
}

}  // namespace qbn::learn
