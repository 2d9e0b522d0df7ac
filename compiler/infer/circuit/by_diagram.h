// The circuit of a network of gates on independent events, from a decision diagram of its evidence.
#pragma once

#include <optional>

#include "compiler/infer/circuit/circuit.h"
#include "compiler/infer/circuit/effort.h"
#include "compiler/infer/diagram/gates.h"

namespace qbn::circuit {

/// Each gate that an answer shows doubles the diagram, so there can be only a few.
bool suits_diagram(const diagram::Wiring& wiring, const Roles& roles);

/// Throws Stopped if the meter does.
Circuit compile_by_diagram(const FactorGraph& graph, diagram::Wiring wiring, const Roles& roles, Meter& meter);

}  // namespace qbn::circuit
