// Which nodes Gibbs sampling must redraw together.
//
// A zero in a table can cut the possible worlds into islands that changing one node at a time
// never leaves. So the nodes that share such a table are tied into one unit. The possible worlds
// are then every combination of the units' possible states, and the chain can reach them all.
#pragma once

#include "compiler/infer/logic/propagator.h"

namespace qbn::sampling {

struct Ties {
  enum class Part : std::uint8_t {
    Fixed,      ///< Only one state is possible.
    Drawn,      ///< In a unit.
    Dependent,  ///< A function of its parents, which is redrawn along with any of them.
    Barren,     ///< No evidence lies below it, so it is drawn from its parents after each sweep.
  };

  std::vector<Part> parts;                 ///< By node.
  std::vector<std::vector<NodeId>> units;  ///< Neighbours in the network are near each other here.
};

/// `graph` is the network read for possibilities, and `state` is propagated on it.
Ties find_ties(const Network& network, const FactorGraph& graph, const Propagator& state);

/// The positions of consecutive factors that come from one node, observation or potential.
using FactorRange = std::pair<std::size_t, std::size_t>;
std::vector<FactorRange> origins_of(const FactorGraph& graph);

}  // namespace qbn::sampling
