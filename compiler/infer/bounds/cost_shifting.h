// Tightens a LogNetwork without changing the weight of any assignment that could be the best.
#pragma once

#include "compiler/infer/bounds/log_network.h"

namespace qbn::bounds {

/// Moves weight between the tables and their variables so that they come to agree on what is best: soft arc
/// consistency, by sequential reweighted message passing (Kolmogorov, 2015), with momentum. Every variable must be
/// maximised over. Afterwards no cell is above 0, so `constant` bounds the best assignment. It stops when that reaches
/// `threshold`, or no longer looks set to, and returns the sweeps that it took.
int shift_costs(LogNetwork& network, double threshold, int most_sweeps);

/// By variable and state: the sum of the most that each of its tables has for that state.
std::vector<Logs> best_cases(const LogNetwork& network);

/// Dead-end elimination: rules out each state that the one with the best case equals or beats, whatever the other
/// variables do. One best assignment stays. It also holds where other variables are summed.
void drop_dominated(LogNetwork& network, std::span<const Logs> best_cases);

}  // namespace qbn::bounds
