// One step ahead from a belief. For one thread.
#pragma once

#include "compiler/infer/decision/value_function.h"

namespace qbn::decision {

/// What an action leads to.
struct Prospect {
  struct Branch {
    std::int64_t signal;
    double probability;
    Belief belief;           ///< Its weights add up to that.
    std::size_t vector = 0;  ///< The best there, once `lower` has looked.
  };
  double reward = 0;
  std::vector<Branch> branches;
};

class Lookahead {
 public:
  Lookahead(const Pomdp& pomdp, const ValueFunction& values);

  const double discount;
  double seconds = 0;  ///< So far, counted as work.

  /// Given that the action is allowed, which it must be in some state of the belief.
  Prospect prospect(const Belief& belief, State action);
  double lower(Prospect& prospect);
  double upper(const Prospect& prospect);
  ValueFunction::Best lower(const Belief& belief);
  double upper(const Belief& belief);

  /// After `lower`: the value by position in the block of taking the action, and then the best plan for what is seen.
  std::vector<double> vector_of(std::int32_t block, State action, const Prospect& prospect);

 private:
  /// The position of the outcome's branch, or that of a new one. `slots_` remembers the last for each observation.
  std::size_t find(const Prospect& prospect, const Outcome& outcome);

  const Pomdp& pomdp_;
  const ValueFunction& values_;
  std::vector<std::uint32_t> slots_;
  std::vector<std::int32_t> places_;  ///< By state: its place in the belief that is being merged, or -1.
  std::vector<double> dense_;
};

/// A hash of a belief whose weights add up to `total`.
std::uint64_t key_of(const Belief& belief, double total = 1);

}  // namespace qbn::decision
