// A case of a static network as lists that the kernels of exact inference walk. Straight code is quicker on a
// small network, but takes milliseconds a node to compile, and spells wide functions out.
#pragma once

#include "compiler/infer/temporal/step_program.h"

namespace qbn::emitter {

bool is_better_listed(const Network& network);

/// As `write_step_program` would, except that its log evidence is NaN if it has underflowed.
temporal::StepProgram write_listed_case(const temporal::Series& series, elimination::Arithmetic arithmetic);

}  // namespace qbn::emitter
