#include "compiler/infer/elimination/bounded_best.h"

#include <algorithm>
#include <cmath>

#include "compiler/infer/elimination/case_solver.h"
#include "compiler/ir/noisy.h"
#include "compiler/ir/probabilities.h"

namespace qbn::elimination {

std::vector<NodeId> wide_noisy_nodes(const Network& network) {
  std::vector<State> fixed(network.nodes.size(), unobserved);
  for (const Observation& observation : network.observations) {
    if (const auto fixes = fixed_state(*observation.condition)) fixed[fixes->first] = fixes->second;
  }
  std::vector<NodeId> wide;
  for (const NodeId id : network.all_nodes()) {
    const auto* noisy = std::get_if<NoisyMax>(&network.nodes[id].distribution);
    if (noisy == nullptr || is_deterministic(*noisy) || fixed[id] == noisy->state_of_level[0]) continue;
    constexpr double most_combinations = 0x1p24;
    if (combinations(network, network.nodes[id].parents) > most_combinations) wide.push_back(id);
  }
  return wide;
}

std::optional<Result> best_by_bounds(const Network& network, std::span<const NodeId> targets, std::uint64_t count,
                                     double memory, Kernels& kernels) {
  const std::vector<NodeId> wide = wide_noisy_nodes(network);
  const std::vector<NodeId> nodes = network.all_nodes();
  Task task(lower_to_factors(network, Reading::Probabilities, wide), Goal::Best, nodes, nodes);
  task.memory = memory;
  CaseSolver solver(task, kernels, Propagator(task.graph));
  const std::uint64_t most_tried = std::max<std::uint64_t>(10'000'000 / task.roles.size(), count);
  for (task.count = count;; task.count = std::min(8 * task.count, most_tried)) {
    Result bounds;
    bool is_wide = false;
    solver.rival = [&](Row, const Draws&, Estimate estimate, Result&) {
      return is_wide = estimate.is_final && estimate.seconds > 1;
    };
    solver.solve({}, {}, 1, bounds);
    if (is_wide) return std::nullopt;
    if (bounds.impossible()) return bounds;
    const auto assignment = [&](std::size_t i) {
      return std::span(bounds.assignments).subspan(i * nodes.size(), nodes.size());
    };
    std::vector<std::pair<double, std::size_t>> scored;
    for (std::size_t i = 0; i < bounds.log_probabilities.size(); ++i) {
      double& score = scored.emplace_back(bounds.log_probabilities[i], i).first;
      for (const NodeId node : wide)
        score +=
            log_probability(std::get<NoisyMax>(network.nodes[node].distribution), assignment(i)[node], assignment(i));
    }
    std::ranges::stable_sort(scored, std::greater{}, &std::pair<double, std::size_t>::first);
    const bool exhausted = scored.size() < task.count;
    scored.resize(std::min(scored.size(), count));
    if (exhausted || scored.back().first >= bounds.log_probabilities.back() - 1e-11) {
      Result best{scored[0].first};
      for (const auto& [score, i] : scored) {
        best.log_probabilities.push_back(score);
        for (const NodeId target : targets) best.assignments.push_back(assignment(i)[target]);
      }
      return best;
    }
    if (task.count == most_tried) return std::nullopt;
  }
}

}  // namespace qbn::elimination
