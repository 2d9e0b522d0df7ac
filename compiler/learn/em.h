// Expectation maximisation, sped up by SQUAREM (Varadhan and Roland, 2008): after two ordinary
// rounds it jumps along their path, and keeps the jump only if the objective has not fallen.
//
// The objective is the log-likelihood plus `prior` times the sum of the parameters' logarithms.
#pragma once

#include <functional>
#include <optional>

#include "compiler/learn/expectation.h"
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

/// Whether learning depends on a node that has no column among `observed`, and that those do not
/// determine. EM must then start at random, since even numbers could never tell its states apart.
bool has_hidden_node(const Network& network, std::span<const NodeId> observed);

/// Leaves the best numbers in `parameters`, and returns their round. `report` also gets the share of
/// the work that is done.
Round maximise_likelihood(Parameters& parameters, const Expectation& expectation, const Settings& settings,
                          bool has_hidden, const std::function<void(const Round&, double)>& report);

}  // namespace qbn::learn
