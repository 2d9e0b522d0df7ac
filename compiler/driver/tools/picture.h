// A network as a graph in Graphviz's DOT language.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

struct Picture {
  std::vector<NodeId> shown;      ///< Empty for all. A path through the others becomes one edge.
  std::vector<State> solution;    ///< By node, or empty.
  std::vector<double> marginals;  ///< By node and then state, or empty.
  std::vector<double> errors;     ///< Of those, from a sampler.
};

std::string to_dot(const Network& network, const Picture& picture);

}  // namespace qbn
