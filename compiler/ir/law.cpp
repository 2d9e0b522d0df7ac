#include "compiler/ir/law.h"

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace qbn {
namespace {

using enum Law::Kind;
namespace math = boost::math;
using Plain = math::policies::policy<math::policies::promote_double<false>,
                                     math::policies::overflow_error<math::policies::ignore_error>,
                                     math::policies::evaluation_error<math::policies::ignore_error>>;

/// Each side is worked out by itself, since 1 minus the other would lose a far tail.
struct Tails {
  double below;
  double above;
};

Tails normal_tails(double z) {
  return {std::erfc(-z / std::numbers::sqrt2) / 2, std::erfc(z / std::numbers::sqrt2) / 2};
}

Tails gamma_tails(double shape, double x) {
  if (std::isinf(x)) return {1, 0};
  return {math::gamma_p(shape, x, Plain{}), math::gamma_q(shape, x, Plain{})};
}

/// `inclusive` says whether x itself is below, which matters only for counts.
Tails tails_at(const Law& law, double x, bool inclusive) {
  const auto [a, b] = law.parameters;
  if (law.kind == Poisson) x = inclusive ? std::floor(x) + 1 : std::ceil(x);
  if (law.kind != Normal && x <= 0) return {0, 1};
  if (std::isinf(x) && x > 0) return {1, 0};
  switch (law.kind) {
    case Normal:
      return normal_tails((x - a) / b);
    case Lognormal:
      return normal_tails((std::log(x) - a) / b);
    case Exponential:
      return gamma_tails(1, a * x);
    case Gamma:
      return gamma_tails(a, b * x);
    case Beta:
      return {math::ibeta(a, b, std::min(x, 1.0), Plain{}), math::ibetac(a, b, std::min(x, 1.0), Plain{})};
    case Poisson:
      break;
  }
  const auto [not_fewer, fewer] = gamma_tails(x, a);
  return {fewer, not_fewer};
}

}  // namespace

std::array<std::string_view, 2> parameters_of(Law::Kind kind) {
  constexpr auto names = std::to_array<std::array<std::string_view, 2>>(
      {{"mean", "sd"}, {"mean", "sd"}, {"rate"}, {"shape", "rate"}, {"alpha", "beta"}, {"mean"}});
  return names.at(static_cast<std::size_t>(kind));
}

void share_mass(const Law& law, const Intervals& intervals, std::span<double> row, Location location) {
  const auto names = parameters_of(law.kind);
  for (std::size_t i = 0; i < names.size() && !names[i].empty(); ++i) {
    const bool may_be_negative = i == 0 && (law.kind == Normal || law.kind == Lognormal);
    if (!std::isfinite(law.parameters[i]) || (law.parameters[i] <= 0 && !may_be_negative))
      fail(location, "the {} cannot be {}", names[i], law.parameters[i]);
  }
  std::ranges::transform(intervals, row.begin(), [&](const Interval& interval) {
    const Tails low = tails_at(law, interval.low, !interval.holds_low);
    const Tails high = tails_at(law, interval.high, interval.holds_high);
    return std::max(low.below < low.above ? high.below - low.below : low.above - high.above, 0.0);
  });
  const double total = std::accumulate(row.begin(), row.end(), 0.0);
  if (!(total > 0)) {
    fail(location, "this distribution has next to no mass from {} to {}", edge_text(intervals.front().low),
         edge_text(intervals.back().high));
  }
  for (double& share : row) share /= total;
}

}  // namespace qbn
