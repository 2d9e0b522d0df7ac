// Arithmetic in which decimals come out as their author means: 3 * 0.1 is 0.3, and so is 100.3 - 100.
//
// Values stay doubles. A result that a short decimal explains is replaced by the double nearest to that
// decimal, and comparisons forgive the last few bits. Whole numbers are always left exact. `Real` is a
// double, or a runtime::Value when a sampler's code is being written, so that both compute the same.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace qbn::decimal {

/// Those that a double holds exactly.
constexpr auto powers_of_ten = [] {
  std::array<double, 23> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

// For doubles, what runtime/builder.h has for Values.
inline double select(bool condition, double yes, double no) { return condition ? yes : no; }
inline bool equal(double a, double b) { return a == b; }
inline double min(double a, double b) { return a < b ? a : b; }
inline double max(double a, double b) { return a > b ? a : b; }
inline double floor(double a) { return std::floor(a); }

struct Doubles {
  static double exponent(double x) { return std::ilogb(x); }
  static double power_of_ten(double k) { return powers_of_ten[static_cast<std::size_t>(k)]; }
};

/// `Tools` has the two functions of Doubles.
template <class Real, class Tools = Doubles>
struct Arithmetic {
  Tools tools;

  /// If both are decimals of at most 15 digits, down to the same place, their digits are added exactly.
  [[nodiscard]] Real add(Real a, Real b) const {
    const Real scale = scale_for(max(abs(a), abs(b)), 15);
    const Real x = round(a * scale);
    const Real y = round(b * scale);
    return select(equal(x / scale, a), select(equal(y / scale, b), (x + y) / scale, a + b), a + b);
  }
  [[nodiscard]] Real subtract(Real a, Real b) const { return add(a, 0.0 - b); }
  [[nodiscard]] Real multiply(Real a, Real b) const { return unless_whole(a, b, a * b, shortened(a * b)); }
  [[nodiscard]] Real divide(Real a, Real b) const { return unless_whole(a, b, a / b, shortened(a / b)); }
  [[nodiscard]] Real modulo(Real a, Real b) const { return subtract(a, multiply(b, floor(divide(a, b)))); }

  /// What to compare with `b` in the place of `a`. Thirds are no decimals, yet 1 - 1/3 is 2/3.
  static Real beside(Real a, Real b) { return unless_whole(a, b, a, if_near(a, b, 0x1p-50)); }

 private:
  static Real abs(Real x) { return max(x, 0.0 - x); }
  static Real round(Real x) { return floor(x + 0.5); }
  static Real if_near(Real x, Real other, double share) { return select(abs(x - other) < abs(x) * share, other, x); }
  static Real unless_whole(Real a, Real b, Real plain, Real mended) {
    return select(equal((a - floor(a)) + (b - floor(b)), 0.0), plain, mended);
  }

  /// The power of ten that brings so many of a number's digits before the point, or one fewer.
  [[nodiscard]] Real scale_for(Real magnitude, double digits) const {
    constexpr double log10_of_2 = 0.30103;
    const Real before_point = floor((tools.exponent(max(min(magnitude, 1e20), 1e-20)) + 1.0) * log10_of_2) + 1.0;
    return tools.power_of_ten(max(min(digits - before_point, powers_of_ten.size() - 1.0), 0.0));
  }

  /// With 13 digits, it is rare for a decimal to lie that near by chance.
  [[nodiscard]] Real shortened(Real x) const {
    const Real scale = scale_for(abs(x), 13);
    return if_near(x, round(x * scale) / scale, 0x1p-51);
  }
};

}  // namespace qbn::decimal
