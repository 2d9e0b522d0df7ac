#include "compiler/ir/probabilities.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "compiler/support/limits.h"
#include "compiler/support/overloaded.h"

namespace qbn {

void normalise_row(std::span<double> row, Location location) {
  double sum = 0;
  for (const double p : row) {
    if (!(p >= 0)) fail(location, "a probability cannot be {}", p);
    sum += p;
  }
  constexpr double tolerance = 1e-4 + 1e-12;  // 0.9999 is within it, however it rounds.
  if (std::abs(sum - 1) > tolerance) fail(location, "the probabilities add up to {:.8g}, not 1", sum);
  if (sum == 1) return;
  for (double& p : row) p /= sum;
}

StateOfValue::StateOfValue(const std::vector<double>& state_values) {
  for (const double value : state_values) sorted_.emplace_back(value, static_cast<State>(sorted_.size()));
  std::ranges::sort(sorted_);
}

State StateOfValue::operator()(double value) const {
  const auto found = std::ranges::lower_bound(sorted_, value, {}, &std::pair<double, State>::first);
  return found != sorted_.end() && found->first == value ? found->second : unobserved;
}

std::size_t find_row(const Network& network, std::span<const NodeId> parents,
                     const std::vector<std::vector<std::int32_t>>& layers, Assignment assignment) {
  std::size_t position = 0;
  for (std::size_t i = 0; i < parents.size(); ++i) {
    position = position * network.nodes[parents[i]].states() + assignment[parents[i]];
    if (!layers.empty()) position = layers[i][position];
  }
  return position;
}

// Sums of products only: a difference of cumulative products would lose a rare level.
void take_maximum(std::span<double> levels, std::span<const double> other) {
  double below = 0;
  double other_up_to = 0;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    const double here = levels[level];
    other_up_to += other[level];
    levels[level] = here * other_up_to + below * other[level];
    // What is too rare for a double must at least stay possible.
    if ((here > 0 && other_up_to > 0) || (below > 0 && other[level] > 0))
      levels[level] = std::max(levels[level], std::numeric_limits<double>::min());
    below += here;
  }
}

void noisy_max_row(const NoisyMax& noisy, Assignment assignment, std::span<double> row) {
  std::vector<double> levels(row.size());
  levels[0] = 1;
  for (const Cause& cause : noisy.causes) {
    if (evaluate(*cause.active, assignment) != 0) take_maximum(levels, cause.levels);
  }
  for (std::size_t level = 0; level < levels.size(); ++level) row[noisy.state_of_level[level]] = levels[level];
}

bool is_deterministic(const NoisyMax& noisy) {
  return std::ranges::all_of(noisy.causes, [](const Cause& cause) {
    return std::ranges::count_if(cause.levels, [](double p) { return p > 0; }) == 1;
  });
}

bool follows_parents(const Node& node) {
  return match(
      node.distribution, [](const Table&) { return false; }, [](const SparseTable&) { return false; },
      [](const NoisyMax& noisy) { return is_deterministic(noisy); }, [](const Function&) { return true; });
}

double combinations(const Network& network, std::span<const NodeId> nodes) {
  return std::accumulate(nodes.begin(), nodes.end(), 1.0,
                         [&](double product, NodeId node) { return product * network.nodes[node].states(); });
}

std::vector<State> combination_at(const Network& network, std::span<const NodeId> nodes, std::size_t position) {
  std::vector<State> states(nodes.size());
  for (std::size_t i = nodes.size(); i-- > 0; position /= network.nodes[nodes[i]].states())
    states[i] = static_cast<State>(position % network.nodes[nodes[i]].states());
  return states;
}

void for_each_combination(const Network& network, std::span<const NodeId> nodes, std::span<State> assignment,
                          const std::function<void()>& visit) {
  std::vector<State> sizes;
  for (const NodeId node : nodes) sizes.push_back(network.nodes[node].states());
  std::vector<State> digits(nodes.size());
  do {
    for (std::size_t i = 0; i < nodes.size(); ++i) assignment[nodes[i]] = digits[i];
    visit();
  } while (next_combination(digits, sizes));
}

Potential tabulate(const Network& network, const Expr& expr, Location location, std::span<State> scratch) {
  Potential potential{nodes_of(expr), {}, location};
  if (potential.scope.empty()) potential.scope.emplace_back(0);
  if (combinations(network, potential.scope) > limits::table_cells)
    exceed(location, limits::table_cells, "cells in the table that this needs");
  for_each_combination(network, potential.scope, scratch,
                       [&] { potential.weights.push_back(evaluate(expr, scratch)); });
  return potential;
}

std::vector<double> dense_table(const Network& network, const Node& node, std::span<const NodeId> free,
                                std::span<State> assignment) {
  const auto* table = std::get_if<Table>(&node.distribution);
  if (table != nullptr && table->layers.empty() && std::ranges::equal(free, node.parents)) return table->probabilities;
  const std::size_t states = node.states();
  std::vector<double> dense(static_cast<std::size_t>(combinations(network, free)) * states);
  const auto each_row = [&](auto fill) {
    std::size_t row = 0;
    for_each_combination(network, free, assignment, [&] { fill(std::span(dense).subspan(states * row++, states)); });
  };
  std::visit(
      Overloaded{[&](const Table& patterns) {
                   each_row([&](std::span<double> row) {
                     const std::size_t position = find_row(network, node.parents, patterns.layers, assignment);
                     std::copy_n(&patterns.probabilities[position * states], states, row.begin());
                   });
                 },
                 [&](const SparseTable& sparse) {
                   each_row([&](std::span<double> row) {
                     for (const auto& [state, p] :
                          sparse.row(find_row(network, node.parents, sparse.layers, assignment)))
                       row[state] = p;
                   });
                 },
                 [&](const NoisyMax& noisy) {
                   each_row([&](std::span<double> row) { noisy_max_row(noisy, assignment, row); });
                 },
                 [&](const Function& function) {
                   const StateOfValue state_of(*function.state_values);
                   each_row([&](std::span<double> row) { row[state_of(evaluate(*function.value, assignment))] = 1; });
                 }},
      node.distribution);
  return dense;
}

}  // namespace qbn
