// Orders the variables of a single case's large tables so that the vector lanes run along neighbouring cells.
//
// A contraction is quick if each operand either has the result's innermost variables innermost too, or has none of
// them. So a result takes its lanes from an operand. Where that fails, an operand is first copied into a new order,
// with the variables innermost that will stay longest. A sum along the lanes, or over very many cells, is left to a
// second and much smaller contraction.
#pragma once

#include "compiler/infer/elimination/schedule.h"

namespace qbn::elimination {

/// The same results, by more contractions.
Schedule lay_out(const Problem& problem, Schedule schedule);

/// The share of the lanes that a run of so many neighbouring cells keeps busy.
double lane_use(std::size_t run);
/// Whether a run is long enough, and leaves few lanes idle.
bool fills_lanes(std::size_t run);

}  // namespace qbn::elimination
