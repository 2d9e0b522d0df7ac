// Search with propagation, which splits what is left into independent components and compiles
// each only once (Bayardo and Pehoushek; Sang and others). The trace of the search is the circuit.
#pragma once

#include "compiler/infer/circuit/circuit.h"
#include "compiler/infer/circuit/effort.h"

namespace qbn::circuit {

/// Shallow variables are decided first. Throws Stopped if the meter does.
Circuit compile_by_search(const FactorGraph& graph, const Roles& roles, const std::vector<std::uint32_t>& depths,
                          Meter& meter);

}  // namespace qbn::circuit
