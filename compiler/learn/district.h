// The rank test for one district; see undetermined.h.
//
// The product of its factors is summed over all variables, with a random weight on each state of those
// that are seen. The gradient of that sum is a random combination of the rows of the Jacobian, so the
// first such gradient that adds nothing to the ones before shows that they span all the rows.
#pragma once

#include <optional>

#include "compiler/ir/factor_graph.h"
#include "compiler/learn/parameters.h"

namespace qbn::learn {

/// How a variable appears in the data.
enum class Visibility : std::uint8_t { Hidden, Rare, Seen };

struct District {
  std::vector<const Factor*> factors;
  std::vector<std::size_t> blocks;               ///< Of parameters, in order.
  double rare_labels = 0;                        ///< Of its Rare variables. Each can determine at most one more number.
  std::optional<std::array<Variable, 2>> apart;  ///< Two that are Seen, but never in one row.
};

/// An unused block is in the probability of no assignment, like the row for an impossible combination.
enum class Verdict : std::uint8_t { Determined, Unused, Undetermined };

/// The row whose first cell has this place among the counts.
const Parameters::Row& row_at(const Parameters& parameters, std::int32_t place);

/// A verdict for each of its blocks, or none if that would take more multiplications than `budget`,
/// from which it takes what it spends.
std::vector<Verdict> test_rank(const Parameters& parameters, const FactorGraph& graph, const District& district,
                               std::span<const Visibility> visibility, double& budget);

}  // namespace qbn::learn
