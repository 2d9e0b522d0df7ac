// How the neural proposal learns from its own samples.
#pragma once

#include "compiler/infer/sampling/driver.h"

namespace qbn::sampling {

struct WeightedSamples {
  std::vector<State> states;    ///< Of the run's targets, one sample after another.
  std::vector<double> weights;  ///< The largest is 1.
  double effective = 0;
};

WeightedSamples collect_samples(Model model, Run run);

/// Samples from the proposal. Where a node took a state clearly more or less often, by weight,
/// than its table would have it, this adds the logarithm of the ratio to `learnt[node][state]`:
/// a step of iterative proportional fitting. Returns those nodes.
std::vector<NodeId> learn_from_trial(const Model& proposal, const Guard& guard, std::uint64_t attempts,
                                     std::uint64_t seed, std::vector<std::vector<double>>& learnt);

}  // namespace qbn::sampling
