// A lower bound on the value of every belief: the best of some alpha vectors, each the value by
// state of one plan. They are stored state by state, so that a sparse belief reads whole rows.
#pragma once

#include "compiler/codegen/engine.h"
#include "compiler/infer/decision/pomdp.h"

namespace qbn::decision {

class ValueFunction {
 public:
  ValueFunction(std::int32_t states, Engine engine);

  struct Best {
    std::size_t vector;
    double value;
  };
  /// The belief need not be normalised or merged. Threads may ask at once, each with its own Caller.
  [[nodiscard]] Best best(std::span<const std::int32_t> states, std::span<const double> weights,
                          runtime::Caller& caller) const;

  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] double at(std::size_t vector, std::int32_t state) const { return values_[state * capacity_ + vector]; }
  void add(std::span<const double> vector);
  void keep(const std::vector<bool>& wanted);
  /// So many products are expected, which helps `auto`.
  void foresee(double products) { code_.foresee(products * 0.4e-9); }

 private:
  void lay_out(std::size_t capacity, const std::vector<bool>& wanted);

  std::int32_t states_;
  Code code_;
  std::size_t count_ = 0;
  std::size_t capacity_ = 0;
  runtime::AlignedVector<double> values_;
};

}  // namespace qbn::decision
