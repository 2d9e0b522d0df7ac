// Evidence as options give it. In a dynamic network it holds at every step, unless it names one, as in x[3].
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

/// "node=state", "node=a|b", or any condition on nodes.
void observe(Network& network, const std::string& text);
/// Each is "node=state". Two states for one node are a wrong call.
void intervene(Network& network, std::span<const std::string> texts);
/// "node=0.2,0.7".
void add_likelihood(Network& network, const std::string& text);

Finding make_likelihood(const Node& node, NodeId id, std::vector<double> weights, Location location = {});

/// On a static network: a node of the type bool, or anything that `observe` takes. `text` is a whole source.
ExprPtr read_condition(const Network& network, Location text);

}  // namespace qbn
