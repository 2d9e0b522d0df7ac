// Finds the states that no solution has, even with no evidence.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

/// Warnings, one for each declaration. A bounded search is used, so a hard model may have more.
std::vector<Diagnostic> find_dead_states(Network network);

}  // namespace qbn
