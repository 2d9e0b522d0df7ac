// Search with propagation, which splits what is left into independent components and compiles
// each only once (Bayardo and Pehoushek; Sang and others). The trace of the search is the circuit.
#pragma once

#include <functional>
#include <optional>

#include "compiler/infer/circuit/circuit.h"

namespace qbn::circuit {

/// Shallow variables are decided first. Now and then it asks `may_go_on(work, bytes)`, and gives
/// nothing if that says no.
std::optional<Circuit> compile_by_search(const FactorGraph& graph, const Roles& roles,
                                         const std::vector<std::uint32_t>& depths,
                                         const std::function<bool(double, double)>& may_go_on);

}  // namespace qbn::circuit
