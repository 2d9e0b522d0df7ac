// Numbers rounded for people to read, but never so that the rare looks impossible or the likely certain.
#pragma once

#include <string>

namespace qbn {

/// A whole number has no places, and one that would round to 0 has an exponent.
std::string decimal_text(double value, int places = 4);

/// Only certainty shows as 0 or 1.
std::string probability_text(double p, int places = 4);

}  // namespace qbn
