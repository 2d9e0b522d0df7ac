// The ways in which an agent can choose its next action.
#pragma once

#include <algorithm>
#include <functional>

#include "compiler/codegen/engine.h"
#include "compiler/infer/decision/pomdp.h"

namespace qbn::decision {

struct Decision {
  State action = 0;
  /// From Oku's methods: the posterior of the next action, which is all zeros if they found no way
  /// to the goal, and on request the likeliest sequence of actions.
  std::vector<double> marginals;
  std::vector<State> sequence;
  bool sequence_is_best = true;  ///< Unless the search for it took too long.
  /// From the planner: what each action is sure to be worth, or NaN if it is not allowed; and the most that any can be.
  std::vector<double> values;
  double upper_bound = 0;
};

struct Situation {
  std::span<const Step> history;  ///< From step 1. Within a trial it only grows.
  std::vector<bool> allowed;
  std::uint64_t key = 0;      ///< For random choices.
  bool wants_detail = false;  ///< The sequence, or the bound.
  bool is_told = false;       ///< `allowed` comes from the world, and so says something of its state.
};

/// For one thread.
class Policy {
 public:
  Policy() = default;
  Policy(const Policy&) = delete;
  Policy& operator=(const Policy&) = delete;
  virtual ~Policy() = default;

  virtual void begin_trial() {}
  virtual Decision decide(const Situation& situation) = 0;
};

/// Makes Policies, which share whatever was costly to prepare.
using Policies = std::function<std::unique_ptr<Policy>()>;

/// Oku's equation 1, exactly.
Policies exact_policies(const Pomdp& pomdp);

struct SamplingPlan {
  enum class Kind : std::uint8_t { Ancestral, Weighted, Neural, NeuralWeighted } kind;
  std::uint64_t cycles;
  std::uint64_t samples;
  NeuralParameters neural;
  Engine engine;
};

/// Equation 1 by sampling.
Policies sampling_policies(const Pomdp& pomdp, const SamplingPlan& plan);

/// Equation 1 by neurons that each hear only their neighbours, and take so many turns in any order.
Policies local_policies(const Pomdp& pomdp, std::uint64_t cycles, bool random_order);

/// The steps that Oku's methods remember.
inline std::span<const Step> remembered(const Pomdp& pomdp, std::span<const Step> history) {
  return history.last(std::min<std::size_t>(history.size(), pomdp.agent.memory));
}

/// Normalises the marginals, and takes the likeliest allowed action, or a random one if none has weight.
void choose_likeliest(const Situation& situation, Decision& decision);

/// In equation 1 a reward counts as the probability that R is true. This is a step's share of it.
double share_of_reward(const Pomdp& pomdp, int steps_ahead, double reward);

}  // namespace qbn::decision
