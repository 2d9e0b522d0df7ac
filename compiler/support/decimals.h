// Numbers rounded for people to read, but never so that the rare looks impossible or the likely certain.
#pragma once

#include <string>

namespace qbn {

/// A whole number has no places, and one below 0.01 has four significant digits.
std::string decimal_text(double value, int places = 4);

/// A standard error, which has no such digits to keep.
std::string error_text(double error, int places = 4);

/// Only certainty shows as 0 or 1.
std::string probability_text(double p, int places = 4);

}  // namespace qbn
