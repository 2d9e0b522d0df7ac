#include "compiler/infer/temporal/noise.h"

#include <boost/pending/disjoint_sets.hpp>

#include <algorithm>

#include "compiler/infer/solver.h"
#include "compiler/ir/probabilities.h"

namespace qbn::temporal {
namespace {

// Fewer combinations are quicker listed.
constexpr double worth_summing = 64;
constexpr double most_cells = 1e7;

/// `children` ends with the node. Nothing if its table would be too large.
std::optional<Node> without_hidden(const Network& slice, const std::vector<bool>& seen,
                                   std::span<const NodeId> children) {
  std::vector<bool> is_inside(slice.nodes.size());
  for (const NodeId child : children) is_inside[child] = true;
  std::vector<NodeId> parents;
  for (auto id = slice.order.rbegin(); id != slice.order.rend(); ++id) {
    for (const NodeId parent : is_inside[*id] ? slice.nodes[*id].parents : std::vector<NodeId>{}) {
      if (!seen[parent]) is_inside[parent] = true;
      if (!is_inside[parent]) parents.push_back(parent);
    }
  }
  remove_repeats(parents);
  Network part{.nodes = slice.nodes};
  std::ranges::copy_if(slice.order, std::back_inserter(part.order), [&](NodeId id) { return is_inside[id]; });
  cut_loose(part, parents);
  parents.insert(parents.end(), children.begin(), children.end() - 1);

  const Node& own = slice.nodes[children.back()];
  const double rows = combinations(slice, parents);
  if (rows * static_cast<double>(own.states() + parents.size()) > most_cells) return std::nullopt;
  std::vector<State> cells;
  std::vector<State> scratch(slice.nodes.size());
  for_each_combination(slice, parents, scratch, [&] {
    for (const NodeId parent : parents) cells.push_back(scratch[parent]);
  });
  constexpr double memory = 1e9;
  Solver solver(part, {.goal = Goal::Marginals,
                       .targets = {children.back()},
                       .memory = memory,
                       .columns = parents,
                       .kernels = elimination::kernels_for(Engine::Auto)});
  Batch batch{cells, static_cast<std::size_t>(rows), 0, rows};
  solver.assign(batch, rows);
  Table table{.rows = std::vector(batch.rows, own.location)};
  solver.solve(batch, [&](std::size_t, const Result& result) {
    // A row that cannot come about may say anything.
    const std::vector<double> any(own.states(), 1.0 / own.states());
    std::ranges::copy(result.impossible() ? any : result.values, std::back_inserter(table.probabilities));
  });
  return Node{own.name, own.location, own.domain, std::move(parents), std::move(table)};
}

}  // namespace

void cut_loose(Network& slice, std::span<const NodeId> nodes) {
  for (const NodeId id : nodes) {
    Node& node = slice.nodes[id];
    node = {node.name, node.location, node.domain, {}, Table{std::vector<double>(node.states(), 1), {node.location}}};
    std::erase(slice.order, id);
  }
  slice.order.insert(slice.order.begin(), nodes.begin(), nodes.end());
}

std::map<std::uint32_t, Node> sum_out_noise(const Network& slice, std::vector<bool> seen) {
  std::vector<bool> is_present(seen.size());
  for (const NodeId id : slice.order) is_present[id] = true;
  std::vector<bool> is_needed = seen;
  for (std::size_t id = 0; id < seen.size(); ++id) seen[id] = seen[id] || !is_present[id];
  boost::disjoint_sets_with_storage<> groups(seen.size());
  for (auto id = slice.order.rbegin(); id != slice.order.rend(); ++id) {
    for (const NodeId parent : slice.nodes[*id].parents) {
      if (!is_needed[*id] || seen[parent]) continue;
      is_needed[parent] = true;
      groups.union_set(std::size_t{*id}, std::size_t{parent});
    }
  }
  std::map<std::size_t, std::pair<std::vector<NodeId>, std::vector<NodeId>>> members;
  for (const NodeId id : slice.order) {
    auto& [noisy, children] = members[groups.find_set(std::size_t{id})];
    if (seen[id]) children.push_back(id);
    if (!seen[id] && !follows_parents(slice.nodes[id])) noisy.push_back(id);
  }
  std::map<std::uint32_t, Node> simpler;
  for (const auto& [group, own] : members) {
    const auto& [noisy, children] = own;
    if (combinations(slice, noisy) <= worth_summing) continue;
    std::map<std::uint32_t, Node> found;
    for (std::size_t count = children.size(); count > 0; --count) {
      std::optional<Node> node = without_hidden(slice, seen, std::span(children).first(count));
      if (!node) break;
      found.emplace(children[count - 1], std::move(*node));
    }
    if (found.size() == children.size()) simpler.merge(found);
  }
  return simpler;
}

}  // namespace qbn::temporal
