// A circuit as the data of a Program, which walks it for sixteen rows at once.
#pragma once

#include <bit>

#include "compiler/infer/circuit/circuit.h"
#include "compiler/infer/circuit/walk.h"

namespace qbn::circuit {

int lanes_for(const Circuit& circuit, bool many_rows);

/// For one thread.
class Evaluator {
 public:
  Evaluator(const Circuit& circuit, Semiring semiring, bool many_rows, Walks& walks);

  [[nodiscard]] int lanes() const { return lanes_; }

  /// Up to `lanes()` rows. With `backwards`, it also finds each gate's flow.
  void run(std::span<const Row> rows, bool backwards, double rows_left);

  /// `T` is std::int64_t for the first two semirings, and double for the others.
  template <class T>
  [[nodiscard]] T value(GateId gate, int lane) const {
    return std::bit_cast<T>(values_[static_cast<std::size_t>(gate) * lanes_ + lane]);
  }
  /// In a semiring of reals.
  [[nodiscard]] double flow(GateId gate, int lane) const {
    return std::bit_cast<double>(flows_[static_cast<std::size_t>(gate) * lanes_ + lane]);
  }
  /// The flows of each state of each node, as reals.
  void read_flows(std::span<const NodeId> nodes, int lane, std::vector<double>& out) const;

 private:
  [[nodiscard]] bool is_real() const { return semiring_ >= Semiring::Sum; }

  const Circuit& circuit_;
  Semiring semiring_;
  int lanes_;
  Code& code_;
  runtime::Caller caller_;
  runtime::AlignedVector<std::int64_t> values_;
  runtime::AlignedVector<std::int64_t> flows_;
};

}  // namespace qbn::circuit
