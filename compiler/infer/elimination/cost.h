// What elimination will cost, in seconds of one core. The figures come from the networks of the benchmarks, and only
// their ratios matter. Nothing reads a clock, so the same job always gets the same plan.
#pragma once

#include "compiler/infer/elimination/schedule.h"

namespace qbn::elimination {

constexpr double cell_alone = 3e-9;       ///< In a plan for one case.
constexpr double cell_shared = 0.3e-9;    ///< For each row of a plan that rows share.
constexpr double sharing_a_cell = 15e-9;  ///< Making such a plan.
/// A job that would take longer is refused.
constexpr double most_seconds = 3600;

/// To make a plan for one case, whatever it is.
double planning_seconds(const FactorGraph& graph);

/// For one case. It is infinite if the order is.
double seconds_of(const Task& task, const Problem& problem, const EliminationOrder& order);

Sparsity sparsity_of(const Problem& problem);

/// Offers its estimates to a rival, which returns true once it has taken the job over.
using Race = std::function<bool(Estimate)>;

/// As `find_order`, with a race before the search for a good order and another after it. Nothing if one was lost.
/// `refine` may improve a costly order before that, and says how long it will take. It leaves less to the search.
std::optional<EliminationOrder> order_unless_beaten(const Task& task, const Problem& problem, double uses,
                                                    const Race& race,
                                                    const std::function<double(EliminationOrder&)>& refine = {});

}  // namespace qbn::elimination
