// What learning maximises: the log-likelihood of the data given the model's own evidence, plus the
// logarithm of the prior.
#pragma once

#include "compiler/learn/expectation.h"
#include "compiler/learn/parameters.h"

namespace qbn::learn {

struct Point {
  Numbers numbers;
  Numbers next;  ///< After an ordinary round of EM, for the blocks that the model's evidence does not bear on.
  double log_likelihood = 0;
  double objective = 0;
  /// If it bears on some: the gradient by the logarithms of the numbers, and what to multiply that
  /// by for a step of iterative scaling. Otherwise empty.
  Numbers slope;
  Numbers scale;
};

class Objective {
 public:
  Objective(Parameters& parameters, const Expectation& expectation, double prior)
      : parameters(parameters), expectation_(expectation), prior_(prior) {}

  Parameters& parameters;

  /// Each of these takes a pass over the data.
  [[nodiscard]] Counts counts_at(const Numbers& numbers) const;
  [[nodiscard]] Point at(Numbers numbers) const;
  /// A block that the data says nothing of goes back to its centre, since no round would move it.
  [[nodiscard]] Point at_start(Numbers numbers) const;

 private:
  [[nodiscard]] Point point_of(Numbers numbers, const Counts& counts) const;

  const Expectation& expectation_;
  double prior_;
};

}  // namespace qbn::learn
