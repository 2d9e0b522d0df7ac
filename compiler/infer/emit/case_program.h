// A Program that needs nothing around it: it checks a row of states, works out the marginals of a case
// or of the next time step, redoes that in logarithms if it may have underflowed, and gives a status.
// Compiled queries, filters and objects all run it.
#pragma once

#include <array>

#include "compiler/infer/emit/case_code.h"

namespace qbn {
class Solver;
}

namespace qbn::emitter {

/// The Program's buffers, in order. Those from Work to Cells are parts of one workspace.
enum BufferId : std::uint8_t {
  Inputs,
  Outputs,
  Statuses,
  Memory,
  FirstFault,
  Work,
  Values,
  Cells,
  ScaledWords,
  ScaledReals,
  LogWords,
  LogReals,
  BufferCount
};

/// What a dynamic network remembers between steps. Its belief is kept as logarithms.
enum MemorySlot : std::uint8_t { LogEvidence, Steps, Belief };

/// `rows` takes their number and the stride of their statuses, and leaves the first status that is not 0
/// in FirstFault. The log evidence of the last row is the first of Values. `start` clears the Memory.
struct CaseProgram {
  runtime::Program program;
  std::array<Constants, 2> constants;  ///< By Arithmetic.
  std::size_t output_size = 0;
  std::size_t memory_size = 0;
  std::array<std::size_t, 3> offsets{};  ///< Of the parts of the workspace, in doubles.
  std::size_t workspace_size = 0;

  /// Empty for a buffer that is not constant.
  [[nodiscard]] std::span<const std::byte> constant(BufferId buffer) const;
};

/// What a Program is about.
struct Signature {
  const Network& network;
  std::vector<NodeId> columns;
  std::vector<NodeId> targets;
};

/// `write` gives the code in either arithmetic. Without `logarithms`, a row that needs them has the status Limit.
CaseProgram write_case_program(const Signature& signature, const std::function<CaseCode(Arithmetic)>& write,
                               bool logarithms);

/// For a static network, in the form that suits the solver's choice. `widest` is as for TableCode.
CaseProgram write_case_program(const Network& network, Solver& solver, bool logarithms, std::size_t widest);

}  // namespace qbn::emitter
