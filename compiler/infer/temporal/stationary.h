// The long run of a dynamic network: the share of its time that it spends in each state, from its own start.
//
// Each independent group of nodes is a Markov chain, which is solved by eliminating its states (Grassmann, Taksar and
// Heyman). That never subtracts, so a failure rate of 1e-15 does as well as one of a half, and it needs no iteration,
// so a chain may cycle, or end in one of several closed classes.
#pragma once

#include "compiler/infer/temporal/step_program.h"

namespace qbn::temporal {

/// The targets' marginals. The network has no evidence.
std::vector<double> stationary_marginals(const Series& series, Engine engine);

}  // namespace qbn::temporal
