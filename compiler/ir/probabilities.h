// What each kind of node means, as plain probabilities.
#pragma once

#include <functional>

#include "compiler/ir/network.h"

namespace qbn {

/// Scales a row that sums to nearly 1, and refuses any other.
void normalise_row(std::span<double> row, Location location);

/// Finds the state of a Function node from its expression's value.
class StateOfValue {
 public:
  explicit StateOfValue(const std::vector<double>& state_values);
  /// `unobserved` if there is none.
  State operator()(double value) const;
  [[nodiscard]] const std::vector<std::pair<double, State>>& sorted() const { return sorted_; }

 private:
  std::vector<std::pair<double, State>> sorted_;
};

/// Walks a Table's layers.
std::size_t find_row(const Network& network, std::span<const NodeId> parents,
                     const std::vector<std::vector<std::int32_t>>& layers, Assignment assignment);

/// Replaces the distribution of a level by that of its maximum with an independent `other`.
void take_maximum(std::span<double> levels, std::span<const double> other);

/// Fills `row` with the node's probabilities when its parents are as in `assignment`.
void noisy_max_row(const NoisyMax& noisy, Assignment assignment, std::span<double> row);

bool is_deterministic(const NoisyMax& noisy);
/// Whether its form says that its parents leave it one state. The numbers of a table are not looked at.
bool follows_parents(const Node& node);

/// The number of combinations of states, as a real because it can be astronomic.
double combinations(const Network& network, std::span<const NodeId> nodes);

/// The states of combination number `position`, where the last node is fastest.
std::vector<State> combination_at(const Network& network, std::span<const NodeId> nodes, std::size_t position);

/// Sets `assignment` to each combination of `nodes` in turn, the last fastest, and calls `visit`.
void for_each_combination(const Network& network, std::span<const NodeId> nodes, std::span<State> assignment,
                          const std::function<void()>& visit);

/// The value of `expr` for each combination of the nodes that it reads. `scratch` has a place for every node.
Potential tabulate(const Network& network, const Expr& expr, Location location, std::span<State> scratch);

/// The node's row for each combination of `free`. Its other parents are as in `assignment`.
std::vector<double> dense_table(const Network& network, const Node& node, std::span<const NodeId> free,
                                std::span<State> assignment);

inline std::vector<double> dense_row(const Network& network, const Node& node, std::span<State> assignment) {
  return dense_table(network, node, {}, assignment);
}

}  // namespace qbn
