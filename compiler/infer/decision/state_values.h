// Where the planner's bounds start: the values of an agent that sees the state, and of some that hardly look.
//
// Each state's value is iterated until it stops changing beside its own size. No tolerance follows the range of the
// rewards, so neither a vast penalty nor a goal that is very far off is lost in it.
#pragma once

#include "compiler/infer/decision/blocks.h"

namespace qbn::decision {

/// The model's. A discount of 1 is taken to be a hair less, so that of two equal plans the one that dawdles loses.
double planning_discount(const Pomdp& pomdp);

/// An upper bound by state. With a discount of 1, an Error if rewards or costs pile up for ever from the `start`.
std::vector<double> informed_values(const Pomdp& pomdp, std::span<const Belief> start);

struct SimplePlan {
  std::vector<double> values;  ///< A lower bound by state.
  std::vector<State> actions;
};
/// Each repeats one action while the state is in doubt, and acts at best where it is known.
std::vector<SimplePlan> simple_plans(const Pomdp& pomdp, const Blocks& blocks, std::span<const double> informed);

/// By state: the fewest steps in which a trial can end, or the number of states if it cannot.
std::vector<std::int32_t> steps_to_end(const Pomdp& pomdp);

}  // namespace qbn::decision
