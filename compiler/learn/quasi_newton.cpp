#include "compiler/learn/quasi_newton.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace qbn::learn {
namespace {

double dot(const Numbers& a, const Numbers& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

void add_multiple(Numbers& sum, double factor, const Numbers& other) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * other[i];
}

}  // namespace

std::optional<Point> QuasiNewton::step(const Objective& objective, const Point& here) {
  std::optional<Point> next = search(objective, here);
  if (next || steps_.empty()) return next;
  steps_.clear();
  return search(objective, here);
}

// The two-loop recursion.
Numbers QuasiNewton::direction_from(const Point& here) const {
  Numbers direction = here.slope;
  Numbers shares;
  for (const Step& step : steps_)
    add_multiple(direction, -shares.emplace_back(dot(step.move, direction) / step.curvature), step.fall);
  std::ranges::transform(direction, here.scale, direction.begin(), std::multiplies{});
  for (std::size_t i = steps_.size(); i-- > 0;)
    add_multiple(direction, shares[i] - dot(steps_[i].fall, direction) / steps_[i].curvature, steps_[i].move);
  return direction;
}

std::optional<Point> QuasiNewton::search(const Objective& objective, const Point& here) {
  constexpr double longest = 3;        // In the logarithm of any one number.
  constexpr double smallest = 1e-300;  // Of a number, since a zero could never grow again.
  constexpr double enough = 0.1;       // Of the gain that the gradient promises (Armijo's rule).
  constexpr std::size_t remembered = 12;
  Numbers move = direction_from(here);
  // Each is cut by itself, or one that is bound for 0 would hold back all the others.
  for (double& each : move) each = std::clamp(each, -longest, longest);
  const double rounding = 1e-15 * std::max(std::abs(here.objective), 1.0);
  for (double factor = 1;; factor = 0.5) {
    for (double& each : move) each *= factor;
    const double promised = dot(move, here.slope);
    if (!(promised > rounding)) return std::nullopt;
    Numbers numbers = here.numbers;
    for (std::size_t i = 0; i < numbers.size(); ++i)
      numbers[i] = numbers[i] > 0 ? std::max(numbers[i] * std::exp(move[i]), smallest) : 0;
    Point next = objective.at(objective.parameters.normalised(std::move(numbers)));
    if (next.slope.empty() || !(next.objective >= here.objective + enough * promised)) continue;
    Numbers fall = here.slope;
    add_multiple(fall, -1, next.slope);
    const double curvature = dot(move, fall);
    if (curvature > 1e-8 * promised) steps_.push_front({std::move(move), std::move(fall), curvature});
    if (steps_.size() > remembered) steps_.pop_back();
    return next;
  }
}

}  // namespace qbn::learn
