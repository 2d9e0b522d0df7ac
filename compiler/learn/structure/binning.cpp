#include "compiler/learn/structure/binning.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler/support/text.h"

namespace qbn::learn {
namespace {

/// The number with the fewest digits that is above `low` and not above `high`.
double roundest(double low, double high) {
  if (low < 0 && high >= 0) return 0;
  for (int digits = 0; digits < std::numeric_limits<double>::digits10; ++digits) {
    const double number = parse_number(fmt::format("{:.{}e}", low / 2 + high / 2, digits)).value_or(low);
    if (number > low && number <= high) return number;
  }
  return high;
}

}  // namespace

std::vector<double> round_quantiles(std::vector<Mass> masses, int bins) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  std::ranges::sort(masses, {}, &Mass::number);
  double total = 0;
  for (Mass& mass : masses) mass.weight = total += mass.weight;
  const auto reaching = [&](double weight) { return std::ranges::lower_bound(masses, weight, {}, &Mass::weight); };
  std::vector edges{-infinity};
  // What is left is shared out anew after each cut, so that one very common number does not use up the bins.
  for (double done = 0; bins > 1 && done < total; --bins) {
    const double share = (total - done) / bins;
    auto low = reaching(done + 0.75 * share);
    // The greatest number may be that common one, and the cut is then before it.
    while (low->number == masses.back().number && low != masses.begin()) --low;
    if (low->number == masses.back().number || low->number < edges.back()) break;
    const auto next = std::ranges::upper_bound(masses, low->number, {}, &Mass::number);
    edges.push_back(roundest(low->number, std::max(next, reaching(done + 1.25 * share))->number));
    done = std::ranges::lower_bound(masses, edges.back(), {}, &Mass::number)[-1].weight;
  }
  edges.push_back(infinity);
  return edges;
}

}  // namespace qbn::learn
