#include "compiler/front/elaborate/foreign.h"

#include "compiler/ir/findings.h"

namespace qbn::elaborate {

void add_foreign_model(const ForeignModel& model, bool dynamic, Slices& slices) {
  const Network& later = slice_of(model.network, 1);
  const std::size_t size = model.network.nodes.size();
  const auto number = [&](NodeId node) {
    return NodeId((model.first_node + node % size) * (dynamic ? 2 : 1) + node / size);
  };
  Network& network = slices.interleaved;
  for (const NodeId id : model.network.all_nodes()) {
    network.nodes[number(id)] = renumber(later.nodes[id], number);
    const Node& first = model.network.nodes[id];
    if (model.network.is_dynamic() && (first.is_initial || first.parents != later.nodes[id].parents))
      slices.initial.emplace(number(id), renumber(first, number));
  }
  for (const Observation& each : later.observations) add_finding(network, renumber(Finding{each}, number));
  for (const Potential& each : later.potentials) add_finding(network, renumber(Finding{each}, number));
}

}  // namespace qbn::elaborate
