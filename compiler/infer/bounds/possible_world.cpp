#include "compiler/infer/bounds/possible_world.h"

#include "compiler/infer/logic/sat_solver.h"

namespace qbn::bounds {

PossibleWorld find_possible_world(const LogNetwork& network, double seconds) {
  FactorGraph graph{network.sizes, network.sizes.size()};
  const auto add_zeros = [&](const Scope& scope, std::span<const double> logs) {
    if (std::ranges::count(logs, impossible) == 0) return;
    Factor& factor = graph.factors.emplace_back(Factor{{scope.begin(), scope.end()}});
    for (const double value : logs) factor.weights.push_back(value == impossible ? 0 : 1);
  };
  for (Variable v = 0; v < network.size(); ++v) add_zeros({v}, network.unary[v]);
  for (const LogTable& table : network.tables) add_zeros(table.scope, table.logs);
  SatSolver solver(graph);
  constexpr double a_dead_end = 20e-6;
  const std::optional<bool> is_possible =
      solver.is_possible(static_cast<int>(std::min(seconds / a_dead_end, 1e9)) + 100);
  return {is_possible == false, is_possible == true ? solver.solution() : std::nullopt};
}

}  // namespace qbn::bounds
