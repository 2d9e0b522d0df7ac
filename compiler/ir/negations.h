// A large model negates the same few tests over and over, as in the clauses `a || !b`. This makes each negation once.
#pragma once

#include <tsl/robin_map.h>

#include "compiler/ir/expr.h"

namespace qbn {

class Negations {
 public:
  /// The same as `make_not`.
  ExprPtr of(const ExprPtr& condition) {
    if (condition->operation != Operation::Lookup || condition->values->size() > most_states)
      return make_not(condition);
    std::uint64_t key = std::uint64_t{condition->node} << most_states;
    for (std::size_t state = 0; state < condition->values->size(); ++state)
      key |= std::uint64_t{(*condition->values)[state] != 0} << state;
    ExprPtr& known = known_[key];
    if (!known) known = make_not(condition);
    return known;
  }

 private:
  /// A key has the node in its high half, and in its low half a bit for each state in which the test holds.
  static constexpr std::size_t most_states = 32;

  /// The table goes by the low bits, so this multiplies every bit into the high half and brings that down.
  struct Hash {
    std::size_t operator()(std::uint64_t key) const { return (key * 0x9E3779B97F4A7C15) >> most_states; }
  };

  tsl::robin_map<std::uint64_t, ExprPtr, Hash> known_;
};

}  // namespace qbn
