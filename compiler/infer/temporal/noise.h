// Sums out the nodes of a slice that nobody looks at, where they have many combinations.
//
// Hidden nodes that are linked, or that share a child, form a group. By the chain rule, each child of a group depends
// only on the group's earlier children and on the other parents of all those (Tian and Pearl's c-components). The
// solver finds that table, with a row for each combination.
#pragma once

#include <map>

#include "compiler/ir/network.h"

namespace qbn::temporal {

/// New forms for some of the nodes that are `seen`, with no hidden parents. Nodes of the step before count as seen.
std::map<std::uint32_t, Node> sum_out_noise(const Network& slice, std::vector<bool> seen);

/// Makes the nodes roots whose states each weigh 1, so that observing one says nothing. They may be of the step before.
void cut_loose(Network& slice, std::span<const NodeId> nodes);

}  // namespace qbn::temporal
