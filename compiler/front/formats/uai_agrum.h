// aGrUM's UAI files list a scope in another order than their numbers follow. They are unsigned, but its comments
// give them away. These put the scopes of such a file right, and leave any other alone.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

/// For a BAYES file. `scopes` are where the potentials' scopes are written.
void reorder_agrum_parents(Network& network, std::span<const Location> scopes, Report& report);
/// For a MARKOV file.
void reorder_agrum_factors(Network& network);

}  // namespace qbn
