// The evidence and the posterior of a network that is too wide to eliminate, as well as the time and the memory allow.
//
// It conditions on the few variables that touch a large part of the network, since each of their states can be a world
// apart. Mini-buckets bound each case from above and then guide particles, whose independent runs give the estimates,
// their errors and a bound from below. Loose bounds can steer all particles away from the likeliest region, so one
// of them always follows the best world that a short search finds.
#pragma once

#include "compiler/infer/elimination/problem.h"
#include "compiler/infer/task.h"
#include "runtime/interrupt.h"

namespace qbn::bounds {

/// It stops at whichever comes first.
struct Effort {
  double seconds;  ///< Counted as work.
  runtime::Deadline deadline;
};

struct Estimated {
  Result result;  ///< It has no bounds if it is exact.
  double log_evidence_error = 0;
  std::vector<double> errors;  ///< Standard errors of the result's values.
  /// The likeliest world that a short search has found, as far as it concerns the targets.
  Result best;
  bool has_worlds = true;  ///< Otherwise the values are no more than a guess, and there are no samples.
};

/// For any goal but Best and Counts. The Problem has no wide functions. `order` is a good order of its
/// free variables, or empty.
Estimated estimate(const Task& task, const elimination::Problem& problem, std::span<const Variable> order,
                   const Draws& draws, Effort effort);

}  // namespace qbn::bounds
