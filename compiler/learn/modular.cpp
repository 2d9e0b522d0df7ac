#include "compiler/learn/modular.h"

#include <algorithm>
#include <cmath>

#include "runtime/random.h"

namespace qbn::learn {
namespace {

constexpr int bits = 61;
constexpr Residue prime = (Residue{1} << unsigned{bits}) - 1;

Residue sum(Residue a, Residue b) { return a + b >= prime ? a + b - prime : a + b; }
Residue difference(Residue a, Residue b) { return a >= b ? a - b : a + prime - b; }

// 2^61 leaves 1, so the high bits are added to the low ones.
Residue product(Residue a, Residue b) {
  const __uint128_t wide = static_cast<__uint128_t>(a) * b;
  return sum(static_cast<Residue>(wide) & prime, static_cast<Residue>(wide >> unsigned{bits}));
}

// By Fermat's little theorem.
Residue inverse(Residue a) {
  Residue result = 1;
  for (Residue exponent = prime - 2; exponent > 0; exponent /= 2, a = product(a, a))
    result = exponent % 2 == 1 ? product(result, a) : result;
  return result;
}

/// Makes `row` zero in the column where `other` has its leading 1.
void clear_column(std::vector<Residue>& row, const std::vector<Residue>& other, std::size_t column) {
  const Residue factor = row[column];
  for (std::size_t i = column; i < row.size() && factor != 0; ++i)
    row[i] = difference(row[i], product(factor, other[i]));
}

}  // namespace

Residue residue_of(double number) {
  constexpr int digits = 53;
  int exponent = 0;
  const auto whole = static_cast<Residue>(std::ldexp(std::frexp(number, &exponent), digits));
  return product(whole, Residue{1} << static_cast<unsigned>(((exponent - digits) % bits + bits) % bits));
}

Residue random_residue(std::uint64_t key, std::uint64_t index) { return runtime::derive_key(key, index) % prime; }

Polynomial::Term Polynomial::input(Residue value) {
  const Term term = add(Operation::Input, zero, zero);
  values_[term] = value;
  return term;
}

Polynomial::Term Polynomial::add(Operation operation, Term a, Term b) {
  steps_.push_back({operation, a, b});
  values_.push_back(0);
  return static_cast<Term>(steps_.size() - 1);
}

std::vector<Residue> Polynomial::gradient(Term result, std::span<const Term> inputs) {
  for (Term term = 0; term <= result; ++term) {
    const auto [operation, a, b] = steps_[term];
    if (operation == Operation::Plus) values_[term] = sum(values_[a], values_[b]);
    if (operation == Operation::Minus) values_[term] = difference(values_[a], values_[b]);
    if (operation == Operation::Times) values_[term] = product(values_[a], values_[b]);
  }
  std::vector<Residue> slopes(steps_.size());
  slopes[result] = 1;
  for (Term term = result; term > one; --term) {
    const auto [operation, a, b] = steps_[term];
    const Residue slope = slopes[term];
    if (operation == Operation::Input || slope == 0) continue;
    const bool multiplies = operation == Operation::Times;
    slopes[a] = sum(slopes[a], multiplies ? product(slope, values_[b]) : slope);
    slopes[b] = operation == Operation::Minus ? difference(slopes[b], slope)
                                              : sum(slopes[b], multiplies ? product(slope, values_[a]) : slope);
  }
  std::vector<Residue> wanted;
  wanted.reserve(inputs.size());
  for (const Term input : inputs) wanted.push_back(slopes[input]);
  return wanted;
}

bool RowSpace::add(std::vector<Residue> row) {
  for (std::size_t i = 0; i < rows_.size(); ++i) clear_column(row, rows_[i], pivots_[i]);
  const auto first = std::ranges::find_if(row, [](Residue each) { return each != 0; });
  if (first == row.end()) return false;
  pivots_.push_back(first - row.begin());
  const Residue scale = inverse(*first);
  for (Residue& each : row) each = product(each, scale);
  for (std::vector<Residue>& other : rows_) clear_column(other, row, pivots_.back());
  rows_.push_back(std::move(row));
  return true;
}

bool RowSpace::has_axis(std::size_t column) const {
  const auto pivot = std::ranges::find(pivots_, column);
  if (pivot == pivots_.end()) return false;
  const std::vector<Residue>& row = rows_[pivot - pivots_.begin()];
  return std::ranges::count(row, Residue{0}) + 1 == std::ssize(row);
}

}  // namespace qbn::learn
