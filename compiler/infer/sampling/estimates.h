// From tallies to marginals and their standard errors.
#pragma once

#include "compiler/infer/sampling/tally.h"

namespace qbn::sampling {

/// The spread between stretches of a Markov chain, whose samples are not independent.
struct Segments {
  std::size_t count = 0;
  std::vector<double> squares;   ///< By cell: the sum over segments of its tally squared,
  std::vector<double> products;  ///< and of its tally times that of all attempts.

  void add(const Tally& segment);
};

struct Estimates {
  std::uint64_t attempts = 0;
  std::uint64_t kept = 0;
  std::vector<double> marginals;  ///< By target and then state.
  std::vector<double> errors;
  double log_evidence = 0;
  double log_evidence_error = 0;
  double effective_samples = 0;
  double r_hat = 1;  ///< For Gibbs sampling: near 1 if the chains agree.
};

Estimates estimate(const Model& model, std::span<const NodeId> targets, const TallyLayout& layout, const Tally& tally,
                   const Segments& segments);

}  // namespace qbn::sampling
