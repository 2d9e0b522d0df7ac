#include "compiler/infer/task.h"

#include <algorithm>

#include "compiler/support/limits.h"

namespace qbn {

Task::Task(FactorGraph lowered, Goal goal, std::vector<NodeId> nodes, std::vector<NodeId> chosen)
    : graph(std::move(lowered)),
      goal(goal),
      targets(std::move(nodes)),
      maximised(std::move(chosen)),
      roles(graph.sizes.size(), Role::Summed) {
  if (goal == Goal::Joint) {
    double cells = 1;
    for (const NodeId target : targets) {
      roles[target] = Role::Kept;
      cells *= graph.sizes[target];
    }
    if (cells > limits::list_length)
      exceed({}, limits::list_length, "combinations in a joint distribution; name fewer nodes");
  }
  for (const NodeId node : maximised) roles[node] = Role::Maximised;
  // A helper with one possible state for each choice of the maximised nodes may be maximised along
  // with them, which leaves the order of elimination free. Any other must be summed out first.
  for (const Factor& factor : graph.factors) {
    if (factor.function.empty() || static_cast<std::size_t>(factor.scope.back()) < graph.declared) continue;
    const auto inputs = std::span(factor.scope).first(factor.scope.size() - 1);
    if (goal == Goal::Best &&
        std::ranges::all_of(inputs, [&](Variable input) { return roles[input] == Role::Maximised; })) {
      roles[factor.scope.back()] = Role::Maximised;
    }
  }
}

std::string_view Task::way_out() const {
  switch (goal) {
    case Goal::Evidence:
    case Goal::Marginals:
    case Goal::Samples:
    case Goal::Joint:
    case Goal::Best:
      return "--time SECONDS gives an estimate with bounds";
    case Goal::Counts:
      return "data that gives more of the nodes makes it smaller";
  }
  return {};
}

bool Task::eliminates_freely() const { return goal != Goal::Best || std::ranges::count(roles, Role::Summed) == 0; }

std::size_t Task::value_count() const {
  std::size_t values = goal == Goal::Joint ? 1 : 0;
  for (const NodeId target : targets) {
    if (goal == Goal::Joint) values *= graph.sizes[target];
    if (goal == Goal::Marginals) values += graph.sizes[target];
  }
  return values;
}

}  // namespace qbn
