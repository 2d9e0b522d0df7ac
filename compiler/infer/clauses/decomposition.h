// A tree decomposition of the graph that joins the variables of each clause. Deciding its bags from the middle outwards
// splits the formula soonest (Korhonen and Järvisalo, 2021).
#pragma once

#include "compiler/infer/clauses/formula.h"

namespace qbn::clauses {

struct Decomposition {
  std::vector<std::uint32_t> depths;  ///< By variable: that of the first bag that has it.
  std::size_t width = 0;
  double cost = 0;  ///< The logarithm of the assignments of all bags.
};

/// By a greedy order, which need not be narrow enough to eliminate by. The trial picks the rule and breaks its ties.
Decomposition decompose(const Formula& formula, std::uint64_t trial, double& work);

}  // namespace qbn::clauses
