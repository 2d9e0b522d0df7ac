#include "compiler/ir/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compiler/ir/dynamics.h"
#include "compiler/ir/probabilities.h"
#include "compiler/support/limits.h"
#include "compiler/support/overloaded.h"

namespace qbn {
namespace {

void add_to_slice(Network& slice, const Finding& finding) {
  std::visit(Overloaded{[&](const Observation& observation) { slice.observations.push_back(observation); },
                        [&](const Potential& potential) { slice.potentials.push_back(potential); },
                        [&](Intervention setting) {
                          Node& node = slice.nodes[setting.node];
                          auto numbers = std::make_shared<std::vector<double>>(node.states());
                          std::iota(numbers->begin(), numbers->end(), 0);
                          node = {node.name,
                                  node.location,
                                  node.domain,
                                  {},
                                  Function{make_constant(setting.state), std::move(numbers)}};
                        }},
             finding.what);
}

/// The node's usual table while the switch is at 0, and otherwise one state for certain.
void switch_table(Network& slice, NodeId id, NodeId on, Location location) {
  Node& node = slice.nodes[id];
  if (std::ranges::count(node.parents, on) > 0) return;
  const std::size_t states = node.states();
  if (combinations(slice, node.parents) * static_cast<double>(states * (states + 1)) > limits::table_cells)
    exceed(location, limits::table_cells, "cells in the table of {}; ask for marginals or mpe", node.name);
  std::vector<State> scratch(slice.nodes.size());
  Table table{dense_table(slice, node, node.parents, scratch)};
  const std::size_t usual = table.probabilities.size();
  table.probabilities.resize(usual * (states + 1));
  for (std::size_t row = usual; row < table.probabilities.size(); row += states)
    table.probabilities[row + row / usual - 1] = 1;
  table.rows.resize(table.probabilities.size() / states, location);
  node.parents.insert(node.parents.begin(), on);
  node.distribution = std::move(table);
}

/// Returns the state of the switch that turns the finding on.
State add_switched(Network& slice, NodeId on, const Finding& finding) {
  return std::visit(Overloaded{[&](Observation observation) {
                                 observation.condition =
                                     make_expr(Operation::Or, {make_state_test(on, 2, 0), observation.condition});
                                 slice.observations.push_back(std::move(observation));
                                 return 1;
                               },
                               [&](Potential potential) {
                                 potential.scope.insert(potential.scope.begin(), on);
                                 potential.weights.insert(potential.weights.begin(), potential.weights.size(), 1);
                                 slice.potentials.push_back(std::move(potential));
                                 return 1;
                               },
                               [&](Intervention setting) {
                                 switch_table(slice, setting.node, on, finding.location);
                                 return setting.state + 1;
                               }},
                    finding.what);
}

/// Appends present nodes to both slices. The nodes of the step before follow those, and so move up.
void add_roots(Network& first, const std::vector<Node>& roots) {
  Network& later = first.dynamics.front().later;
  const std::size_t size = first.nodes.size();
  const auto moved = [&](NodeId node) { return NodeId(node < size ? std::size_t{node} : node + roots.size()); };
  for (const NodeId node : later.order) later.nodes[node] = renumber(std::move(later.nodes[node]), moved);
  for (Observation& each : later.observations) each.condition = renumber(each.condition, moved);
  for (Potential& each : later.potentials) std::ranges::transform(each.scope, each.scope.begin(), moved);
  later.nodes.insert(later.nodes.end(), roots.begin(), roots.end());
  for (Network* slice : slices_of(first)) {
    slice->nodes.insert(slice->nodes.begin() + static_cast<std::ptrdiff_t>(size), roots.begin(), roots.end());
    for (std::size_t i = 0; i < roots.size(); ++i) slice->order.insert(slice->order.begin(), NodeId(size + i));
  }
}

}  // namespace

Observation make_observation(const Network& network, NodeId id, std::span<const State> states, Location location) {
  const Node& node = network.nodes[id];
  auto truths = std::make_shared<std::vector<double>>(node.states());
  std::vector<std::string_view> names;
  for (const State state : states) {
    (*truths)[state] = 1;
    names.emplace_back(node.domain->name(state));
  }
  return {make_lookup(id, std::move(truths)), location, fmt::format("{}={}", node.name, fmt::join(names, "|"))};
}

std::vector<NodeId> nodes_of(const Finding& finding) {
  return std::visit(Overloaded{[](const Observation& observation) { return nodes_of(*observation.condition); },
                               [](const Potential& potential) { return potential.scope; },
                               [](Intervention setting) { return std::vector{setting.node}; }},
                    finding.what);
}

Finding renumber(Finding finding, const std::function<NodeId(NodeId)>& numbers) {
  std::visit(Overloaded{[&](Observation& each) { each.condition = renumber(each.condition, numbers); },
                        [&](Potential& each) { std::ranges::transform(each.scope, each.scope.begin(), numbers); },
                        [&](Intervention& each) { each.node = numbers(each.node); }},
             finding.what);
  return finding;
}

void add_finding(Network& network, const Finding& finding) {
  if (std::ranges::all_of(nodes_of(finding), [&](NodeId node) { return node < network.nodes.size(); }))
    add_to_slice(network, finding);
  for (Dynamics& dynamics : network.dynamics) add_to_slice(dynamics.later, finding);
}

void add_findings(Network& network, Row row) {
  for (std::size_t c = 0; c < row.nodes.size(); ++c) {
    if (row.cells[c] == unobserved) continue;
    const std::span states = is_set(row.cells[c]) ? (*row.sets)[set_in(row.cells[c])] : row.cells.subspan(c, 1);
    network.observations.push_back(make_observation(network, row.nodes[c], states, {}));
  }
}

std::pair<std::size_t, std::size_t> steps_of(const Network& network, const Finding& finding) {
  const auto [first, last] = std::ranges::minmax(nodes_of(finding), std::less{});
  return {first / network.nodes.size(), last / network.nodes.size()};
}

void require_steps(const Network& network, std::size_t steps) {
  for (const Dynamics& dynamics : network.dynamics) {
    for (const Finding& finding : dynamics.findings) {
      if (const std::size_t last = steps_of(network, finding).second; last >= steps)
        fail(finding.location, "there is no step {}: the last is {}", last + 1, steps);
    }
  }
}

Switched with_switches(const Network& network) {
  const std::vector<Finding>& findings = network.dynamics.front().findings;
  const std::size_t size = network.nodes.size();
  std::vector<Node> switches;
  std::vector<std::size_t> switch_of;
  std::map<std::size_t, std::size_t> shared;  // All interventions on one node share a switch.
  for (const Finding& finding : findings) {
    const auto* setting = std::get_if<Intervention>(&finding.what);
    switch_of.push_back(setting != nullptr ? shared.try_emplace(setting->node % size, switches.size()).first->second
                                           : switches.size());
    if (switch_of.back() < switches.size()) continue;
    const State states = setting != nullptr ? network.nodes[setting->node % size].states() + 1 : 2;
    // A switch is always observed, and a weight of 1 for each state keeps the probability of the evidence unchanged.
    switches.push_back({"switch", {}, numbered_domain(states), {}, Table{std::vector<double>(states, 1), {{}}}});
  }
  Switched result{network, std::vector<std::map<std::size_t, State>>(switches.size())};
  Dynamics& dynamics = result.network.dynamics.front();
  dynamics.findings.clear();
  add_roots(result.network, switches);
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const auto [from, step] = steps_of(network, findings[i]);
    if (from + 1 < step)
      fail(findings[i].location, "this links steps that are not neighbours, so ask for marginals or mpe");
    const auto in_slice = [&, step = step](NodeId node) {
      return NodeId(node % size + (node / size == step ? 0 : size + switches.size()));
    };
    result.settings[switch_of[i]][step] = add_switched(step == 0 ? result.network : dynamics.later,
                                                       NodeId(size + switch_of[i]), renumber(findings[i], in_slice));
  }
  return result;
}

}  // namespace qbn
