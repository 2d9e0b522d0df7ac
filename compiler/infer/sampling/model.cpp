#include "compiler/infer/sampling/model.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace qbn::sampling {

bool Model::has_evidence() const {
  return std::ranges::any_of(fixed, [](State state) { return state != unobserved; });
}

Model make_model(Network network, bool split) {
  Model model{.fixed = std::vector<State>(network.nodes.size(), unobserved)};
  const auto boolean = std::make_shared<const Domain>(std::vector<std::string>{"false", "true"});
  const auto truth_values = std::make_shared<const std::vector<double>>(std::vector{0.0, 1.0});
  const auto add_child = [&](Location location, std::vector<NodeId> parents, Distribution distribution) {
    network.order.emplace_back(network.nodes.size());
    network.nodes.push_back({"evidence", location, boolean, std::move(parents), std::move(distribution)});
    model.fixed.push_back(1);
  };
  for (const Observation& observation : std::exchange(network.observations, {})) {
    for (const ExprPtr& part : split ? conjuncts_of(observation.condition) : std::vector{observation.condition}) {
      const auto fixes = fixed_state(*part);
      if (fixes && (!model.is_fixed(fixes->first) || model.fixed[fixes->first] == fixes->second)) {
        model.fixed[fixes->first] = fixes->second;
      } else {
        add_child(observation.location, nodes_of(*part), Function{part, truth_values});
      }
    }
  }
  for (const Potential& potential : std::exchange(network.potentials, {})) {
    const double largest = std::max(std::ranges::max(potential.weights), std::numeric_limits<double>::min());
    model.log_scale += std::log(largest);
    Table table{.rows = std::vector(potential.weights.size(), potential.location)};
    for (const double weight : potential.weights) {
      table.probabilities.insert(table.probabilities.end(), {1 - weight / largest, weight / largest});
    }
    add_child(potential.location, potential.scope, std::move(table));
  }
  model.network = std::move(network);
  return model;
}

}  // namespace qbn::sampling
