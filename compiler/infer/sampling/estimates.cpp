#include "compiler/infer/sampling/estimates.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace qbn::sampling {

void Segments::add(const Tally& segment) {
  ++count;
  squares.resize(segment.sums.size());
  products.resize(segment.sums.size());
  for (std::size_t cell = 0; cell < squares.size(); ++cell) {
    squares[cell] += segment.sums[cell] * segment.sums[cell];
    products[cell] += segment.sums[cell] * segment.sums[0];
  }
}

// A marginal is a ratio of sums, so by the delta method its variance is the sum of
// (tally - p * total)^2 over independent parts, divided by the total squared. The parts are the
// samples, or a chain's segments where those show more spread.
Estimates estimate(const Model& model, std::span<const NodeId> targets, const TallyLayout& layout, const Tally& tally,
                   const Segments& segments) {
  Estimates result{tally.attempts, tally.kept};
  if (tally.kept == 0) return result;
  const double total = tally.sums[0];
  const auto attempts = static_cast<double>(tally.attempts);
  result.log_evidence = std::log(total / attempts) + tally.shift + model.log_scale;
  result.effective_samples = total * total / tally.squares[0];
  result.log_evidence_error = std::sqrt(std::max(1 / result.effective_samples - 1 / attempts, 0.0));
  double independent_variances = 0;
  double variances = 0;
  auto counted = layout.counted.begin() + 1;
  for (const NodeId target : targets) {
    const State states = model.network.nodes[target].states();
    if (counted == layout.counted.end() || counted->column != target) {
      for (State state = 0; state < states; ++state) result.marginals.push_back(state == model.fixed[target] ? 1 : 0);
      result.errors.resize(result.marginals.size());
      continue;
    }
    const std::size_t first = counted++->first_cell;
    const double own_total = std::accumulate(&tally.sums[first], &tally.sums[first] + states, 0.0);
    for (std::size_t cell = first; cell < first + states; ++cell) {
      const double p = tally.sums[cell] / own_total;
      double spread =
          (1 - p) * (1 - p) * tally.squares[cell] + p * p * std::max(tally.squares[0] - tally.squares[cell], 0.0);
      if (p == 1) spread = 0;
      independent_variances += spread;
      if (const auto n = static_cast<double>(segments.count); n > 1) {
        spread =
            std::max(spread, (segments.squares[cell] - 2 * p * segments.products[cell] + p * p * segments.squares[0]) *
                                 n / (n - 1));
      }
      variances += spread;
      result.marginals.push_back(p);
      result.errors.push_back(std::sqrt(spread) / total);
    }
  }
  if (variances > 0) result.effective_samples *= independent_variances / variances;
  return result;
}

}  // namespace qbn::sampling
