// Variable elimination on tables of gates, whose work grows only in step with a narrow network's length.
#pragma once

#include <optional>

#include "compiler/infer/circuit/circuit.h"

namespace qbn::circuit {

/// Without weights. Nothing if the tables would have more than `most_cells`.
std::optional<Circuit> compile_by_elimination(FactorGraph graph, const Roles& roles, double most_cells);

}  // namespace qbn::circuit
