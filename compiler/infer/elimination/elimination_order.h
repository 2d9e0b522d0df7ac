// Searches for the order of elimination that touches the fewest table cells.
#pragma once

#include <limits>

#include "compiler/infer/elimination/problem.h"

namespace qbn::elimination {

/// An order of more is out of reach, even if most of its cells are the zeros of functions.
constexpr double hopeless_cells = 1e15;

struct EliminationOrder {
  std::vector<Variable> variables;  ///< The free ones, by Role; incomplete if `cells` is infinite.
  double cells = 0;                 ///< Summed over the cliques.
  std::vector<Scope> large_cliques;
};

/// Tries greedy orders under several rules with random tie-breaks, for as long as that costs a
/// small share of what eliminating would, `uses` times over. It counts work and reads no clock, so
/// the same problem always gets the same order. An order of more than `bound` cells counts as infinite.
/// `stops_at_first` sees the first order, and may end the search there.
EliminationOrder find_order(const Problem& problem, std::span<const Role> roles, double uses,
                            double bound = std::numeric_limits<double>::infinity(),
                            const std::function<bool(const EliminationOrder&)>& stops_at_first = {});

}  // namespace qbn::elimination
