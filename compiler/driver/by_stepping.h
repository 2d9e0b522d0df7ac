// Filtering that goes a step at a time through the solver.
#pragma once

#include "compiler/driver/sequences.h"
#include "compiler/infer/temporal/sweeper.h"

namespace qbn {

/// Answers `filter` or `evidence` and returns true, unless the Sweeper should. Then `sweeper` may have been made
/// already.
bool answer_by_stepping(Question& question, Sequences& sequences, const temporal::Series& series,
                        std::optional<temporal::Sweeper>& sweeper);

}  // namespace qbn
