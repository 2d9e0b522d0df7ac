// The probabilities of noisy nodes, which are products over their causes and can be too small for a double.
#pragma once

#include "compiler/ir/network.h"
#include "compiler/support/underflow.h"

namespace qbn {

/// A cause's draw, seen from one state of its node.
struct CappedCause {
  double log_within = 0;   ///< That it draws no higher level.
  double reaches = 0;      ///< Given that, that it draws this very level,
  double falls_short = 0;  ///< or a lower one.
};
CappedCause cap(const NoisyMax& noisy, const Cause& cause, State state);

/// Right however many causes there are.
double log_probability(const NoisyMax& noisy, State state, Assignment assignment);

double least_positive(std::span<const double> probabilities);

/// Whether some row's product may fall below `least_safe_product`.
bool may_underflow(const NoisyMax& noisy);

}  // namespace qbn
