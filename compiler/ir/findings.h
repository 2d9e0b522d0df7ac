// Adds evidence from outside to a network: from options, from rows of data, and at single time steps.
#pragma once

#include <functional>
#include <map>

#include "compiler/ir/network.h"

namespace qbn {

/// That the node is in one of some states.
Observation make_observation(const Network& network, NodeId node, std::span<const State> states, Location location);

std::vector<NodeId> nodes_of(const Finding& finding);
Finding renumber(Finding finding, const std::function<NodeId(NodeId)>& numbers);

/// In a dynamic network it holds at every step, or if it looks back, from the second on.
void add_finding(Network& network, const Finding& finding);

/// Observes what each cell says.
void add_findings(Network& network, Row row);

/// The first and the last step, from 0, that one of Dynamics::findings is about.
std::pair<std::size_t, std::size_t> steps_of(const Network& network, const Finding& finding);
/// Refuses a finding on a step beyond so many.
void require_steps(const Network& network, std::size_t steps);

/// A dynamic network whose later slices are all alike again. Its findings on single steps are turned
/// on by further nodes, the switches, which are to be observed at every step.
struct Switched {
  Network network;
  /// For each of the last nodes: its state at some steps, which count from 0. At the others it is 0.
  std::vector<std::map<std::size_t, State>> settings;
};
Switched with_switches(const Network& network);

}  // namespace qbn
