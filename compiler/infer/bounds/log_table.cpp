#include "compiler/infer/bounds/log_table.h"

#include <algorithm>
#include <array>

namespace qbn::bounds {
namespace {

/// Calls `visit` with each cell of a table over `whole`, in order, and the cell that agrees with it in one over `part`.
template <class Visit>
void for_each_pair(const Scope& whole, const Scope& part, Sizes sizes, const Visit& visit) {
  // The innermost variables get a list of offsets, and the others are counted like digits.
  constexpr std::size_t most_listed = 64;
  std::array<std::uint32_t, most_listed> offsets;  // NOLINT(*-member-init): filled as far as it is read.
  offsets[0] = 0;
  std::size_t listed = 1;
  struct Digit {
    State size;
    std::size_t stride;
    State state;
  };
  boost::container::small_vector<Digit, 24> digits;
  auto own = part.rbegin();
  std::size_t next_stride = 1;
  for (auto variable = whole.rbegin(); variable != whole.rend(); ++variable) {
    const State size = sizes[*variable];
    const bool is_shared = own != part.rend() && *own == *variable;
    const std::size_t stride = is_shared ? (++own, std::exchange(next_stride, next_stride * size)) : 0;
    if (!digits.empty() || listed * size > most_listed) {
      digits.push_back({size, stride, 0});
      continue;
    }
    for (std::size_t i = listed; i < listed * size; ++i) offsets[i] = offsets[i - listed] + stride;
    listed *= size;
  }
  for (std::size_t cell = 0, start = 0;; cell += listed) {
    for (std::size_t i = 0; i < listed; ++i) visit(cell + i, start + offsets[i]);
    auto digit = digits.begin();
    for (; digit != digits.end() && ++digit->state == digit->size; ++digit)
      start -= digit->stride * (std::exchange(digit->state, 0) - 1);
    if (digit == digits.end()) return;
    start += digit->stride;
  }
}

// Beside a term of 1, anything less is lost in rounding.
constexpr double negligible = -40;

}  // namespace

double cells_of(const Scope& scope, Sizes sizes) {
  double cells = 1;
  for (const Variable variable : scope) cells *= sizes[variable];
  return cells;
}

Scope joined(const Scope& a, const Scope& b) {
  Scope both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

std::size_t stride_at(const Scope& scope, std::size_t position, Sizes sizes) {
  std::size_t stride = 1;
  while (++position < scope.size()) stride *= sizes[scope[position]];
  return stride;
}

std::size_t cell_at(const Scope& scope, std::span<const State> states, Sizes sizes) {
  std::size_t cell = 0;
  for (const Variable variable : scope) cell = cell * sizes[variable] + states[variable];
  return cell;
}

double power_sum(std::span<const double> logs, double weight) {
  const double top = largest(logs.data(), logs.size());
  if (weight == 0 || top == impossible) return top;
  double sum = 0;
  for (const double value : logs) sum += value - top > negligible * weight ? std::exp((value - top) / weight) : 0;
  return top + weight * std::log(sum);
}

void add(LogTable& whole, const LogTable& part, Sizes sizes) {
  double* to = whole.logs.data();
  const double* from = part.logs.data();
  for_each_pair(whole.scope, part.scope, sizes, [&](std::size_t cell, std::size_t own) { to[cell] += from[own]; });
}

void eliminate_first(const LogTable& table, double weight, Sizes sizes, LogTable& out) {
  const std::size_t states = sizes[table.scope[0]];
  const std::size_t cells = table.logs.size() / states;
  out.scope.assign(table.scope.begin() + 1, table.scope.end());
  out.logs.assign(table.logs.begin(), table.logs.begin() + static_cast<std::ptrdiff_t>(cells));
  for (std::size_t state = 1; state < states; ++state) {
    const double* slice = &table.logs[state * cells];
    for (std::size_t i = 0; i < cells; ++i) out.logs[i] = std::max(out.logs[i], slice[i]);
  }
  for (std::size_t i = 0; i < cells && weight > 0; ++i) {
    double sum = 0;
    for (std::size_t state = 0; state < states; ++state) {
      const double level = (table.logs[state * cells + i] - out.logs[i]) / weight;
      sum += level == 0 ? 1 : level > negligible ? std::exp(level) : 0;
    }
    if (sum > 1) out.logs[i] += weight * std::log(sum);
  }
}

void project(const Scope& scope, std::span<const double> whole, bool sums, Sizes sizes, LogTable& part) {
  part.logs.assign(static_cast<std::size_t>(cells_of(part.scope, sizes)), sums ? 0 : impossible);
  double* to = part.logs.data();
  if (sums)
    return for_each_pair(scope, part.scope, sizes, [&](std::size_t cell, std::size_t own) { to[own] += whole[cell]; });
  for_each_pair(scope, part.scope, sizes,
                [&](std::size_t cell, std::size_t own) { to[own] = std::max(to[own], whole[cell]); });
}

}  // namespace qbn::bounds
