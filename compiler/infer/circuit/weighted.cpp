#include "compiler/infer/circuit/weighted.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/infer/traceback.h"
#include "compiler/ir/rows.h"

namespace qbn::circuit {
namespace {

/// The cells that are being learnt, by their places among the counts.
std::vector<double> learnt_numbers(const Network& network) {
  std::vector<double> numbers;
  for (const Node& node : network.nodes) {
    for (std::size_t row = 0; row < node.learnt.size(); ++row) {
      if (node.learnt[row] < 0) continue;
      numbers.resize(std::max<std::size_t>(numbers.size(), node.learnt[row] + node.states()));
      std::ranges::copy(row_of(node, row), numbers.begin() + node.learnt[row]);
    }
  }
  return numbers;
}

}  // namespace

std::unique_ptr<WeightedCircuit> WeightedCircuit::compile(const Network& network, const Task& task,
                                                          std::span<const NodeId> columns, const Budget& budget) {
  // A joint is a list of all the best assignments to its nodes.
  Order order{task.goal == Goal::Joint ? task.targets : task.maximised, task.targets, true, true};
  order.shown.insert(order.shown.end(), columns.begin(), columns.end());
  std::optional<Circuit> circuit = circuit::compile(network, order, budget).circuit;
  return circuit ? std::make_unique<WeightedCircuit>(std::move(*circuit), network, task) : nullptr;
}

WeightedCircuit::WeightedCircuit(Circuit compiled, const Network& network, const Task& task)
    : circuit_(std::move(compiled)), network_(network), task_(task), first_numbers_(learnt_numbers(network)) {}

Semiring WeightedCircuit::semiring() const {
  return task_.goal == Goal::Best || task_.goal == Goal::Joint ? Semiring::Best : Semiring::Sum;
}

double WeightedCircuit::seconds(bool many_rows) const {
  // Adding in logarithms takes an exponential for each child.
  constexpr double a_child = 30e-9;
  return a_child * static_cast<double>(circuit_.children.size()) / lanes_for(circuit_, many_rows);
}

void WeightedCircuit::run(Evaluator& evaluator, std::span<const Row> rows, double rows_left) const {
  evaluator.run(rows, task_.goal == Goal::Marginals || task_.goal == Goal::Counts, rows_left);
}

bool WeightedCircuit::read_numbers_again() {
  const std::vector<double> numbers = learnt_numbers(network_);
  for (Circuit::Weight& weight : circuit_.weights) {
    if (weight.place >= 0) weight.logarithm = std::log(numbers[weight.place]);
  }
  return std::ranges::equal(first_numbers_, numbers, [](double first, double now) { return first > 0 || now == 0; });
}

// As in elimination, a node with no evidence below it is left out.
void WeightedCircuit::read_counts(const Evaluator& evaluator, int lane, Row row, Result& result) const {
  std::vector<NodeId> observed;
  for (std::size_t c = 0; c < row.nodes.size(); ++c) {
    if (row.cells[c] != unobserved) observed.push_back(row.nodes[c]);
  }
  const std::vector<bool> relevant = relevant_nodes(network_, observed);
  for (const Circuit::Weight& weight : circuit_.weights) {
    const double count = weight.place >= 0 && relevant[weight.node] ? evaluator.flow(weight.gate, lane) : 0;
    if (count > 0) result.places.push_back(weight.place);
    if (count > 0) result.values.push_back(count);
  }
}

void WeightedCircuit::read(const Evaluator& evaluator, int lane, Row row, const Draws& draws, Result& result) const {
  const auto value = [&](GateId gate) { return evaluator.value<double>(gate, lane); };
  result.log_evidence = value(circuit_.root);
  result.values.clear();
  result.places.clear();
  result.assignments.clear();
  result.log_probabilities.clear();
  if (result.impossible()) return;

  std::vector<State>& states = result.traced_states;
  states.resize(circuit_.sizes.size());
  const auto walk = [&](const auto& choose) {
    const auto choose_child = [&](GateId gate) {
      const std::span<const GateId> options = circuit_.children_of(gate);
      return options[choose([&] {
        result.scores.resize(options.size());
        std::ranges::transform(options, result.scores.begin(), value);
        return std::span(result.scores);
      })];
    };
    descend(circuit_, semiring() == Semiring::Best, std::cref(choose_child), states);
  };
  const auto append_targets = [&] {
    for (const NodeId target : task_.targets) result.assignments.push_back(states[target]);
  };
  switch (task_.goal) {
    case Goal::Evidence:
      return;
    case Goal::Marginals:
      return evaluator.read_flows(task_.targets, lane, result.values);
    case Goal::Counts:
      return read_counts(evaluator, lane, row, result);
    case Goal::Samples:
      return trace_samples(walk, true, draws.count, draws.key, [&] {
        append_targets();
        draws.hand_on(result);
      });
    case Goal::Best:
      return trace_best(walk, task_.count, [&](double loss) {
        append_targets();
        result.log_probabilities.push_back(result.log_evidence - loss);
      });
    case Goal::Joint:
      result.values.resize(task_.value_count());
      trace_best(walk, result.values.size(), [&](double loss) {
        std::size_t cell = 0;
        for (const NodeId target : task_.targets) cell = cell * circuit_.sizes[target] + states[target];
        result.values[cell] = std::exp(-loss);
      });
      const double total = std::accumulate(result.values.begin(), result.values.end(), 0.0);
      for (double& share : result.values) share /= total;
      result.log_evidence += std::log(total);
  }
}

}  // namespace qbn::circuit
