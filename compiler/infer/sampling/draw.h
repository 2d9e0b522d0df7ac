// Draws a state in every lane. No rounding ever makes a possible state impossible, or the reverse.
#pragma once

#include "compiler/infer/sampling/node_code.h"
#include "runtime/random.h"

namespace qbn::sampling {

/// Rows of probabilities as thresholds for random bits.
class DrawTable {
 public:
  DrawTable(Tables& tables, const void* owner, std::span<const double> probabilities, State states);

  /// 31 random bits serve unless some state is so rare that they would distort it.
  [[nodiscard]] bool is_fine() const { return fine_; }
  /// `random` is a uniform real below 1 or, unless the table is fine, 32 random bits.
  [[nodiscard]] Value draw(NodeCode& code, Value row, Value random) const;

 private:
  template <class T>
  void fill(std::span<const double> probabilities, std::span<T> table) const;
  [[nodiscard]] std::size_t cell(std::size_t row, std::size_t threshold) const;
  [[nodiscard]] std::size_t size() const;

  std::size_t states_;
  std::size_t rows_;
  bool fine_;
  bool searches_;  ///< By bisection in a row, and not by comparing with each threshold's column.
  std::size_t offset_ = 0;
};

Value draw_from(std::span<const Value> probabilities, runtime::RandomLanes& random);

}  // namespace qbn::sampling
