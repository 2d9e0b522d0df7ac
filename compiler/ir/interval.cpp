#include "compiler/ir/interval.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler/support/text.h"

namespace qbn {
namespace {

Intervals if_rising(Intervals intervals) {
  const auto is_empty = [](const Interval& each) {
    return !(each.low < each.high) && !(each.low == each.high && each.holds_low && each.holds_high);
  };
  const auto overlap = [](const Interval& a, const Interval& b) {
    return a.high > b.low || (a.high == b.low && a.holds_high && b.holds_low);
  };
  if (std::ranges::any_of(intervals, is_empty) || std::ranges::adjacent_find(intervals, overlap) != intervals.end())
    intervals.clear();
  return intervals;
}

}  // namespace

std::string Interval::name() const {
  return fmt::format("{}{},{}{}", holds_low ? '[' : '(', edge_text(low), edge_text(high), holds_high ? ']' : ')');
}

Intervals intervals_between(std::span<const double> edges) {
  Intervals intervals;
  for (std::size_t i = 1; i < edges.size(); ++i) {
    const bool follows_point = i > 1 && edges[i - 2] == edges[i - 1];
    intervals.push_back({edges[i - 1], edges[i], !follows_point, edges[i - 1] == edges[i] || i + 1 == edges.size()});
  }
  return if_rising(std::move(intervals));
}

std::vector<double> edges_of(const Intervals& intervals) {
  if (intervals.empty()) return {};
  std::vector edges{intervals[0].low};
  for (const Interval& interval : intervals) edges.push_back(interval.high);
  if (intervals_between(edges) != intervals) edges.clear();
  return edges;
}

std::vector<std::string> names_of(const Intervals& intervals) {
  std::vector<std::string> names(intervals.size());
  std::ranges::transform(intervals, names.begin(), &Interval::name);
  return names;
}

Intervals intervals_named(std::span<const std::string> names) {
  Intervals intervals;
  for (const std::string_view name : names) {
    if (name.find_first_of("[(]") != 0 || name.find_last_of("[)]") != name.size() - 1) return {};
    const std::size_t middle = name.find_first_of(",;");
    if (middle == std::string_view::npos) return {};
    const std::optional<double> low = parse_edge(name.substr(1, middle - 1));
    const std::optional<double> high = parse_edge(name.substr(middle + 1, name.size() - middle - 2));
    if (!low || !high) return {};
    intervals.push_back({*low, *high, name.front() == '[', name.back() == ']'});
  }
  return if_rising(std::move(intervals));
}

std::optional<double> parse_edge(std::string_view text) {
  text = trim(text);
  if (const std::optional<double> number = parse_number(text)) return number;
  const double sign = text.starts_with('-') ? -1 : 1;
  const std::string word = fold_case(text.substr(text.find_first_of("+-") == 0 ? 1 : 0));
  if (word != "inf" && word != "infinity") return std::nullopt;
  return sign * std::numeric_limits<double>::infinity();
}

std::string edge_text(double edge) { return std::isfinite(edge) ? number_text(edge) : edge > 0 ? "inf" : "-inf"; }

}  // namespace qbn
