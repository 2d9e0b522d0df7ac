#include "compiler/support/decimals.h"

#include <fmt/core.h>

#include <cmath>

namespace qbn {

std::string decimal_text(double value, int places) {
  if (value == std::floor(value)) return fmt::format("{:.0f}", value + 0.0);
  const std::string text = fmt::format("{:.{}f}", value, places);
  return text.find_first_not_of("-0.") == std::string::npos ? fmt::format("{:.1e}", value) : text;
}

std::string probability_text(double p, int places) {
  const std::string text = decimal_text(p, places);
  return p > 0.5 && text.starts_with("1.") ? ">0." + std::string(places, '9') : text;
}

}  // namespace qbn
