#include "compiler/driver/evidence.h"

#include <cmath>
#include <map>

#include "compiler/driver/selection.h"
#include "compiler/front/data/case_table.h"
#include "compiler/front/elaborate/conditions.h"
#include "compiler/infer/fault_tree.h"
#include "compiler/ir/dynamics.h"
#include "compiler/ir/findings.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

/// "node=value".
struct Setting {
  NodeId node;
  std::optional<std::size_t> step;  ///< From 0.
  Location value;
};

std::optional<Setting> setting_of(const Network& network, std::string_view name, Location value) {
  if (const auto node = match_node(network, name)) return Setting{*node, {}, value};
  const auto stepped = split_step(network, without_quotes(name));
  const auto node = stepped ? match_node(network, stepped->first) : std::nullopt;
  return stepped && node ? std::optional(Setting{*node, stepped->second, value}) : std::nullopt;
}

/// A name may itself hold '=', so each one is tried.
std::optional<Setting> find_setting(const Network& network, Location whole) {
  const std::string_view text = whole.text();
  for (std::size_t split = text.find('='); split != std::string_view::npos; split = text.find('=', split + 1)) {
    if (const auto found = setting_of(network, trim(text.substr(0, split)), trimmed(whole, split + 1))) return found;
  }
  return std::nullopt;
}

/// The first '=' that is outside quotes and no part of a comparison.
std::size_t find_lone_equals(std::string_view text) {
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    quoted = quoted != (text[i] == '"');
    const bool ends_operator = i > 0 && std::string_view("=!<>").find(text[i - 1]) != std::string_view::npos;
    if (!quoted && text[i] == '=' && !ends_operator && !text.substr(i).starts_with("==")) return i;
  }
  return std::string_view::npos;
}

Setting require_setting(const Network& network, Location whole, const char* form) {
  if (const auto found = find_setting(network, whole)) return *found;
  const std::size_t split = find_lone_equals(whole.text());
  if (split == std::string_view::npos)
    wrong_call("{} takes {}, and '{}' has no '='", whole.source->name, form, whole.text());
  refuse_node(network, trimmed(whole, 0, split));
}

/// Empty if the text is neither a state nor a set of them.
std::vector<State> states_in(const Node& node, std::string_view text) {
  for (const std::string_view name : {text, without_quotes(text)}) {
    if (const auto state = node.domain->find_loosely(name)) return {*state};
  }
  return states_in_cell(*node.domain, text);
}

void add(Network& network, const Setting& setting, const Finding& finding) {
  if (!setting.step) return add_finding(network, finding);
  Finding moved =
      renumber(finding, [&](NodeId node) { return unrolled_id(network.nodes.size(), *setting.step, node); });
  if (auto* observation = std::get_if<Observation>(&moved.what))
    observation->text.insert(network.nodes[setting.node].name.size(), fmt::format("[{}]", *setting.step + 1));
  network.dynamics.front().findings.push_back(std::move(moved));
}

void observe_condition(Network& network, Location whole) {
  const Condition condition = elaborate_condition(network, *whole.source);
  if (condition.expr->operation == Operation::Constant && condition.expr->constant != 0) return;
  const Finding finding{Observation{condition.expr, whole, std::string(trim(whole.text()))}, whole};
  condition.names_steps ? network.dynamics.front().findings.push_back(finding) : add_finding(network, finding);
}

}  // namespace

void observe(Network& network, const std::string& text) {
  const Location whole = network.add_source("--observe", text);
  const bool compares = find_lone_equals(text) == std::string_view::npos;
  const std::optional<Setting> setting = compares ? find_setting(network, whole) : require_setting(network, whole, "");
  const std::vector<State> states =
      setting ? states_in(network.nodes[setting->node], setting->value.text()) : std::vector<State>{};
  if (!setting || (states.empty() && compares)) return observe_condition(network, whole);
  if (states.empty()) {
    const bool goes_on = text.find("&&") != std::string::npos || text.find("||") != std::string::npos;
    fail(setting->value, "{}",
         goes_on ? "a condition compares with '==', not with '='"
                 : no_such_states(network.nodes[setting->node], setting->value.text()));
  }
  add(network, *setting, {make_observation(network, setting->node, states, whole), whole});
}

ExprPtr read_condition(const Network& network, Location text) {
  if (const std::optional<NodeId> node = match_node(network, text.text())) {
    if (const std::optional<State> on = true_state(network.nodes[*node])) return make_state_test(*node, 2, *on);
  }
  const std::optional<Setting> setting = find_setting(network, text);
  const std::vector<State> states =
      setting ? states_in(network.nodes[setting->node], setting->value.text()) : std::vector<State>{};
  if (setting && !states.empty()) return make_observation(network, setting->node, states, text).condition;
  return elaborate_condition(network, *text.source).expr;
}

void intervene(Network& network, std::span<const std::string> texts) {
  std::map<std::pair<std::uint32_t, std::optional<std::size_t>>, State> done;
  for (const std::string& text : texts) {
    const Location whole = network.add_source("--do", text);
    const Setting setting = require_setting(network, whole, "NODE=STATE");
    const Node& node = network.nodes[setting.node];
    const std::vector<State> states = states_in(node, setting.value.text());
    if (states.empty()) fail(setting.value, "{}", no_such_states(node, setting.value.text()));
    if (states.size() > 1 || done.try_emplace({setting.node, setting.step}, states[0]).first->second != states[0])
      wrong_call("--do can set {} to only one state", node.name);
    add(network, setting, {Intervention{setting.node, states[0]}, whole});
  }
}

void add_likelihood(Network& network, const std::string& text) {
  const Location whole = network.add_source("--likelihood", text);
  const Setting setting = require_setting(network, whole, "NODE=0.2,0.7");
  std::vector<double> weights;
  for (const Location item : split_list(setting.value)) {
    const std::optional<double> weight = parse_number(item.text());
    if (!weight || *weight < 0) fail(item, "a likelihood is a number of at least 0, and '{}' is not", item.text());
    weights.push_back(*weight);
  }
  add(network, setting, make_likelihood(network.nodes[setting.node], setting.node, std::move(weights), whole));
}

Finding make_likelihood(const Node& node, NodeId id, std::vector<double> weights, Location location) {
  for (const double weight : weights) {
    if (!std::isfinite(weight) || weight < 0)
      fail(location, "a likelihood is a number of at least 0, and {} is not", weight);
  }
  if (std::ssize(weights) != node.states()) {
    fail(trimmed(location, location.text().rfind('=') + 1), "expected {} likelihoods, one for each state of {} ({})",
         node.states(), node.name, listing(node.domain->names()));
  }
  return {Potential{{id}, std::move(weights), location}, location};
}

}  // namespace qbn
