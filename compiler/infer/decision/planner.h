// Plans by heuristic search in the space of beliefs (Smith and Simmons' HSVI; Kurniawati, Hsu and Lee's SARSOP).
//
// A trial goes down from the start towards the beliefs where the gap between the bounds matters most, and tightens both
// on its way back. Some trials take the action that the upper bound hopes most of, which closes the gap. The others
// mostly follow the policy so far, which improves it where it will be used.
#pragma once

#include "compiler/infer/decision/policy.h"
#include "compiler/infer/decision/value_function.h"
#include "runtime/interrupt.h"

namespace qbn::decision {

/// Until the bounds meet at each `start`, or the deadline. With none, for a few seconds of work at most, and less once
/// the policy stops improving. It stops too if it has filled the `memory`.
void improve(const Pomdp& pomdp, ValueFunction& values, std::span<const Belief> start, runtime::Deadline deadline,
             double memory, const std::function<void(double)>& progress);

/// They take the action that is sure to be worth most.
Policies planned_policies(const Pomdp& pomdp, std::shared_ptr<const ValueFunction> values);

/// Whether a value is proved.
bool bounds_meet(double lower, double upper);

}  // namespace qbn::decision
