#include "compiler/infer/decision/window.h"

#include <algorithm>

#include "compiler/ir/probabilities.h"
#include "compiler/support/limits.h"

namespace qbn::decision {
namespace {

NodeId add_node(Network& network, DomainPtr domain, std::vector<NodeId> parents, Table table) {
  table.rows.resize(table.probabilities.size() / domain->size());
  network.nodes.push_back({"reward", {}, std::move(domain), std::move(parents), std::move(table)});
  return network.order.emplace_back(network.nodes.size() - 1);
}

/// R picks one planned step, by its discount, and is true as often as that step's reward says.
ExprPtr add_reward(const Pomdp& pomdp, const Payoff& reward, std::size_t remembered, Network& network) {
  const Network& later = pomdp.network.dynamics.front().later;
  if (2 * combinations(later, reward.nodes) * pomdp.agent.horizon > limits::table_cells) {
    exceed(pomdp.agent.location, limits::table_cells, "cells in the tables of the reward");
  }
  Table earned;
  std::vector<State> assignment(later.nodes.size());
  const double whole = share_of_reward(pomdp, 0, pomdp.largest_reward);
  for_each_combination(later, reward.nodes, assignment, [&] {
    const double p = share_of_reward(pomdp, 0, reward.value(assignment)) / whole;
    earned.probabilities.insert(earned.probabilities.end(), {1 - p, p});
  });
  Table shares;
  for (int step = 0; step < pomdp.agent.horizon; ++step)
    shares.probabilities.push_back(share_of_reward(pomdp, step, pomdp.largest_reward));
  const NodeId pick = add_node(network, numbered_domain(pomdp.agent.horizon), {}, std::move(shares));
  std::vector<ExprPtr> ways;
  for (int step = 0; step < pomdp.agent.horizon; ++step) {
    std::vector<NodeId> parents;
    for (const NodeId node : reward.nodes)
      parents.push_back(unrolled_id(pomdp.network.nodes.size(), remembered + step, node));
    const NodeId own = add_node(network, numbered_domain(2), std::move(parents), earned);
    ways.push_back(
        make_expr(Operation::And, {make_state_test(pick, pomdp.agent.horizon, step), make_state_test(own, 2, 1)}));
  }
  return make_expr(Operation::Or, std::move(ways));
}

}  // namespace

std::vector<State> findings_of(const Pomdp& pomdp, std::span<const Step> history) {
  std::vector<State> findings;
  for (const Step& step : remembered(pomdp, history)) {
    findings.push_back(step.action);
    findings.insert(findings.end(), step.sensors.begin(), step.sensors.end());
  }
  // Only the actions between the remembered steps count, unless something depends on the first.
  const auto depends_on_action = [&](const Node& node) {
    return std::ranges::count(node.parents, pomdp.agent.action) > 0;
  };
  const Network& start = std::ssize(history) > pomdp.agent.memory ? pomdp.forgetful_start() : pomdp.network;
  if (std::ranges::none_of(start.nodes, depends_on_action) && !pomdp.carries(pomdp.agent.action))
    findings[0] = unobserved;
  return findings;
}

Window make_window(const Pomdp& pomdp, std::span<const Step> history) {
  const Agent& agent = pomdp.agent;
  const std::size_t size = pomdp.network.nodes.size();
  const std::size_t steps = remembered(pomdp, history).size();
  Window window{unroll(steps < history.size() ? pomdp.forgetful_start() : pomdp.network, steps + agent.horizon)};
  for (std::size_t step = 0; step < steps; ++step) {
    window.past.push_back(unrolled_id(size, step, agent.action));
    for (const NodeId sensor : agent.sensors) window.past.push_back(unrolled_id(size, step, sensor));
  }
  std::vector<ExprPtr> visits;
  for (std::size_t step = steps; step < steps + agent.horizon; ++step) {
    window.actions.push_back(unrolled_id(size, step, agent.action));
    if (!agent.reward)
      visits.push_back(renumber(agent.goal, [&](NodeId node) { return unrolled_id(size, step, node); }));
  }
  const ExprPtr rewarded = agent.reward ? add_reward(pomdp, *agent.reward, steps, window.network)
                                        : make_expr(Operation::Or, std::move(visits));
  window.network.observations.push_back({rewarded, agent.location, "the reward"});

  // As in the figure, what the sensors will show is no part of it.
  std::vector<NodeId> wanted = window.actions;
  const std::vector<State> findings = findings_of(pomdp, history);
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (findings[i] != unobserved) wanted.push_back(window.past[i]);
  }
  const std::vector<bool> relevant = relevant_nodes(window.network, wanted);
  std::erase_if(window.network.order, [&](NodeId node) { return !relevant[node]; });
  return window;
}

}  // namespace qbn::decision
