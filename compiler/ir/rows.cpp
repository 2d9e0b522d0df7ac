#include "compiler/ir/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "compiler/ir/probabilities.h"
#include "compiler/support/limits.h"

namespace qbn {
namespace {

std::vector<std::string> cause_labels(const Network& slice, const NoisyMax& noisy) {
  std::vector<std::string> labels;
  std::unordered_map<std::string, int> uses;
  for (const Cause& cause : noisy.causes) {
    std::vector<std::string_view> names;
    for (const NodeId node : nodes_of(*cause.active)) names.emplace_back(slice.nodes[node].name);
    const std::string label = names.empty() ? "true" : fmt::format("{}", fmt::join(names, ", "));
    const int use = ++uses[label];
    labels.push_back(use == 1 ? label : fmt::format("{} ({})", label, use));
  }
  return labels;
}

std::vector<std::string> table_labels(const Network& slice, const Node& node, const Table& table) {
  std::vector<std::string> labels;
  if (!table.layers.empty()) {
    for (std::size_t row = 0; row < row_count(node); ++row) labels.push_back(fmt::format("row {}", row + 1));
    return labels;
  }
  labels.emplace_back();
  for (const NodeId id : node.parents) {
    const Node& parent = slice.nodes[id];
    std::vector<std::string> longer;
    for (const std::string& start : labels) {
      for (const std::string& state : parent.domain->names())
        longer.push_back(fmt::format("{}{}{}={}", start, start.empty() ? "" : ", ", parent.name, state));
    }
    labels = std::move(longer);
  }
  return labels;
}

}  // namespace

std::size_t row_count(const Node& node) {
  return match(
      node.distribution, [&](const Table& table) { return table.probabilities.size() / node.states(); },
      [](const NoisyMax& noisy) { return noisy.causes.size(); }, [](const SparseTable&) { return std::size_t{0}; },
      [](const Function&) { return std::size_t{0}; });
}

std::span<const double> row_of(const Node& node, std::size_t row) {
  using Numbers = std::span<const double>;
  return match(
      node.distribution,
      [&](const Table& table) { return Numbers(table.probabilities).subspan(row * node.states(), node.states()); },
      [&](const NoisyMax& noisy) { return Numbers(noisy.causes[row].levels); },
      [](const SparseTable&) { return Numbers(); }, [](const Function&) { return Numbers(); });
}

std::span<double> row_of(Node& node, std::size_t row) {
  const std::span<const double> numbers = row_of(std::as_const(node), row);
  return {const_cast<double*>(numbers.data()), numbers.size()};
}

Location location_of_row(const Node& node, std::size_t row) {
  return match(
      node.distribution, [&](const Table& table) { return row < table.rows.size() ? table.rows[row] : node.location; },
      [&](const NoisyMax& noisy) { return noisy.causes[row].location; },
      [&](const SparseTable&) { return node.location; }, [&](const Function&) { return node.location; });
}

const OpenRow* open_row(const Node& node, std::size_t row) {
  const auto found = std::ranges::lower_bound(node.open, row, {}, &OpenRow::row);
  return found != node.open.end() && found->row == row ? &*found : nullptr;
}

bool is_quasi_row(const Node& node, std::size_t row) {
  return node.quasi && std::ranges::count(row_of(node, row), 1.0) > 1;
}

std::vector<double> row_coverage(const Network& slice, const Node& node) {
  const auto* table = std::get_if<Table>(&node.distribution);
  std::vector<double> ways(row_count(node), 1);
  if (table == nullptr || table->layers.empty()) return ways;
  ways = {1};
  for (std::size_t i = 0; i < node.parents.size(); ++i) {
    const std::vector<std::int32_t>& layer = table->layers[i];
    std::vector<double> next(std::ranges::max(layer) + 1);
    for (std::size_t edge = 0; edge < layer.size(); ++edge)
      next[layer[edge]] += ways[edge / slice.nodes[node.parents[i]].states()];
    ways = std::move(next);
  }
  ways.resize(row_count(node));
  return ways;
}

bool has_sparse_table(const Network& network) {
  const auto is_sparse = [](const Node& node) { return std::holds_alternative<SparseTable>(node.distribution); };
  return std::ranges::any_of(network.nodes, is_sparse) ||
         (network.is_dynamic() && has_sparse_table(slice_of(network, 1)));
}

void spell_out(Node& node) {
  auto* sparse = std::get_if<SparseTable>(&node.distribution);
  if (sparse == nullptr) return;
  const std::size_t states = node.states();
  if (sparse->rows.size() * states > limits::table_cells)
    exceed(node.location, limits::table_cells, "cells in the table of {}, which this needs with all its zeros",
           node.name);
  Table table{std::vector<double>(sparse->rows.size() * states), sparse->rows, sparse->layers};
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    for (const auto& [state, p] : sparse->row(row)) table.probabilities[row * states + state] = p;
  }
  node.distribution = std::move(table);
}

std::vector<std::int32_t> spread_table(const Network& slice, Node& node) {
  if (combinations(slice, node.parents) * node.states() > limits::table_cells) {
    exceed(node.location, limits::table_cells,
           "cells in the table of {}, where each combination of parents has numbers of its own", node.name);
  }
  const Table& patterns = std::get<Table>(node.distribution);
  std::vector<std::int32_t> sources{0};
  for (std::size_t i = 0; i < node.parents.size(); ++i) {
    const State states = slice.nodes[node.parents[i]].states();
    std::vector<std::int32_t> next;
    next.reserve(sources.size() * states);
    for (const std::int32_t position : sources) {
      for (State state = 0; state < states; ++state)
        next.push_back(patterns.layers.empty() ? position * states + state
                                               : patterns.layers[i][position * states + state]);
    }
    sources = std::move(next);
  }
  Table full;
  std::vector<OpenRow> open;
  for (const std::int32_t source : sources) {
    if (const OpenRow* row = open_row(node, source)) open.push_back({full.rows.size(), row->cells});
    std::ranges::copy(row_of(node, source), std::back_inserter(full.probabilities));
    full.rows.push_back(location_of_row(node, source));
    if (!patterns.statements.empty()) full.statements.push_back(patterns.statements[source]);
  }
  node.distribution = std::move(full);
  node.open = std::move(open);
  return sources;
}

std::vector<std::string> row_labels(const Network& slice, const Node& node) {
  return match(
      node.distribution, [&](const Table& table) { return table_labels(slice, node, table); },
      [&](const NoisyMax& noisy) { return cause_labels(slice, noisy); },
      [](const SparseTable&) { return std::vector<std::string>(); },
      [](const Function&) { return std::vector<std::string>(); });
}

bool is_same_at_first(const Network& network, NodeId node) {
  const Node& first = network.nodes[node];
  const Node& later = network.dynamics.front().later.nodes[node];
  if (first.is_initial || first.parents != later.parents || row_count(first) == 0 ||
      row_count(first) != row_count(later))
    return false;
  for (std::size_t row = 0; row < row_count(first); ++row) {
    if (location_of_row(first, row) != location_of_row(later, row) ||
        !std::ranges::equal(row_of(first, row), row_of(later, row)))
      return false;
  }
  return true;
}

}  // namespace qbn
