#include "compiler/front/elaborate/time.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "compiler/support/text.h"

namespace qbn::elaborate {
namespace {

using Numbers = std::function<NodeId(NodeId)>;

NodeId present_node(const Value& value) {
  const auto* formula = value.as<Formula>();
  if (formula == nullptr || !formula->type || is_earlier(formula->expr->node)) mismatch(value, "a node");
  return NodeId(formula->expr->node / 2);
}

int small_count(const Value& value) {
  constexpr int most = 1000;
  if (to_integer(value) < 1 || to_integer(value) > most) mismatch(value, "a number of steps from 1 to 1000");
  return static_cast<int>(to_integer(value));
}

Agent read_agent(const Value& written, const Network& later, const Numbers& numbers) {
  if (!written.is<Record>()) mismatch(written, "a record such as {action: move, sensors: [wall], goal: home}");
  static const std::vector<std::string> keys{"action", "sensors", "goal", "reward", "discount", "horizon", "memory"};
  Agent agent{written.location};
  std::optional<Location> action;
  try_each(written.as<Record>()->entries, [&](const Record::Entry& entry) {
    const auto& [name, key, value] = entry;
    if (name == "action") {
      agent.action = present_node(value);
      action = value.location;
    } else if (name == "sensors") {
      std::vector<Value> items;
      flatten(value, items);
      std::ranges::transform(items, std::back_inserter(agent.sensors), present_node);
      remove_repeats(agent.sensors);
    } else if (name == "goal") {
      agent.goal = renumber(to_condition(value), numbers);
    } else if (name == "reward") {
      agent.reward = payoff_of(renumber(to_arithmetic(value), numbers));
    } else if (name == "discount") {
      agent.discount = to_number(value);
      if (agent.discount <= 0 || agent.discount > 1) mismatch(value, "a discount above 0 and at most 1");
    } else if (name == "horizon" || name == "memory") {
      (name == "horizon" ? agent.horizon : agent.memory) = small_count(value);
    } else {
      fail(key.location, "an agent has {}, but no '{}'{}", listing(keys), name, suggestion(name, keys));
    }
  });
  if (!action) fail(written.location, "an agent needs its action node");
  if (!agent.goal && !agent.reward) fail(written.location, "an agent needs a goal or a reward");
  for (const NodeId parent : later.nodes[agent.action].parents) {
    if (parent < later.nodes.size() / 2) {
      fail(*action, "an action is chosen before its step, so it may depend on 'prev {0}' but not on {0}",
           later.nodes[parent].name);
    }
  }
  return agent;
}

}  // namespace

Value previous(const Value& value, Location location) {
  if (const auto* list = value.as<List>()) {
    List earlier{.is_set = list->is_set, .family = list->family, .is_earlier = true};
    for (const Value& item : list->items) earlier.items.push_back(previous(item, location));
    return share(std::move(earlier), location);
  }
  if (!value.is<Formula>()) mismatch(value, "a node after 'prev'");
  Formula formula = *value.as<Formula>();
  formula.expr = renumber(formula.expr, [&](NodeId node) {
    if (is_earlier(node)) fail(location, "'prev' reaches back one step only; keep older values in a node of their own");
    return NodeId(node + 1);
  });
  return {std::move(formula), location};
}

Network separate_slices(Slices slices, Report& report) {
  Network& both = slices.interleaved;
  const std::size_t size = both.nodes.size() / 2;
  const Numbers numbers = [&](NodeId node) { return NodeId(node / 2 + (is_earlier(node) ? size : 0)); };
  Network first{.queries = std::move(both.queries), .sources = std::move(both.sources)};
  for (std::size_t i = 0; i < size; ++i) {
    const auto own = slices.initial.find(2 * i);
    Node node = own != slices.initial.end() ? own->second : both.nodes[2 * i];
    node.is_initial = own != slices.initial.end();
    if (std::erase_if(node.parents, is_earlier) > 0) {
      report.attempt([&] {
        if (own != slices.initial.end()) fail(node.location, "the distribution after 'initially' cannot use 'prev'");
        fail(node.location, "{} uses 'prev', so it needs 'initially' and its distribution at step 1", node.name);
      });
    }
    first.nodes.push_back(renumber(std::move(node), numbers));
  }
  Dynamics& dynamics = make_dynamic(first);
  Network& later = dynamics.later;
  for (std::size_t i = 0; i < size; ++i) later.nodes[i] = renumber(std::move(both.nodes[2 * i]), numbers);
  for (Observation& observation : both.observations) {
    const bool looks_back = std::ranges::any_of(nodes_of(*observation.condition), is_earlier);
    observation.condition = renumber(observation.condition, numbers);
    later.observations.push_back(observation);
    if (!looks_back) first.observations.push_back(std::move(observation));
  }
  for (Potential& potential : both.potentials) {
    const bool looks_back = std::ranges::any_of(potential.scope, is_earlier);
    std::ranges::transform(potential.scope, potential.scope.begin(), numbers);
    later.potentials.push_back(potential);
    if (!looks_back) first.potentials.push_back(std::move(potential));
  }
  for (Query& query : first.queries) {
    if (std::ranges::any_of(query.targets, is_earlier))
      report.error(query.location, "a question cannot be about 'prev'");
    std::ranges::transform(query.targets, query.targets.begin(), numbers);
  }
  sort_nodes(first, report);
  sort_nodes(later, report);
  std::erase_if(later.order, [&](NodeId node) { return node >= size; });
  if (slices.agent) report.attempt([&] { dynamics.agent = read_agent(*slices.agent, later, numbers); });
  return first;
}

}  // namespace qbn::elaborate
