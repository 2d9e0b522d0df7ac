// An agent's model as a POMDP: for each state and action, a list of what can come of it. A state is
// a combination of the nodes that the next step depends on.
#pragma once

#include <algorithm>
#include <map>

#include "compiler/ir/dynamics.h"

namespace qbn::decision {

struct Outcome {
  std::int32_t next;
  std::int32_t observation;  ///< What the sensors show; see Pomdp::observations.
  double probability;
  double reward;
  bool is_goal;
  bool ends;  ///< The trial is over.
};

/// What the agent did to get here, and what it then saw. Any of it may be `unobserved`.
struct Step {
  State action = unobserved;
  std::vector<State> sensors;
};

/// Sparse, by rising state.
using Belief = std::vector<std::pair<std::int32_t, double>>;

enum class Reading : std::uint8_t {
  AsEquation,     ///< In equation 1, a past action is evidence by its prior.
  AsTrialGoesOn,  ///< It says only that it was allowed, and the trial has not ended.
};

class Pomdp {
 public:
  /// `until` is a condition on a slice that ends a trial as the goal does, or null.
  Pomdp(const Network& network, const ExprPtr& until);

  const Network& network;
  const Agent& agent;
  std::int32_t states = 0;
  State actions;
  std::vector<std::vector<State>> observations;
  double least_reward = 0;
  double largest_reward = 0;

  /// Two more states stand for the time before a first step: the model's own start, and that of an
  /// agent that has forgotten everything.
  [[nodiscard]] std::int32_t before_start() const { return states; }
  [[nodiscard]] std::int32_t forgotten() const { return states + 1; }

  /// The model's probability of the action, which is 0 where it is not allowed.
  [[nodiscard]] double prior(std::int32_t state, State action) const { return priors_[state * actions + action]; }
  [[nodiscard]] std::span<const Outcome> outcomes(std::int32_t state, State action) const {
    const std::size_t at = state * actions + action;
    return std::span(outcomes_).subspan(starts_[at], starts_[at + 1] - starts_[at]);
  }

  [[nodiscard]] std::size_t outcome_count() const { return outcomes_.size(); }
  [[nodiscard]] bool carries(NodeId node) const { return std::ranges::count(carried_, node) > 0; }

  /// Empty if the step is impossible.
  [[nodiscard]] Belief update(const Belief& belief, const Step& step, Reading reading) const;
  /// The belief of an agent in a trial after one more step, which must be possible.
  [[nodiscard]] Belief follow(const Belief& belief, const Step& step, Location location = {}) const;
  /// The actions that every state of the belief allows, or failing that, some state.
  [[nodiscard]] std::vector<bool> allowed(const Belief& belief) const;

  /// A slice from the middle of a trial, in which whatever is carried on or looks back is uniform.
  [[nodiscard]] const Network& forgetful_start() const { return forgetful_; }

 private:
  /// For each combination of the `earlier` nodes, which a first slice does not have.
  void list_outcomes(const Network& slice, std::span<const NodeId> earlier, const ExprPtr& until);

  std::vector<NodeId> carried_;
  Network forgetful_;
  std::map<std::vector<State>, std::int32_t> observation_numbers_;
  std::vector<double> priors_;
  std::vector<Outcome> outcomes_;
  std::vector<std::size_t> starts_{0};
};

/// The item that `uniform` falls on, where the weights are positive and add up to 1.
template <class Items, class Weight>
const auto& pick_by(const Items& items, Weight weight, double uniform) {
  auto item = items.begin();
  while (item + 1 != items.end() && (uniform -= std::invoke(weight, *item)) >= 0) ++item;
  return *item;
}

/// Sorts, merges and normalises.
void tidy(Belief& belief);

}  // namespace qbn::decision
