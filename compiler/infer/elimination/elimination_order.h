// Searches for the order of elimination that touches the fewest table cells.
#pragma once

#include <array>
#include <limits>

#include "compiler/infer/elimination/problem.h"

namespace qbn::elimination {

/// An order of more is out of reach, even if most of its cells are the zeros of functions.
constexpr double hopeless_cells = 1e15;

/// The most work to spend on finding an order: about a second.
constexpr double most_ordering = 1.5e8;

struct EliminationOrder {
  std::vector<Variable> variables;  ///< The free ones, by Role; incomplete if `cells` is infinite.
  double cells = 0;                 ///< Summed over the cliques.

  /// An input by its name, or the result of an earlier merge by its position, or no table.
  struct Operand {
    enum class Kind : std::uint8_t { None, Input, Merge } kind = Kind::None;
    std::uint32_t index = 0;
  };
  /// If there are any, they say which tables to multiply, in place of the buckets; see contraction_tree.h.
  std::vector<std::array<Operand, 2>> merges;
};

/// The free variables, breadth first from the rim of the network (Cuthill and McKee).
std::vector<Variable> sweep_order(const Problem& problem);

/// By the quickest rule, which takes the smallest table next. Past `hopeless_cells` it gives up.
EliminationOrder rough_order(const Problem& problem, std::span<const Role> roles);

/// One greedy order. The trial picks the rule and breaks its ties, and `work` grows by what it took.
EliminationOrder greedy_order(const Problem& problem, std::span<const Role> roles, std::uint64_t trial, double bound,
                              double& work);

/// Tries greedy orders under several rules with random tie-breaks, and a sweep, for as long as that costs a
/// small share of what eliminating would, `uses` times over. It counts work and reads no clock, so
/// the same problem always gets the same order. An order of more than `bound` cells counts as infinite.
/// `stops_at_first` sees the first order, and may end the search there.
EliminationOrder find_order(const Problem& problem, std::span<const Role> roles, double uses,
                            double bound = std::numeric_limits<double>::infinity(),
                            const std::function<bool(const EliminationOrder&)>& stops_at_first = {},
                            double most_work = most_ordering);

}  // namespace qbn::elimination
