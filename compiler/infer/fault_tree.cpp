#include "compiler/infer/fault_tree.h"

#include <algorithm>

#include "compiler/infer/diagram/birnbaum.h"
#include "compiler/infer/elimination/cost.h"
#include "compiler/ir/findings.h"
#include "compiler/ir/probabilities.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

/// With the condition as its only evidence.
Network with_roots_fixed(const Network& given, const ExprPtr& condition) {
  Network network{given.nodes, given.order};
  for (const Observation& observation : given.observations) {
    for (const ExprPtr& part : conjuncts_of(observation.condition)) {
      const auto fixed = fixed_state(*part);
      if (!fixed || !network.nodes[fixed->first].parents.empty())
        fail(observation.location,
             "causes takes evidence on single roots alone; set a gate with --do, or make this part of the condition");
      add_finding(network, {Intervention{fixed->first, fixed->second}, observation.location});
    }
  }
  if (!given.potentials.empty())
    fail(given.potentials[0].location, "causes needs independent events, and takes no weights or likelihoods");
  network.observations = {{condition}};
  return network;
}

}  // namespace

std::optional<State> true_state(const Node& node) {
  if (node.states() != 2) return std::nullopt;
  for (const auto& [on, off] : {std::pair("true", "false"), std::pair("yes", "no")}) {
    if (node.domain->find_loosely(off)) return node.domain->find_loosely(on);
  }
  return std::nullopt;
}

template <class Work>
auto FaultTree::metered(const Work& work) const {
  circuit::Meter meter([&](circuit::Effort effort) {
    return effort.bytes <= memory_ && effort.work <= elimination::most_seconds * circuit::work_per_second;
  });
  try {
    return work(meter);
  } catch (const circuit::Stopped&) {
    throw Error(
        Status::Limit, {},
        fmt::format("the decision diagram of this condition is past the limit of {} that --memory sets, or of about an "
                    "hour; ask about a gate further down",
                    bytes_text(memory_)));
  }
}

FaultTree::FaultTree(const Network& given, const ExprPtr& condition, double memory)
    : probabilities(given.nodes.size()), memory_(memory) {
  const Network network = with_roots_fixed(given, condition);
  const std::vector<bool> relevant = relevant_nodes(network, {});
  std::vector<bool> is_reversed(network.nodes.size());
  for (const NodeId id : network.order) {
    const Node& node = network.nodes[id];
    if (!relevant[id] || !node.parents.empty() || std::holds_alternative<Function>(node.distribution)) continue;
    const std::optional<State> on = true_state(node);
    if (!on) fail(node.location, "causes needs roots of the type bool, and {} is not one", node.name);
    std::vector<State> scratch;
    probabilities[id] = dense_row(network, node, scratch)[*on];
    is_reversed[id] = *on == 0;
  }
  diagram::Wiring wiring = diagram::wire(lower_for_search(network, Reading::Probabilities, relevant), is_reversed);
  if (wiring.obstacle && wiring.obstacle->kind != Origin::Kind::Node)
    wrong_call("this condition is too large a formula for causes");
  if (wiring.obstacle) {
    const Node& node = network.nodes[wiring.obstacle->index];
    fail(node.location,
         "causes needs gates that their inputs determine, and {} is left to chance; give that chance a bool root of "
         "its own",
         node.name);
  }
  const diagram::Edge top = wiring.gates.all_of(wiring.demands);
  modules_ = metered([&](circuit::Meter& meter) { return diagram::build(wiring.gates, top, {}, meter); });
}

diagram::CutSets FaultTree::cut_sets() const {
  return metered([&](circuit::Meter& meter) { return diagram::CutSets(modules_, meter); });
}

std::vector<double> FaultTree::birnbaum() const { return diagram::birnbaum(modules_, probabilities); }

}  // namespace qbn
