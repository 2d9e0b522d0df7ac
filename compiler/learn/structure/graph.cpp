#include "compiler/learn/structure/graph.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/front/formats/writing.h"
#include "compiler/ir/cell_budget.h"
#include "compiler/ir/probabilities.h"

namespace qbn::learn {
namespace {

bool has_blanks(const Sample& sample) { return std::ranges::any_of(sample.columns, &Sample::Column::has_blanks); }

/// In the layout of the node's table, from the rows that show all its family.
std::vector<double> count_family(const Sample& sample, const Network& network, NodeId id) {
  std::vector<NodeId> family = network.nodes[id].parents;
  family.push_back(id);
  const auto size = static_cast<std::uint32_t>(combinations(network, family));
  std::vector<std::uint32_t> places(sample.rows());
  for (const NodeId member : family) {
    const std::uint32_t states = sample.columns[member].blank();
    std::ranges::transform(places, sample.columns[member].cells, places.begin(),
                           [&](std::uint32_t place, std::uint32_t cell) {
                             return cell == states || place == size ? size : place * states + cell;
                           });
  }
  std::vector<double> counts(size + 1);
  for (std::size_t row = 0; row < places.size(); ++row) counts[places[row]] += sample.weight(row);
  counts.pop_back();
  return counts;
}

}  // namespace

Network network_of(const Sample& sample, const Dag& dag) {
  Network network;
  for (const Sample::Column& column : sample.columns)
    network.nodes.push_back({column.name, {}, column.domain, dag[network.nodes.size()]});
  CellBudget cells;
  for (Node& node : network.nodes) {
    const double rows = combinations(network, node.parents);
    cells.spend(rows * node.states(), {}, "cells in the table of {}", node.name);
    const auto size = static_cast<std::size_t>(rows);
    node.distribution = Table{std::vector<double>(size * node.states()), std::vector<Location>(size)};
  }
  Report report;
  sort_nodes(network, report);
  report.conclude();
  return network;
}

Network estimate_tables(const Sample& sample, const Dag& dag, double prior, const Resources& resources) {
  Network network = network_of(sample, dag);
  for (const NodeId id : network.all_nodes()) {
    std::vector<double> table = count_family(sample, network, id);
    const std::size_t states = network.nodes[id].states();
    for (std::size_t first = 0; first < table.size(); first += states) {
      const std::span row = std::span(table).subspan(first, states);
      const double total = std::accumulate(row.begin(), row.end(), prior * static_cast<double>(states));
      for (double& cell : row) cell = total > 0 ? (cell + prior) / total : 1 / static_cast<double>(states);
    }
    std::get<Table>(network.nodes[id].distribution).probabilities = std::move(table);
  }
  if (!has_blanks(sample)) return network;
  // Every cell is learnt afresh, as in a model that only says what is possible.
  Network open = network;
  for (Node& node : open.nodes) {
    node.quasi = true;
    std::ranges::fill(std::get<Table>(node.distribution).probabilities, 1);
  }
  Parameters parameters(std::move(open));
  if (parameters.rows().empty()) return network;
  const std::shared_ptr<const CaseTable> cases = sample.cases();
  maximise_likelihood(parameters, expect(parameters.network, parameters.cell_count(), cases, resources),
                      {{.prior = prior, .starts = 1, .rounds = 100, .tolerance = 1e-6}}, {parameters.network, *cases},
                      [](const Round&, double) {});
  for (const NodeId id : network.all_nodes())
    std::get<Table>(network.nodes[id].distribution).probabilities =
        full_table(parameters.network, parameters.network.nodes[id]);
  return network;
}

double log_likelihood(const Network& network, const Sample& sample, const Resources& resources) {
  if (has_blanks(sample)) return expect(network, 0, sample.cases(), resources)().log_likelihood;
  double sum = 0;
  for (const NodeId id : network.all_nodes()) {
    const std::vector<double> counts = count_family(sample, network, id);
    const std::vector<double>& table = std::get<Table>(network.nodes[id].distribution).probabilities;
    for (std::size_t i = 0; i < counts.size(); ++i) sum += counts[i] > 0 ? counts[i] * std::log(table[i]) : 0;
  }
  return sum;
}

// Chickering's labelling (1995), which settles the arcs into each node by those into its last parent.
std::vector<std::vector<bool>> compelled_arcs(const Network& network) {
  std::vector<std::size_t> ranks(network.nodes.size());
  for (std::size_t rank = 0; const NodeId id : network.order) ranks[id] = rank++;
  std::vector<std::vector<bool>> compelled(network.nodes.size());
  for (const NodeId id : network.order) {
    const std::vector<NodeId>& parents = network.nodes[id].parents;
    if (parents.empty()) continue;
    const NodeId last = std::ranges::max(parents, {}, [&](NodeId parent) { return ranks[parent]; });
    const std::vector<NodeId>& above = network.nodes[last].parents;
    compelled[id].resize(parents.size());
    bool are_all = std::ranges::any_of(
        parents, [&](NodeId parent) { return parent != last && std::ranges::count(above, parent) == 0; });
    for (std::size_t i = 0; i < above.size(); ++i) {
      if (!compelled[last][i]) continue;
      const auto shared = std::ranges::find(parents, above[i]);
      if (shared == parents.end())
        are_all = true;
      else
        compelled[id][shared - parents.begin()] = true;
    }
    if (are_all) compelled[id].assign(parents.size(), true);
  }
  return compelled;
}

}  // namespace qbn::learn
