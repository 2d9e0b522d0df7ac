#include "compiler/ir/noisy.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace qbn {

CappedCause cap(const NoisyMax& noisy, const Cause& cause, State state) {
  const auto level =
      cause.levels.begin() + (std::ranges::find(noisy.state_of_level, state) - noisy.state_of_level.begin());
  const double below = std::accumulate(cause.levels.begin(), level, 0.0);
  const double within = level + 1 == cause.levels.end() ? 1 : below + *level;
  return within == 0 ? CappedCause{std::log(0.0)} : CappedCause{std::log(within), *level / within, below / within};
}

// The node is at a level if no active cause goes above it and, given that, at least one reaches it. The first is a
// product over the causes, kept in logarithms. The second is a sum over which cause is the first to reach it.
double log_probability(const NoisyMax& noisy, State state, Assignment assignment) {
  double sum = 0;
  double below = 1;
  double here = 0;
  for (const Cause& cause : noisy.causes) {
    if (evaluate(*cause.active, assignment) == 0) continue;
    const CappedCause capped = cap(noisy, cause, state);
    sum += capped.log_within;
    here += below * capped.reaches;
    below *= capped.falls_short;
  }
  return state == noisy.state_of_level[0] ? sum : sum + std::log(here);
}

double least_positive(std::span<const double> probabilities) {
  double least = 1;
  for (const double p : probabilities) least = p > 0 ? std::min(least, p) : least;
  return least;
}

bool may_underflow(const NoisyMax& noisy) {
  double product = 1;
  for (const Cause& cause : noisy.causes) product *= least_positive(cause.levels);
  return product < least_safe_product;
}

}  // namespace qbn
