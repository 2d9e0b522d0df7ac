#include "compiler/infer/elimination/cost.h"

#include <algorithm>
#include <cmath>

namespace qbn::elimination {

double planning_seconds(const FactorGraph& graph) {
  constexpr double a_factor = 2.5e-6;
  constexpr double a_cell = 1e-9;
  double seconds = 0;
  for (const Factor& factor : graph.factors)
    seconds += a_factor + a_cell * static_cast<double>(factor.weights.size() + factor.function.size());
  return seconds;
}

double seconds_of(const Task& task, const Problem& problem, const EliminationOrder& order) {
  // The order counts every cell of a wide function, but a schedule skips its zeros.
  if (order.cells < hopeless_cells &&
      std::ranges::any_of(problem.inputs, [](const Problem::Input& input) { return !input.function.empty(); }))
    return cell_alone * terms_of(problem, make_schedule(task, problem, order));
  // Tables that do not fit are taken apart by cutset conditioning, which plans again for each part.
  constexpr double conditioning = 10;
  return cell_alone * order.cells * (sizeof(double) * order.cells > task.memory ? conditioning : 1);
}

Sparsity sparsity_of(const Problem& problem) {
  double log_density = 0;
  for (const Problem::Input& input : problem.inputs) {
    if (!input.function.empty()) {
      log_density -= std::log(problem.sizes[input.scope.back()]);
      continue;
    }
    const std::span cells = std::span(problem.values).subspan(input.first, problem.cells(input.scope));
    log_density += std::log1p(-static_cast<double>(std::ranges::count(cells, 0.0)) / static_cast<double>(cells.size()));
  }
  double log_assignments = 0;
  for (const State size : problem.sizes) log_assignments += std::log(size);
  return {std::exp(log_density), std::exp(log_density + log_assignments)};
}

std::optional<EliminationOrder> order_unless_beaten(const Task& task, const Problem& problem, double uses,
                                                    const Race& race) {
  // Below the first, the search for an order is quick. Below the second, so is the whole job.
  constexpr double slow_to_order = 1e8;
  constexpr double slow_to_eliminate = 1e6;
  bool is_beaten = false;
  const auto run_race = [&](const EliminationOrder& order, bool is_final) {
    return is_beaten = race && order.cells >= (is_final ? slow_to_eliminate : slow_to_order) &&
                       race({seconds_of(task, problem, order), is_final, sparsity_of(problem)});
  };
  EliminationOrder order = find_order(problem, task.roles, uses, std::numeric_limits<double>::infinity(),
                                      [&](const EliminationOrder& first) { return run_race(first, false); });
  return is_beaten || run_race(order, true) ? std::nullopt : std::optional(std::move(order));
}

}  // namespace qbn::elimination
