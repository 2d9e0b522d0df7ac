#include "compiler/infer/circuit/compile.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/infer/circuit/by_elimination.h"
#include "compiler/infer/circuit/by_search.h"

namespace qbn::circuit {
namespace {

Roles roles_in(const FactorGraph& graph, const Order& order) {
  const std::size_t variables = graph.sizes.size();
  Roles roles{std::vector(variables, order.outer.empty()), std::vector(variables, false), order.weighted};
  for (const NodeId node : order.outer) roles.outer[node] = true;
  for (const NodeId node : order.shown) roles.shown[node] = true;
  return roles;
}

/// The longest way down from a root. Helpers come last, because their inputs decide them.
std::vector<std::uint32_t> depths_in(const Network& network, const FactorGraph& graph) {
  std::vector<std::uint32_t> depths(graph.declared);
  for (const NodeId node : network.order) {
    for (const NodeId parent : network.nodes[node].parents) depths[node] = std::max(depths[node], depths[parent] + 1);
  }
  depths.resize(graph.sizes.size(), graph.declared);
  return depths;
}

}  // namespace

Compiled compile(const Network& network, const Order& order, const Budget& budget) {
  std::vector<NodeId> needed = order.shown;
  needed.insert(needed.end(), order.outer.begin(), order.outer.end());
  std::vector<bool> wanted =
      order.drops_barren ? relevant_nodes(network, needed) : std::vector(network.nodes.size(), true);
  FactorGraph graph =
      lower_for_search(network, order.weighted ? Reading::Probabilities : Reading::Possibilities, wanted);
  for (const NodeId node : network.all_nodes()) {
    if (!wanted[node]) graph.sizes[node] = 1;
  }

  // Finding out whether elimination would do is itself costly, so search has the first try.
  const double cost_of_finding_out = 5000.0 * static_cast<double>(graph.sizes.size());
  const double first_try = std::max(std::min(2e7, budget.work), cost_of_finding_out);
  Compiled by_elimination{std::nullopt, "elimination"};
  bool has_tried = order.weighted;
  const auto may_go_on = [&](Effort effort) {
    const auto [work, bytes, share_done] = effort;
    if (budget.rival && budget.rival(work)) return false;
    if (work > first_try && !std::exchange(has_tried, true)) {
      FactorGraph tables = lower_to_factors(network, Reading::Possibilities);
      const Roles roles = roles_in(tables, order);
      by_elimination.circuit =
          compile_by_elimination(std::move(tables), roles, std::min(budget.memory / 100, budget.work));
    }
    return !by_elimination.circuit && work <= std::max(budget.work, share_done * budget.promising_work) &&
           bytes <= budget.memory;
  };
  std::optional<Circuit> searched =
      compile_by_search(graph, roles_in(graph, order), depths_in(network, graph), may_go_on);
  return searched ? Compiled{std::move(searched), "search"} : std::move(by_elimination);
}

}  // namespace qbn::circuit
