// The closed loop: the world runs, and a Policy that sees only the sensors chooses the actions.
#pragma once

#include <functional>

#include "compiler/infer/decision/policy.h"

namespace qbn::decision {

struct Trials {
  std::uint64_t count;
  std::uint64_t most_steps;
  std::uint64_t seed;
  int threads;
  std::function<void(double)> progress;
};

struct Mean {
  double value = 0;
  double error = 0;
};

struct Scores {
  Mean steps;
  Mean reached;
  Mean reward;  ///< The first action's counts in full.
};

/// What the agent may believe before its first action.
std::vector<Belief> starting_beliefs(const Pomdp& pomdp);

Scores run_trials(const Pomdp& pomdp, const Policies& policies, const Trials& trials);

}  // namespace qbn::decision
