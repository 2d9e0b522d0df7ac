// Exact linear algebra on the integers modulo the prime 2^61 - 1. A polynomial that is not zero is all
// but never zero at a random point there (Schwartz and Zippel), so the rank of a Jacobian can be found
// with no threshold to choose, however rare a cause or faint a link.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace qbn::learn {

using Residue = std::uint64_t;

/// A double is a whole number times a power of 2, so it has an exact residue. It must not be negative.
Residue residue_of(double number);
Residue random_residue(std::uint64_t key, std::uint64_t index);

/// A straight-line program of sums and products, with derivatives in reverse mode.
class Polynomial {
 public:
  using Term = std::uint32_t;
  static constexpr Term zero = 0;
  static constexpr Term one = 1;

  /// A constant or a variable.
  Term input(Residue value);
  Term plus(Term a, Term b) { return a == zero ? b : b == zero ? a : add(Operation::Plus, a, b); }
  Term minus(Term a, Term b) { return b == zero ? a : add(Operation::Minus, a, b); }
  Term times(Term a, Term b) {
    return a == zero || b == zero ? zero : a == one ? b : b == one ? a : add(Operation::Times, a, b);
  }

  void set(Term input, Residue value) { values_[input] = value; }
  /// The derivatives of `result` by `inputs`.
  std::vector<Residue> gradient(Term result, std::span<const Term> inputs);

 private:
  enum class Operation : std::uint8_t { Input, Plus, Minus, Times };
  struct Step {
    Operation operation = Operation::Input;
    Term a = zero;
    Term b = zero;
  };

  Term add(Operation operation, Term a, Term b);

  std::vector<Step> steps_ = std::vector<Step>(2);
  std::vector<Residue> values_{0, 1};
};

/// The span of some vectors, in reduced row echelon form.
class RowSpace {
 public:
  /// Returns whether it was outside.
  bool add(std::vector<Residue> row);
  [[nodiscard]] std::size_t rank() const { return rows_.size(); }
  /// Whether a vector that is 1 in this column, and 0 elsewhere, is inside.
  [[nodiscard]] bool has_axis(std::size_t column) const;

 private:
  std::vector<std::vector<Residue>> rows_;
  std::vector<std::size_t> pivots_;
};

}  // namespace qbn::learn
