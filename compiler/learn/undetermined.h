// Finds the nodes whose numbers the data cannot determine, however many rows like it there were: the
// numbers could move without changing the probability of anything that the columns can show.
//
// Those probabilities are polynomials in the parameters, and a parameter is determined if their
// Jacobian leaves it no direction to move in (Geiger, Heckerman and Meek, 1996). The network falls
// apart at the nodes that are seen, into districts (Tian and Pearl, 2002) that are tested one by one.
#pragma once

#include "compiler/learn/labels.h"
#include "compiler/learn/parameters.h"

namespace qbn::learn {

/// It may miss some: the work is bounded, and it does not ask which combinations of states were seen.
std::vector<NodeId> undetermined_nodes(const Parameters& parameters, const Labels& labels);

}  // namespace qbn::learn
