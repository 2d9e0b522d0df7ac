// The code that works out the marginals of one case, or of one time step, in one arithmetic.
#pragma once

#include <limits>

#include "compiler/infer/emit/table_code.h"

namespace qbn::emitter {

/// The first cells of a time step's `work` buffer. The least positive cells of the messages have eight lanes.
enum WorkSlot : std::uint8_t { StepEvidence = 0, LeastForward = 8, LeastBackward = 16, BeliefSlot = 24 };

/// Its first buffers are words, reals, work, cells and values. For a static network, the function `case` reads a state
/// or a blank for each column from `cells`, and leaves the log evidence and then the marginals in `values`.
/// temporal/step_program.h has the functions of a dynamic one.
struct CaseCode {
  runtime::Program program;
  Constants constants;
  std::size_t value_size = 1;
  std::size_t message_size = 0;                            ///< Of a dynamic network's belief.
  std::vector<std::pair<std::size_t, std::size_t>> parts;  ///< Each one's place in that, and its cells.
  /// No product of the network's numbers is smaller, unless it is zero.
  double least_product = 1;
  /// What the first step adds to its log evidence from outside the arithmetic.
  double log_constant = -std::numeric_limits<double>::infinity();
};

}  // namespace qbn::emitter
