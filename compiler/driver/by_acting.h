// What `plan` and a Controller share: an agent's policies, and what it knows of its trial so far.
#pragma once

#include "compiler/infer/decision/policy.h"

namespace qbn {

/// The condition of --until, or null.
ExprPtr ending_of(const Request& request, const Network& network);
decision::Policies make_policies(
    const Request& request, const decision::Pomdp& pomdp, const std::vector<decision::Belief>& start,
    const std::function<void(double)>& progress = [](double) {});

struct History {
  explicit History(const decision::Pomdp& pomdp) : pomdp(&pomdp), belief{{pomdp.before_start(), 1}} {}

  /// A step that is impossible, or ends the trial, is an Error and is not added.
  void add(decision::Step step, Location location = {}) {
    belief = pomdp->follow(belief, step, location);
    steps.push_back(std::move(step));
  }

  [[nodiscard]] decision::Situation situation(std::uint64_t key, bool wants_detail = false) const {
    return {steps, pomdp->allowed(belief), key, wants_detail};
  }

  const decision::Pomdp* pomdp;
  decision::Belief belief;
  std::vector<decision::Step> steps;
};

}  // namespace qbn
