// Making and unrolling dynamic networks.
#pragma once

#include <functional>

#include "compiler/graph/network.h"

namespace qbn {

Payoff payoff_of(ExprPtr expr);

/// Starts a dynamic network from its first slice, with the same nodes in later slices.
Dynamics& make_dynamic(Network& first);

/// `numbers` gives each node's new id.
ExprPtr renumber(const ExprPtr& expr, const std::function<NodeId(NodeId)>& numbers);
Node renumber(Node node, const std::function<NodeId(NodeId)>& numbers);

/// Where node `node` of the later slice is at `step`, from 0, in an unrolled network.
inline NodeId unrolled_id(std::size_t slice_size, std::size_t step, NodeId node) {
  return NodeId(node < slice_size ? step * slice_size + node : step * slice_size + node - 2 * slice_size);
}

/// A static network of so many slices. Node x at step 3 is named x[3].
/// With `skipped` steps, it starts after those, and anything is possible at its first step.
Network unroll(const Network& first, std::size_t steps, std::size_t skipped = 0);
/// `cells` has the states of `columns`, row after row, for at least so many steps.
Network unroll_with_evidence(const Network& first, std::size_t steps, std::span<const NodeId> columns,
                             std::span<const State> cells, std::size_t skipped = 0);

}  // namespace qbn
