// The one threshold for underflow. Whatever multiplies probabilities goes over to logarithms below it.
#pragma once

namespace qbn {

/// A product of probabilities that is at least this has lost no digits. The room left above the least
/// double, 2^-1022, is for sums and rescalings of such products.
constexpr double least_safe_product = 0x1p-900;
/// Two numbers that are at least this have a safe product.
constexpr double least_safe_factor = 0x1p-450;

}  // namespace qbn
