// Splits the undecided variables into parts that no open constraint joins, and names each part by
// a hash of all that its solutions depend on.
#pragma once

#include <optional>

#include "compiler/infer/circuit/circuit.h"
#include "compiler/infer/logic/propagator.h"

namespace qbn::circuit {

/// With 128 bits, two different parts are far less likely to share one than the machine is to fail.
struct Signature {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  friend bool operator==(const Signature&, const Signature&) = default;
};

struct Component {
  /// Ranges in the Splitter's stacks.
  std::uint32_t first_variable = 0;
  std::uint32_t end_variable = 0;
  std::uint32_t first_factor = 0;
  std::uint32_t end_factor = 0;
  Signature signature;
};

class Splitter {
 public:
  /// With `weighted`, a factor joins its variables until they are all fixed.
  Splitter(const FactorGraph& graph, const Propagator& state, bool weighted);

  /// Everything, before any decision.
  [[nodiscard]] Component whole() const { return whole_; }
  /// Pushes what has become of `parent`.
  void split(Component parent);

  std::vector<Component> components;
  std::vector<Variable> variables;
  std::vector<std::uint32_t> factors;  ///< The weighted ones.
  std::uint64_t work = 0;

 private:
  void reach(Variable variable);
  void visit(Variable variable, Signature& signature);
  /// A fixed variable still matters to the table that has it.
  void reach_or_note(Variable variable, std::uint64_t& context);

  const FactorGraph& graph_;
  const Propagator& state_;
  std::vector<std::vector<std::uint32_t>> factors_of_;
  std::vector<std::uint64_t> variable_seen_;
  std::vector<std::uint64_t> constraint_seen_;
  std::vector<std::uint64_t> factor_seen_;
  std::uint64_t round_ = 0;
  Component whole_;
};

class ComponentCache {
 public:
  [[nodiscard]] std::optional<GateId> find(Signature signature) const;
  /// When it is very large, it starts afresh.
  void add(Signature signature, GateId gate);
  void forget(Signature signature);

 private:
  static constexpr GateId empty = -1;
  static constexpr GateId forgotten = -2;
  struct Entry {
    Signature signature;
    GateId gate = empty;
  };
  [[nodiscard]] std::size_t place(Signature signature) const;

  std::vector<Entry> entries_ = std::vector<Entry>(256);
  std::size_t count_ = 0;
};

}  // namespace qbn::circuit
