// Making and unrolling dynamic networks.
#pragma once

#include <functional>

#include "compiler/ir/network.h"

namespace qbn {

Payoff payoff_of(ExprPtr expr);

/// Starts a dynamic network from its first slice, with the same nodes in later slices.
Dynamics& make_dynamic(Network& first);

/// The ids that some nodes have, one step earlier, in a later slice.
std::vector<NodeId> one_step_earlier(const Network& first, std::span<const NodeId> nodes);
/// The nodes and evidence of a slice, as a static network.
Network copy_slice(const Network& first, std::size_t slice);

/// `numbers` gives each node's new id.
ExprPtr renumber(const ExprPtr& expr, const std::function<NodeId(NodeId)>& numbers);
Node renumber(Node node, const std::function<NodeId(NodeId)>& numbers);

/// Where node `node` of the later slice is at `step`, from 0, in an unrolled network.
inline NodeId unrolled_id(std::size_t slice_size, std::size_t step, NodeId node) {
  return NodeId(node < slice_size ? step * slice_size + node : step * slice_size + node - 2 * slice_size);
}

/// Takes a name such as "x[3]" apart into "x" and the step from 0, if the network is dynamic.
std::optional<std::pair<std::string_view, std::size_t>> split_step(const Network& network, std::string_view name);

/// A static network of so many slices. Node x at step 3 is named x[3].
Network unroll(const Network& first, std::size_t steps);
/// The cells of `rows` go row after row, for at least so many steps. It starts after the `skipped`
/// steps, with anything possible at its first one, and has only the findings that lie within it.
Network unroll_with_evidence(const Network& first, std::size_t steps, Row rows, std::size_t skipped = 0);

}  // namespace qbn
