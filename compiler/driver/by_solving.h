// Exact answers with numbers, for one case or a table of them.
#pragma once

#include "compiler/driver/question.h"
#include "compiler/infer/solver.h"

namespace qbn {

/// All but the columns and the kernels.
Solver::Options solver_options(Ask ask, const Network& network, const std::vector<NodeId>& nodes,
                               const Request& request);

}  // namespace qbn
