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
  if (order.cells < hopeless_cells && problem.has_wide_function())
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
                                                    const Race& race,
                                                    const std::function<double(EliminationOrder&)>& refine) {
  // Below the first, the search for an order is quick. Below the second, so is the whole job.
  constexpr double slow_to_order = 1e8;
  constexpr double slow_to_eliminate = 1e6;
  // Branch and bound often ends before even one careful order would. A rough one says whether it is worth a try.
  if (task.goal == Goal::Best && race) {
    const EliminationOrder rough = rough_order(problem, task.roles);
    constexpr double plans = 30;
    const double seconds = std::min(seconds_of(task, problem, rough), plans * planning_seconds(task.graph));
    if (rough.cells >= slow_to_eliminate && race({seconds, false, {}})) return std::nullopt;
  }
  bool is_beaten = false;
  const auto race_first = [&](const EliminationOrder& first) {
    return is_beaten = race && first.cells >= slow_to_order &&
                       race({seconds_of(task, problem, first), false, sparsity_of(problem)});
  };
  constexpr double before_refining = 5e6;
  const bool refines = refine && task.eliminates_freely() && !problem.has_wide_function();
  EliminationOrder order = find_order(problem, task.roles, uses, std::numeric_limits<double>::infinity(), race_first,
                                      refines ? before_refining : most_ordering);
  if (is_beaten) return std::nullopt;
  if (order.cells < slow_to_eliminate) return order;
  const double seconds = refine ? refine(order) : seconds_of(task, problem, order);
  return race && race({seconds, true, sparsity_of(problem)}) ? std::nullopt : std::optional(std::move(order));
}

}  // namespace qbn::elimination
