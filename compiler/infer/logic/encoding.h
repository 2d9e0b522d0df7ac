// A FactorGraph's zeros and logic in terms of bits. Every bit that is added is either a state of a
// variable or a function of other bits, so the solutions correspond one to one.
#pragma once

#include <optional>

#include "compiler/ir/factor_graph.h"

namespace qbn {

/// A positive number; its negative stands for its negation.
using Bit = int;

class BitSink {
 public:
  BitSink() = default;
  BitSink(const BitSink&) = delete;
  BitSink& operator=(const BitSink&) = delete;
  virtual ~BitSink() = default;

  virtual Bit always() = 0;
  /// Stands for a state other than the first. At most one of a variable's is then required.
  virtual Bit free_bit(Variable variable, State state) = 0;
  virtual Bit any_of(std::span<const Bit> bits) = 0;
  virtual Bit at_most_one(std::span<const Bit> bits) = 0;

  /// What is to blame for a clause: where it comes from and, for a table, which row.
  struct Rule {
    Origin origin;
    std::int32_t row = -1;
    friend auto operator<=>(const Rule&, const Rule&) = default;
  };
  /// Some bit must hold. There is no Rule where that only defines a variable's bits or a helper.
  virtual void require(std::span<const Bit> clause, std::optional<Rule> rule) = 0;
  virtual void require_at_most_one(std::span<const Bit> bits, std::optional<Rule> rule) {
    require({{at_most_one(bits)}}, rule);
  }
};

/// Spells gates out as clauses (Tseitin).
class ClauseSink : public BitSink {
 public:
  Bit count = 0;

  Bit always() override;
  Bit free_bit(Variable /*variable*/, State /*state*/) override { return ++count; }
  Bit any_of(std::span<const Bit> bits) override;
  Bit at_most_one(std::span<const Bit> bits) override;
  void require_at_most_one(std::span<const Bit> bits, std::optional<Rule> rule) override;

 private:
  Bit always_ = 0;
};

/// By variable and state; empty for a variable that nothing mentions.
using StateBits = std::vector<std::vector<Bit>>;

/// With `separates_rules`, even an OR's own bit is free and tied to its inputs by clauses.
StateBits encode(const FactorGraph& graph, BitSink& sink, bool separates_rules);

}  // namespace qbn
