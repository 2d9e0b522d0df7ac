#include "compiler/infer/circuit/weighted.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "compiler/infer/circuit/compile.h"
#include "runtime/random.h"

namespace qbn::circuit {

std::unique_ptr<WeightedCircuit> WeightedCircuit::if_better(const Network& network, const Task& task,
                                                            const Propagator& state, std::span<const NodeId> columns,
                                                            Engine engine) {
  if (task.goal == Goal::Joint || (task.goal == Goal::Best && task.count > 1) || !state.consistent()) return nullptr;
  const auto is_logic = [](const Factor& factor) { return !factor.function.empty(); };

  if (4 * static_cast<std::size_t>(std::ranges::count_if(task.graph.factors, is_logic)) < task.graph.factors.size())
    return nullptr;
  std::vector<elimination::Column> given;
  for (const NodeId column : columns) given.push_back({static_cast<Variable>(column)});

  // Search gets about as long as elimination would take, within reason.
  constexpr double cheap_cells = 1e7;
  const double most_work = 4e8 + 1e4 * static_cast<double>(network.nodes.size());
  const elimination::Problem problem =
      elimination::reduce(task, state, {}, std::move(given), elimination::Reduction::WideFunctions);
  const bool is_sparse = std::ranges::any_of(problem.inputs, [](const auto& input) { return !input.function.empty(); });
  const elimination::EliminationOrder elimination =
      elimination::find_order(problem, task.roles, 0, (is_sparse ? 1000 : 10) * most_work);
  // Search is slow on wide functions, and elimination skips their zeros.
  const double cells = is_sparse && std::isfinite(elimination.cells)
                           ? elimination::terms_of(problem, elimination::make_schedule(task, problem, elimination)) / 32
                           : elimination.cells;
  if (cells < std::min(cheap_cells, task.memory / 16)) return nullptr;

  std::vector<NodeId> outer;
  std::ranges::copy_if(network.all_nodes(), std::back_inserter(outer),
                       [&](NodeId node) { return task.roles[node] == Role::Maximised; });
  Order order{outer, task.targets, true, true};
  order.shown.insert(order.shown.end(), columns.begin(), columns.end());
  std::optional<Circuit> circuit =
      compile(network, order, {task.memory, std::clamp(cells / 10, 1e6, most_work)}).circuit;
  return circuit ? std::make_unique<WeightedCircuit>(std::move(*circuit), task, !columns.empty(), engine) : nullptr;
}

WeightedCircuit::WeightedCircuit(Circuit compiled, const Task& task, bool many_rows, Engine engine)
    : circuit(std::move(compiled)),
      evaluator(circuit, task.goal == Goal::Best ? Semiring::Best : Semiring::Sum, many_rows, engine),
      task_(task) {}

Result WeightedCircuit::read(int lane, std::uint64_t key) const {
  const auto value = [&](GateId gate) { return evaluator.value<double>(gate, lane); };
  Result result{value(circuit.root)};
  if (result.impossible() || task_.goal == Goal::Evidence) return result;
  if (task_.goal == Goal::Marginals) {
    evaluator.read_flows(task_.targets, lane, result.values);
    return result;
  }
  std::uint64_t draws = 0;
  const auto choose = [&](GateId gate) {
    const std::span<const GateId> options = circuit.children_of(gate);
    if (task_.goal == Goal::Best) return std::ranges::max(options, {}, value);
    result.scores.clear();
    for (const GateId option : options) result.scores.push_back(std::exp(value(option) - value(gate)));
    return options[runtime::pick(result.scores, runtime::uniform_at(key, draws++))];
  };
  std::vector<State> states(circuit.sizes.size());
  for (std::uint64_t i = 0; i < task_.count; ++i) {
    descend(circuit, false, choose, states);
    for (const NodeId target : task_.targets) result.assignments.push_back(states[target]);
  }
  if (task_.goal == Goal::Best) result.log_probabilities = {result.log_evidence};
  return result;
}

}  // namespace qbn::circuit
