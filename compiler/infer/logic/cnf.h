// A FactorGraph as clauses, with the same number of solutions and the same total weight.
#pragma once

#include "compiler/infer/logic/encoding.h"

namespace qbn {

struct Cnf {
  Bit bits = 0;
  std::vector<std::vector<Bit>> clauses;
  StateBits states;
  /// A bit that holds exactly where a cell of a factor applies.
  struct Weight {
    Bit bit;
    std::uint32_t factor;
    std::size_t cell;
  };
  std::vector<Weight> weights;
};

/// `separates_rules` is as for `encode`. Without `weighted`, only zeros count.
Cnf to_cnf(const FactorGraph& graph, bool weighted, bool separates_rules = false);

}  // namespace qbn
