// Oku's error signal says only "not that state", is noisy, and stops at the direct parents. Here
// its long-run average is computed instead: a signal is the logarithm of the chance that no error
// arises beyond a link, for each state of the neuron that receives it. Every neuron relays what it
// hears, so evidence reaches all its ancestors. These are the messages of Pearl's belief
// propagation, which on a network with loops are approximate; that is harmless in a proposal.
#pragma once

#include "compiler/infer/elimination/problem.h"

namespace qbn::sampling {

/// A signal below this says that the state cannot be.
constexpr double silent = -600;

class BeliefPropagation {
 public:
  /// Sweeps up and down the network until the signals settle.
  explicit BeliefPropagation(const elimination::Problem& problem);

  /// The logarithm of what table `input` says of the variables in `kept`, the last one fastest,
  /// with each of its other variables weighed by what the rest of the network says of that.
  [[nodiscard]] std::vector<double> signal(std::size_t input, const elimination::Scope& kept) const;

 private:
  /// Returns the largest change.
  double update(std::size_t input);

  const elimination::Problem& problem_;
  std::vector<std::vector<double>> totals_;             ///< By variable and state.
  std::vector<std::vector<std::vector<double>>> sent_;  ///< By input, position in its scope, and state.
};

}  // namespace qbn::sampling
