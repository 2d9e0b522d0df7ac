// Splits a dynamic network into parts that never meet, so that forty independent chains cost forty
// small messages and not one over all their combinations.
#pragma once

#include <algorithm>
#include <array>

#include "compiler/infer/temporal/step_program.h"
#include "compiler/ir/factor_graph.h"

namespace qbn::temporal {

struct Part {
  std::vector<NodeId> nodes;  ///< In rising order.
  std::vector<NodeId> interface;
  std::vector<NodeId> targets;
  std::vector<std::size_t> columns;  ///< Positions among those of the Series.
  /// Its share of the first and of a later slice, numbered as if its nodes were the only ones.
  std::array<FactorGraph, 2> slices;

  [[nodiscard]] Variable variable_of(NodeId node) const {
    return static_cast<Variable>(std::ranges::lower_bound(nodes, node, std::less{}) - nodes.begin());
  }
};

/// The nodes that the next step depends on, in groups that stay independent if only `nodes` are observed or asked
/// about.
std::vector<std::vector<NodeId>> independent_groups(const Network& network, std::span<const NodeId> nodes);

std::vector<Part> split_into_parts(const Series& series);

}  // namespace qbn::temporal
