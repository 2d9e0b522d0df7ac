#include "compiler/infer/decision/pomdp.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "compiler/infer/temporal/branching.h"
#include "compiler/ir/probabilities.h"
#include "compiler/support/limits.h"

namespace qbn::decision {
namespace {

constexpr std::size_t most_outcomes = 50'000'000;

const Agent& agent_of(const Network& network) {
  if (!network.is_dynamic() || !network.dynamics.front().agent) {
    fail({}, "this question needs a .dbn that declares an agent, or a .pomdp file");
  }
  return *network.dynamics.front().agent;  // NOLINT(bugprone-unchecked-optional-access)
}

bool fits(std::span<const State> observation, std::span<const State> sensors) {
  return std::ranges::equal(observation, sensors,
                            [](State shown, State seen) { return seen == unobserved || seen == shown; });
}

}  // namespace

void tidy(Belief& belief) {
  // Where a few states come many times, adding them up first is far quicker than sorting them.
  const std::size_t end = belief.empty() ? 0 : std::ranges::max(belief, {}, &Belief::value_type::first).first + 1;
  if (4 * end < belief.size()) {
    std::vector<std::optional<double>> sums(end);
    for (const auto& [state, weight] : belief) sums[state] = sums[state].value_or(0) + weight;
    belief.clear();
    for (std::int32_t state = 0; const std::optional<double>& sum : sums) {
      if (sum) belief.emplace_back(state, *sum);
      ++state;
    }
  }
  std::ranges::sort(belief);
  double total = 0;
  std::size_t kept = 0;
  for (const auto& [state, weight] : belief) {
    total += weight;
    if (kept > 0 && belief[kept - 1].first == state) {
      belief[kept - 1].second += weight;
    } else {
      belief[kept++] = {state, weight};
    }
  }
  belief.resize(kept);
  // A state that is still possible must not fade into an impossible one.
  for (auto& entry : belief) entry.second = std::max(entry.second / total, 1e-200);
}

Pomdp::Pomdp(const Network& model, const ExprPtr& until)
    : network(model), agent(agent_of(model)), actions(model.nodes[agent.action].states()), forgetful_(model) {
  const Network& later = network.dynamics.front().later;
  if (!later.observations.empty() || !later.potentials.empty() || !network.dynamics.front().findings.empty()) {
    fail(later.observations.empty() ? Location{} : later.observations[0].location,
         "an agent's evidence is its history, which --data gives");
  }
  const std::size_t size = network.nodes.size();
  carried_ = network.dynamics.front().interface();
  std::vector<NodeId> read = agent.reward.value_or(Payoff{}).nodes;
  if (agent.goal) collect_nodes(*agent.goal, read);
  for (const NodeId node : read) {
    if (node >= size) carried_.emplace_back(node - size);
  }
  remove_repeats(carried_);
  if (combinations(network, carried_) > limits::states)
    exceed(agent.location, limits::states, "states of an agent's world");
  states = static_cast<std::int32_t>(combinations(network, carried_));
  if (static_cast<std::size_t>(states) * actions > most_outcomes)
    exceed(agent.location, most_outcomes, "pairs of a state and an action");
  std::vector<NodeId> earlier;
  std::vector<bool> is_carried(size);
  for (const NodeId id : carried_) {
    earlier.emplace_back(id + size);
    is_carried[id] = true;
  }
  forgetful_.order = later.order;
  for (const NodeId id : later.order) {
    Node& node = forgetful_.nodes[id] = later.nodes[id];
    if (is_carried[id] || std::ranges::any_of(node.parents, [&](NodeId parent) { return parent >= size; }))
      node = {node.name,
              node.location,
              node.domain,
              {},
              Table{std::vector(node.states(), 1.0 / node.states()), {node.location}}};
  }
  list_outcomes(later, earlier, until);
  list_outcomes(network, {}, until);
  list_outcomes(forgetful_, {}, until);
}

void Pomdp::list_outcomes(const Network& slice, std::span<const NodeId> earlier, const ExprPtr& until) {
  const bool is_first = slice.is_dynamic();
  std::vector<State> assignment(2 * network.nodes.size());
  std::vector<NodeId> wanted = agent.sensors;
  wanted.insert(wanted.end(), carried_.begin(), carried_.end());
  if (until) collect_nodes(*until, wanted);
  // At the start there is no step before, so a goal that looks back cannot hold yet.
  const auto is_earlier = [&](NodeId node) { return node >= network.nodes.size(); };
  const bool checks_goal = agent.goal && !(is_first && std::ranges::any_of(nodes_of(*agent.goal), is_earlier));
  if (checks_goal) collect_nodes(*agent.goal, wanted);
  if (agent.reward && !is_first) wanted.insert(wanted.end(), agent.reward->nodes.begin(), agent.reward->nodes.end());

  // Nobody has chosen the action of step 1, so a condition holds there only if it does whatever that is.
  const auto judge = [&](const ExprPtr& condition) -> std::function<bool()> {
    if (!is_first) return [&] { return evaluate(*condition, assignment) != 0; };
    std::vector<NodeId> others = nodes_of(*condition);
    std::erase(others, agent.action);
    if (relevant_nodes(slice, others)[agent.action]) return [] { return false; };
    return [&] {
      std::vector<State> other = assignment;
      for (State& action = other[agent.action] = 0; action < actions; ++action) {
        if (evaluate(*condition, other) == 0) return false;
      }
      return true;
    };
  };
  const auto reaches_goal = checks_goal ? judge(agent.goal) : [] { return false; };
  const auto ends_early = until ? judge(until) : [] { return false; };
  std::vector<State> observation;
  const std::function add_outcome = [&](double probability) {
    observation.clear();
    for (const NodeId sensor : agent.sensors) observation.push_back(assignment[sensor]);
    const auto [entry, is_new] =
        observation_numbers_.try_emplace(observation, static_cast<std::int32_t>(observations.size()));
    if (is_new) observations.push_back(observation);
    const bool is_goal = reaches_goal();
    const double reward = is_first ? 0 : agent.reward ? agent.reward->value(assignment) : is_goal ? 1 : 0;
    if (!(std::abs(reward) <= 1e100)) fail(agent.location, "the reward divides by zero, or is beyond 1e100");
    least_reward = std::min(least_reward, reward);
    largest_reward = std::max(largest_reward, reward);
    if (outcomes_.size() == most_outcomes) exceed(agent.location, most_outcomes, "outcomes of all states and actions");
    outcomes_.push_back({static_cast<std::int32_t>(find_row(network, carried_, {}, assignment)), entry->second,
                         probability, reward, is_goal, is_goal || ends_early()});
  };
  if (!slice.nodes[agent.action].parents.empty() && is_first)
    fail(agent.location, "at step 1 the action cannot depend on other nodes");
  temporal::Branching branching(slice, wanted, {&agent.action, 1});
  for_each_combination(slice, earlier, assignment, [&] {
    const std::vector<double> prior = dense_row(slice, slice.nodes[agent.action], assignment);
    for (State action = 0; action < actions; ++action) {
      priors_.push_back(prior[action]);
      assignment[agent.action] = action;
      if (prior[action] > 0) branching.for_each(assignment, add_outcome);
      starts_.push_back(outcomes_.size());
    }
  });
}

Belief Pomdp::update(const Belief& belief, const Step& step, Reading reading) const {
  Belief next;
  const bool known = step.action != unobserved;
  for (const auto& [state, weight] : belief) {
    for (State action = known ? step.action : 0; action < (known ? step.action + 1 : actions); ++action) {
      const double share = weight * (reading == Reading::AsEquation || !known ? prior(state, action) : 1);
      for (const Outcome& outcome : outcomes(state, action)) {
        if (outcome.ends && reading == Reading::AsTrialGoesOn) continue;
        if (fits(observations[outcome.observation], step.sensors))
          next.emplace_back(outcome.next, std::max(share * outcome.probability, 1e-300));
      }
    }
  }
  tidy(next);
  return next;
}

Belief Pomdp::follow(const Belief& belief, const Step& step, Location location) const {
  Belief next = update(belief, step, Reading::AsTrialGoesOn);
  if (next.empty())
    throw Error(Status::Impossible, location,
                "this step is impossible after those before it, or the trial ends with it");
  return next;
}

std::vector<bool> Pomdp::allowed(const Belief& belief) const {
  std::vector<bool> always(actions, true);
  std::vector<bool> sometimes(actions);
  for (const auto& [state, weight] : belief) {
    for (State action = 0; action < actions; ++action) {
      if (prior(state, action) > 0) sometimes[action] = true;
      if (prior(state, action) == 0) always[action] = false;
    }
  }
  return std::ranges::count(always, true) > 0 ? always : sometimes;
}

}  // namespace qbn::decision
