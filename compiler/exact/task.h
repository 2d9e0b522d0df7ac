// A question for exact inference, in terms of a FactorGraph.
#pragma once

#include "compiler/graph/factor_graph.h"

namespace qbn::exact {

/// Counts are the posteriors of the cells that are being learnt.
enum class Goal : std::uint8_t { Evidence, Marginals, Joint, Best, Samples, Counts };

/// What elimination does with a variable, in the order in which that must happen.
enum class Role : std::uint8_t { Summed, Maximised, Kept };

struct Task {
  /// For Goal::Best, `maximised` are the nodes to maximise over; the others are summed out.
  Task(FactorGraph graph, Goal goal, std::vector<NodeId> targets, std::span<const NodeId> maximised = {});

  FactorGraph graph;
  Goal goal;
  std::vector<NodeId> targets;
  std::vector<Role> roles;  ///< By variable.
  std::uint64_t count = 1;  ///< Of best assignments, or of samples.
  std::uint64_t seed = 0;
  double memory = 0;  ///< Bytes that one plan may use.

  /// Widens some flagged variables to all that the evidence and they depend on. A conditional factor
  /// whose child is not among those sums to 1.
  template <class Flags>
  void add_ancestors(Flags& needed) const {
    for (auto factor = graph.factors.rbegin(); factor != graph.factors.rend(); ++factor) {
      if (factor->conditional && !needed[factor->scope.back()]) continue;
      for (const Variable variable : factor->scope) needed[variable] = true;
    }
  }

  /// The length of a case's marginals, or of its joint distribution.
  [[nodiscard]] std::size_t value_count() const;
};

}  // namespace qbn::exact
