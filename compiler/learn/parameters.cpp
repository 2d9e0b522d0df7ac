#include "compiler/learn/parameters.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "compiler/graph/probabilities.h"
#include "compiler/graph/rows.h"
#include "compiler/support/limits.h"
#include "runtime/random.h"

namespace qbn::learn {
namespace {

bool near(double a, double b) { return std::abs(a - b) <= 1e-9; }

std::vector<OpenCell> cells_to_learn(const Node& node, std::size_t row, bool refit) {
  if (const OpenRow* open = open_row(node, row)) return open->cells;
  std::vector<OpenCell> cells;
  for (State state = 0; state < node.states() && (refit || is_quasi_row(node, row)); ++state) {
    if (row_of(node, row)[state] > 0) cells.push_back({state});
  }
  return cells.size() > 1 ? cells : std::vector<OpenCell>{};
}

/// Only a large table keeps its patterns, and only if no combination under them needs numbers of its own.
bool must_spread(const Network& slice, const Node& node, bool refit) {
  if (!std::holds_alternative<Table>(node.distribution)) return false;
  constexpr double small = 4096;
  const std::vector<double> coverage = row_coverage(slice, node);
  for (std::size_t row = 0; row < coverage.size(); ++row) {
    const std::vector<OpenCell> cells = cells_to_learn(node, row, refit);
    const auto own = std::ranges::count_if(cells, [](const OpenCell& cell) { return !cell.number.is_named(); });
    if (!cells.empty() && (combinations(slice, node.parents) <= small || (own > 1 && coverage[row] > 1))) return true;
  }
  return false;
}

}  // namespace

Parameters::Parameters(Network model, bool refit) : network(std::move(model)) {
  for (const NodeId id : network.all_nodes()) {
    const bool shared = network.is_dynamic() && is_same_at_first(network, id);
    if (!shared) add_node(0, id, refit, false);
    if (network.is_dynamic()) add_node(1, id, refit, shared);
    if (shared) network.nodes[id] = network.dynamics.front().later.nodes[id];
  }
  Numbers written;
  for (const Row& row : rows_) std::ranges::copy(row_of(node_of(row), row.position), std::back_inserter(written));
  start_ = maximise(written, 0);
  set(start_);
}

const Node& Parameters::node_of(const Row& row) const { return slice_of(network, row.slice).nodes[row.node]; }

void Parameters::add_node(std::size_t slice, NodeId id, bool refit, bool is_at_first_too) {
  Network& owner = *slices_of(network)[slice];
  Node& node = owner.nodes[id];
  const std::vector<std::int32_t> patterns =
      must_spread(owner, node, refit) ? spread_table(owner, node) : std::vector<std::int32_t>{};
  const std::vector<double> coverage = row_coverage(owner, node);
  for (std::size_t position = 0; position < coverage.size(); ++position) {
    Row row{slice,
            id,
            position,
            patterns.empty() ? position : patterns[position],
            cells_to_learn(node, position, refit),
            is_at_first_too};
    if (row.cells.empty() || coverage[position] == 0) continue;
    if (cells_.size() + node.states() > limits::table_cells)
      exceed(node.location, limits::table_cells, "cells to learn");
    node.learnt.resize(coverage.size(), -1);
    node.learnt[position] = static_cast<std::int32_t>(cells_.size());
    add_row(rows_.emplace_back(std::move(row)), !node.quasi);
  }
  node.quasi = false;
  node.open.clear();
}

std::int32_t Parameters::add_block(std::size_t size, bool is_written) {
  blocks_.push_back({static_cast<std::int32_t>(start_.size()), static_cast<std::int32_t>(size), is_written});
  start_.resize(start_.size() + size);
  return blocks_.back().first;
}

void Parameters::refuse(const Row& row, std::string_view why) const {
  for (const OpenCell& cell : row.cells) {
    const Location holder = cell.number.is_named() ? network.manuscript.names[cell.number.name].holder : Location{};
    if (holder.source != nullptr) throw Unlearnable(holder);
  }
  fail(location_of_row(node_of(row), row.position), "these numbers cannot be learnt: {}", why);
}

std::int32_t Parameters::bind_names(const std::map<std::int32_t, double>& ranges, bool has_rest, const Row& row,
                                    bool is_written) {
  const std::size_t size = ranges.size() + (has_rest ? 1 : 0);
  if (std::ranges::none_of(ranges, [&](const auto& each) { return names_.contains(each.first); })) {
    std::int32_t next = add_block(size, is_written);
    for (const auto& [name, range] : ranges) names_[name] = {blocks_.size() - 1, next++, range, has_rest};
  }
  std::optional<std::size_t> block;
  for (const auto& [name, range] : ranges) {
    const auto known = names_.find(name);
    if (known == names_.end() || known->second.block != block.value_or(known->second.block) ||
        blocks_[known->second.block].size != static_cast<std::int32_t>(size) || known->second.has_rest != has_rest ||
        !near(known->second.range, range)) {
      refuse(row,
             "a named number must stand with the same other names, and the same written total, in each of its rows");
    }
    block = known->second.block;
  }
  return blocks_[block.value_or(0)].first + static_cast<std::int32_t>(size) - 1;
}

// The named numbers of a row form a block, with one more parameter for the rest. That rest goes to the
// row's own numbers, which are a block too, or else to cells such as `1 - p`.
void Parameters::add_row(const Row& row, bool is_written) {
  const std::span<const double> written = row_of(node_of(row), row.position);
  std::vector<Cell> cells;
  for (const double number : written) cells.push_back({number});
  for (const OpenCell& cell : row.cells) cells[cell.state].factor = 0;
  double room = 1;
  for (const Cell& cell : cells) room -= cell.factor;

  std::map<std::int32_t, double> ranges;
  std::size_t own = 0;
  std::optional<double> falling;
  for (const auto& [state, number, location] : row.cells) {
    if (!number.is_named()) ++own;
    if (number.is_named() && number.slope > 0) ranges[number.name] += number.slope;
    if (number.is_named() && number.slope < 0) falling = falling.value_or(0) + number.offset;
  }
  for (auto& [name, range] : ranges) range = room / range;
  for (const auto& [state, number, location] : row.cells) {
    const bool fits = number.slope > 0 ? number.offset == 0
                                       : own == 0 && ranges.size() == 1 && ranges.contains(number.name) &&
                                             near(falling.value_or(0), room) &&
                                             near(number.offset + number.slope * ranges[number.name], 0);
    if (!fits) refuse(row, "a row must add up to 1 with shares of p and of 1 - p; write ? for what is left");
  }
  const std::int32_t rest = ranges.empty() ? -1 : bind_names(ranges, own > 0 || falling, row, is_written);
  std::int32_t next = own > 1 ? add_block(own, is_written) : -1;
  for (const auto& [state, number, location] : row.cells) {
    cells[state] = !number.is_named() ? Cell{room, {rest, own > 1 ? next++ : -1}}
                   : number.slope < 0 ? Cell{number.offset, {rest, -1}}
                                      : Cell{number.slope * ranges[number.name], {names_[number.name].parameter, -1}};
  }
  std::ranges::copy(cells, std::back_inserter(cells_));
}

Numbers Parameters::random_start(std::uint64_t key, bool keeps_written) const {
  Numbers numbers = start_;
  for (const auto& [first, size, is_written] : blocks_) {
    if (is_written && keeps_written) continue;
    // Nearly flat over all distributions, but away from the edges, which EM is slow to leave.
    for (std::int32_t i = first; i < first + size; ++i) numbers[i] = 0.1 - std::log1p(-runtime::uniform_at(key, i));
  }
  return normalised(std::move(numbers));
}

Numbers Parameters::maximise(std::span<const double> counts, double prior) const {
  Numbers numbers(size(), prior);
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    for (const std::int32_t parameter : cells_[i].parameters) {
      if (parameter >= 0) numbers[parameter] += counts[i];
    }
  }
  return normalised(std::move(numbers));
}

Numbers Parameters::normalised(Numbers numbers) const {
  for (const auto& [first, size, is_written] : blocks_) {
    const std::span block = std::span(numbers).subspan(first, size);
    const double total = std::accumulate(block.begin(), block.end(), 0.0);
    for (double& number : block) number = total > 0 ? number / total : 1.0 / size;
  }
  return numbers;
}

void Parameters::set(const Numbers& numbers) {
  current_ = numbers;
  const std::vector<Network*> slices = slices_of(network);
  auto cell = cells_.begin();
  for (const Row& row : rows_) {
    const std::span<double> out = row_of(slices[row.slice]->nodes[row.node], row.position);
    for (double& number : out) {
      number = cell->factor;
      for (const std::int32_t parameter : cell++->parameters) number *= parameter < 0 ? 1 : numbers[parameter];
    }
    if (row.is_at_first_too) std::ranges::copy(out, row_of(network.nodes[row.node], row.position).begin());
  }
}

std::optional<double> Parameters::value_of(std::int32_t name) const {
  const auto known = names_.find(name);
  if (known == names_.end()) return std::nullopt;
  return known->second.range * current_[known->second.parameter];
}

}  // namespace qbn::learn
