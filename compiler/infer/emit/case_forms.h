// The three forms of code for one case of a static network.
#pragma once

#include "compiler/infer/emit/case_code.h"
#include "compiler/infer/solver.h"

namespace qbn::emitter {

/// The first buffers of a CaseCode, in their order.
inline std::array<Buffer, 5> declare_case_buffers(runtime::Builder& b) {
  using runtime::Element;
  return {b.buffer("words", Element::I32), b.buffer("reals", Element::F64), b.buffer("work", Element::F64),
          b.buffer("cells", Element::I32), b.buffer("values", Element::F64)};
}

/// Straight code, the quickest for a small network. It takes milliseconds a node to compile, and spells wide functions
/// out. A case with no blanks takes the `complete` plan, if there is one.
CaseCode write_straight_case(const Task& task, const Solver::FixedPlan& plan, const Solver::FixedPlan* complete,
                             Arithmetic arithmetic, std::size_t widest);

/// Lists that the kernels of elimination walk. Its log evidence is NaN if it has underflowed.
CaseCode write_listed_case(const Task& task, const Solver::FixedPlan& plan, Arithmetic arithmetic);

/// A circuit and the code that walks it, in logarithms.
CaseCode write_circuit_case(const circuit::Circuit& circuit, std::span<const NodeId> columns,
                            std::span<const NodeId> targets);

}  // namespace qbn::emitter
