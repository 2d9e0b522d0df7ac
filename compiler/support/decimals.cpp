#include "compiler/support/decimals.h"

#include <fmt/core.h>

#include <cmath>

namespace qbn {

std::string decimal_text(double value, int places) {
  if (value == std::floor(value)) return fmt::format("{:.0f}", value + 0.0);
  constexpr double small = 0.01;
  return std::abs(value) < small ? fmt::format("{:#.4g}", value) : fmt::format("{:.{}f}", value, places);
}

std::string error_text(double error, int places) {
  const std::string text = fmt::format("{:.{}f}", error, places);
  return error == 0 ? "0" : text.find_first_not_of("0.") == std::string::npos ? fmt::format("{:.1e}", error) : text;
}

std::string probability_text(double p, int places) {
  const std::string text = decimal_text(p, places);
  return p > 0.5 && text.starts_with("1.") ? ">0." + std::string(places, '9') : text;
}

}  // namespace qbn
