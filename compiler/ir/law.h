// The named distributions of numbers.
#pragma once

#include <array>
#include <string_view>

#include "compiler/ir/interval.h"
#include "compiler/support/error.h"

namespace qbn {

struct Law {
  enum class Kind : std::uint8_t { Normal, Lognormal, Exponential, Gamma, Beta, Poisson };
  Kind kind = Kind::Normal;
  std::array<double, 2> parameters{};
};

/// Their names. The second is empty if there is only one.
std::array<std::string_view, 2> parameters_of(Law::Kind kind);

/// Gives each interval its share of the mass that lies within them all.
void share_mass(const Law& law, const Intervals& intervals, std::span<double> row, Location location);

}  // namespace qbn
