#include "compiler/infer/clauses/compiler.h"

#include <cmath>

#include "compiler/infer/clauses/search.h"

namespace qbn::clauses {

namespace {

/// The cheapest of as many as the effort allows.
Decomposition best_decomposition(const Formula& formula, double effort, circuit::Meter& meter) {
  constexpr std::uint64_t most_trials = 30;
  constexpr double cheap_enough = 14;
  double work = 0;
  Decomposition best = decompose(formula, 0, work);
  for (std::uint64_t trial = 1; trial < most_trials && work < effort && best.cost > cheap_enough; ++trial) {
    Decomposition found = decompose(formula, trial, work);
    if (found.cost < best.cost) best = std::move(found);
  }
  meter.add(work);
  return best;
}

}  // namespace

Circuit Compiler::run(circuit::Meter& meter) {
  for (;; ++rounds_, tree_.reset()) {
    const double effort = (3e5 + 30.0 * static_cast<double>(formula_.clauses.size())) * std::pow(8, rounds_);
    if (!tree_) {
      // A step that is cut short would leave the formula half changed.
      Formula simpler = formula_;
      simplify(simpler, {}, effort, rounds_ > 0, meter);
      formula_ = std::move(simpler);
    }
    const Decomposition& tree = tree_ ? *tree_ : tree_.emplace(best_decomposition(formula_, effort, meter));
    constexpr int last_round = 2;
    if (rounds_ == last_round) return search(formula_, tree, meter);
    std::optional<Circuit> found;
    meter.allows(5 * effort, [&](circuit::Meter& own) { found = search(formula_, tree, own); });
    if (found) return std::move(*found);
  }
}

}  // namespace qbn::clauses
