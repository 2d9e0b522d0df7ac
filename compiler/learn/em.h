// Expectation maximisation, sped up by SQUAREM (Varadhan and Roland, 2008): after two ordinary
// rounds it jumps along their path, and keeps the jump only if the objective has not fallen.
// Where the model's own evidence leaves EM no closed form, quasi_newton.h takes the steps.
#pragma once

#include <cmath>
#include <functional>
#include <optional>

#include "compiler/learn/expectation.h"
#include "compiler/learn/labels.h"
#include "compiler/learn/parameters.h"

namespace qbn::learn {

struct Settings : FitOptions {
  std::uint64_t seed = 0;
};

struct Round {
  int start = 0;  ///< From 1, as is the next.
  int number = 0;
  double log_likelihood = 0;
  double objective = 0;
  bool converged = false;
};

/// The Bayesian information criterion, on the scale of the log-likelihood: higher is better.
inline double bic(double log_likelihood, double parameters, double rows) {
  return log_likelihood - parameters * std::log(std::max(rows, 1.0)) / 2;
}

/// Leaves the best numbers in `parameters`, and returns their round. `report` also gets the share of
/// the work that is done.
Round maximise_likelihood(Parameters& parameters, const Expectation& expectation, const Settings& settings,
                          const Labels& labels, const std::function<void(const Round&, double)>& report);

}  // namespace qbn::learn
