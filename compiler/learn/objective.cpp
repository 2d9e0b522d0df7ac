#include "compiler/learn/objective.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace qbn::learn {
namespace {

double sum_of(std::span<const double> numbers) { return std::accumulate(numbers.begin(), numbers.end(), 0.0); }

/// The gradient by a number's logarithm is `up - down`. A step of iterative scaling multiplies it by `up / down`.
struct Pull {
  double up;
  double down;
};

/// `seen` is how often the data uses a parameter, and `expected` how often the model's evidence alone
/// would. `excess` is by how much the first is greater over the whole block.
Pull pull_on(double number, double seen, double expected, double excess) {
  return {seen + std::max(-excess, 0.0) * number, expected + std::max(excess, 0.0) * number};
}

double scale_of(Pull pull) {
  constexpr double longest_step = 5;  // In logarithms, where a number that is never seen would go infinitely far.
  const auto [up, down] = pull;
  if (std::max(up, down) < 1e-290) return 0;
  if (std::abs(up - down) <= 1e-6 * up) return 1 / up;
  return std::clamp(std::log(up / down), -longest_step, longest_step) / (up - down);
}

}  // namespace

Counts Objective::counts_at(const Numbers& numbers) const {
  parameters.set(numbers);
  return expectation_();
}

Point Objective::at(Numbers numbers) const {
  const Counts counts = counts_at(numbers);
  return point_of(std::move(numbers), counts);
}

// Away from the centre the numbers are random, so a gradient of zero is no coincidence.
Point Objective::at_start(Numbers numbers) const {
  if (numbers == parameters.centre()) return at(std::move(numbers));
  const Counts counts = counts_at(numbers);
  const Numbers seen = parameters.tally(counts.cells, 0);
  const Numbers expected = counts.given.empty() ? Numbers(seen.size()) : parameters.tally(counts.given, 0);
  bool counts_hold = true;
  for (const Parameters::Block& block : parameters.blocks()) {
    const std::span centre = block.of(parameters.centre());
    const double excess = sum_of(block.of(seen)) - sum_of(block.of(expected));
    bool is_flat = !std::ranges::equal(block.of(numbers), centre);
    for (std::int32_t i = block.first; i < block.first + block.size && is_flat; ++i) {
      const auto [up, down] = pull_on(numbers[i], seen[i], expected[i], excess);
      is_flat = std::abs(up - down) <= 1e-10 * up;
    }
    if (!is_flat) continue;
    std::ranges::copy(centre, block.of(numbers).begin());
    counts_hold = counts_hold && sum_of(block.of(seen)) == 0;
  }
  return counts_hold ? point_of(std::move(numbers), counts) : at(std::move(numbers));
}

Point Objective::point_of(Numbers numbers, const Counts& counts) const {
  Point point{std::move(numbers), parameters.tally(counts.cells, prior_), counts.log_likelihood};
  point.objective = counts.impossible.empty() ? counts.log_likelihood + parameters.log_prior(point.numbers, prior_)
                                              : -std::numeric_limits<double>::infinity();
  if (sum_of(counts.given) > 0) {
    const Numbers expected = parameters.tally(counts.given, 0);
    for (const Parameters::Block& block : parameters.blocks()) {
      const double all_expected = sum_of(block.of(expected));
      const double excess = sum_of(block.of(point.next)) - all_expected;
      for (std::int32_t i = block.first; i < block.first + block.size; ++i) {
        const Pull pull = pull_on(point.numbers[i], point.next[i], expected[i], excess);
        point.slope.push_back(pull.up - pull.down);
        point.scale.push_back(scale_of(pull));
      }
      if (all_expected > 0) std::ranges::copy(block.of(point.numbers), block.of(point.next).begin());
    }
  }
  point.next = parameters.normalised(std::move(point.next));
  return point;
}

}  // namespace qbn::learn
