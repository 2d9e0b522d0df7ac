// The stretches of numbers that states may stand for.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace qbn {

struct Interval {
  double low = 0;
  double high = 0;
  bool holds_low = true;
  bool holds_high = false;

  [[nodiscard]] bool is_below(double x) const { return holds_high ? high < x : high <= x; }
  [[nodiscard]] bool is_above(double x) const { return holds_low ? low > x : low >= x; }
  /// Such as "[0,30)".
  [[nodiscard]] std::string name() const;
  friend bool operator==(const Interval&, const Interval&) = default;
};

/// They rise, and do not overlap.
using Intervals = std::vector<Interval>;

/// Each holds its lower edge, and the last both. Equal neighbours make a point. Empty if the edges do not rise.
Intervals intervals_between(std::span<const double> edges);
/// Empty unless `intervals_between` can make them.
std::vector<double> edges_of(const Intervals& intervals);
std::vector<std::string> names_of(const Intervals& intervals);
/// Empty unless each name spells one, as "[0,30)", pandas's "(0, 30]" and aGrUM's "[0;30[" do.
Intervals intervals_named(std::span<const std::string> names);

/// A number, or an infinite one as "inf" or "-infinity".
std::optional<double> parse_edge(std::string_view text);
std::string edge_text(double edge);

}  // namespace qbn
