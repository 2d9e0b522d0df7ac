// Tables of logarithms, for the methods that reshape their tables as they go and so cannot follow a plan.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "compiler/infer/elimination/problem.h"

namespace qbn::bounds {

using elimination::Scope;
using Sizes = std::span<const State>;

/// A number for each state of a variable.
struct Logs : boost::container::small_vector<double, 4> {
  using small_vector::small_vector;
  operator std::span<const double>() const { return {data(), size()}; }
};

constexpr double impossible = -std::numeric_limits<double>::infinity();

struct LogTable {
  Scope scope;  ///< Rising, with the last variable fastest.
  std::vector<double> logs;
};

/// As a real, because it can be astronomic.
double cells_of(const Scope& scope, Sizes sizes);
Scope joined(const Scope& a, const Scope& b);
/// That of the scope's variable at `position`.
std::size_t stride_at(const Scope& scope, std::size_t position, Sizes sizes);
/// The cell for a state of every variable.
std::size_t cell_at(const Scope& scope, std::span<const State> states, Sizes sizes);

/// `a - b`, where nothing can be taken from the impossible.
inline double without(double a, double b) { return a == impossible ? a : a - b; }
/// `weight * log(sum(exp(x / weight)))`: a sum for weight 1, and a maximum for 0.
double power_sum(std::span<const double> logs, double weight);

/// Adds a table over some of the variables of `whole` to it.
void add(LogTable& whole, const LogTable& part, Sizes sizes);

/// Takes the first variable out by a power sum.
void eliminate_first(const LogTable& table, double weight, Sizes sizes, LogTable& out);
/// Fills `part` with the largest, or the sum, of the cells of `whole` that agree with each of its own.
void project(const Scope& scope, std::span<const double> whole, bool sums, Sizes sizes, LogTable& part);

// These are the inner loops of cost shifting, where most tables are tiny.

/// With several running maxima, so that none waits for the one before.
inline double largest(const double* logs, std::size_t count) {
  std::array<double, 2> tops{logs[0], logs[count - 1]};
  for (std::size_t i = 1; i + 1 < count; i += 2) tops = {std::max(tops[0], logs[i]), std::max(tops[1], logs[i + 1])};
  return std::max(tops[0], tops[1]);
}

/// Adds a number for each state of the variable that has this stride.
inline void add_along(std::span<double> table, std::size_t stride, std::span<const double> logs) {
  double* cell = table.data();
  const double* const end = cell + table.size();
  if (logs.size() == 2 && stride == 1) {
    for (const std::array both{logs[0], logs[1]}; cell != end; cell += 2) cell[0] += both[0], cell[1] += both[1];
  } else if (stride == 1) {
    for (; cell != end; cell += logs.size()) std::transform(cell, cell + logs.size(), logs.data(), cell, std::plus{});
  } else {
    while (cell != end) {
      for (const double value : logs) {
        for (const double* const stop = cell + stride; cell != stop; ++cell) *cell += value;
      }
    }
  }
}

/// The largest cell for each state of the variable that has this stride.
inline void maxima_along(std::span<const double> table, std::size_t stride, std::span<double> out) {
  const double* cell = table.data();
  const double* const end = cell + table.size();
  if (out.size() == 2) {
    std::array tops{impossible, impossible};
    for (; cell != end; cell += 2 * stride) {
      for (std::size_t i = 0; i < stride; ++i) tops = {std::max(tops[0], cell[i]), std::max(tops[1], cell[stride + i])};
    }
    std::tie(out[0], out[1]) = std::pair(tops[0], tops[1]);
    return;
  }
  for (double& top : out) top = largest(std::exchange(cell, cell + stride), stride);
  while (cell != end && stride == 1) {
    for (double& top : out) top = std::max(top, *cell++);
  }
  while (cell != end) {
    for (double& top : out) top = std::max(top, largest(std::exchange(cell, cell + stride), stride));
  }
}

}  // namespace qbn::bounds
