#include "compiler/infer/circuit/by_elimination.h"

#include <algorithm>
#include <array>
#include <optional>

#include "compiler/infer/elimination/schedule.h"
#include "runtime/interrupt.h"

namespace qbn::circuit {
namespace {

using elimination::Scope;

struct GateTable {
  Scope scope;
  std::vector<GateId> gates;
};

std::vector<std::size_t> offsets_in(const elimination::Problem& problem, const GateTable& table, const Scope& along) {
  std::vector<std::size_t> offsets{0};
  for (auto variable = along.rbegin(); variable != along.rend(); ++variable) {
    const auto at = std::ranges::find(table.scope, *variable);
    extend_offsets(offsets, problem.sizes[*variable],
                   at == table.scope.end() ? 0 : problem.cells({at + 1, table.scope.end()}));
  }
  return offsets;
}

}  // namespace

std::optional<Circuit> compile_by_elimination(FactorGraph graph, const Roles& roles, double most_cells) {
  Circuit circuit(graph, roles);
  std::vector<NodeId> outer;
  std::vector<Variable> shown;
  for (std::size_t node = 0; node < graph.declared; ++node) {
    if (roles.outer[node]) outer.emplace_back(node);
    if (roles.shown[node]) shown.push_back(static_cast<Variable>(node));
  }
  const Task task(std::move(graph), Goal::Best, {}, outer);
  const Propagator state(task.graph);
  if (!state.consistent()) return circuit;
  elimination::Problem problem = elimination::reduce(task, state, shown, {});
  constexpr double cells_worth_it = 4e7;
  constexpr double effort = 3;
  const elimination::EliminationOrder order =
      elimination::find_order(problem, task.roles, effort, 100 * cells_worth_it);
  if (order.cells > std::min(most_cells, cells_worth_it)) return std::nullopt;

  const std::size_t first_leaves = problem.inputs.size();
  std::vector<GateId> certain;
  for (const Variable variable : shown) {
    if (problem.is_free(variable)) problem.inputs.push_back({{variable}, 0});
    if (!problem.is_free(variable)) certain.push_back(circuit.literal(variable, problem.original(variable, 0)));
  }
  const elimination::Schedule schedule = elimination::make_schedule(task, problem, order);
  std::vector<GateTable> tables;
  for (const elimination::Schedule::Table& table : schedule.tables) {
    GateTable& own = tables.emplace_back(GateTable{table.scope});
    if (table.kind == elimination::Schedule::Table::Kind::One) own.gates = {Circuit::always};
    for (std::size_t cell = 0; cell < table.cells && table.kind == elimination::Schedule::Table::Kind::Input; ++cell) {
      own.gates.push_back(
          static_cast<std::size_t>(table.source) >= first_leaves
              ? circuit.literal(table.scope[0], problem.original(table.scope[0], static_cast<State>(cell)))
          : problem.values[problem.inputs[table.source].first + cell] > 0 ? Circuit::always
                                                                          : Circuit::never);
    }
  }
  std::vector<GateId> options;
  for (const auto& [out, a, b, eliminated, is_outer] : schedule.contractions) {
    runtime::poll();
    const std::array cells{offsets_in(problem, tables[a], tables[out].scope),
                           offsets_in(problem, tables[b], tables[out].scope)};
    const std::array terms{offsets_in(problem, tables[a], eliminated), offsets_in(problem, tables[b], eliminated)};
    for (std::size_t cell = 0; cell < cells[0].size(); ++cell) {
      options.clear();
      for (std::size_t term = 0; term < terms[0].size(); ++term) {
        std::array both{tables[a].gates[cells[0][cell] + terms[0][term]],
                        tables[b].gates[cells[1][cell] + terms[1][term]]};
        options.push_back(circuit.add(Circuit::And, both));
      }
      tables[out].gates.push_back(circuit.add(is_outer ? Circuit::Or : Circuit::InnerOr, options));
    }
    if (a != elimination::Schedule::one) tables[a] = {};
    if (b != elimination::Schedule::one) tables[b] = {};
  }
  certain.push_back(std::isinf(problem.log_constant) ? Circuit::never : tables[schedule.evidence].gates[0]);
  circuit.root = circuit.add(Circuit::And, certain);
  return circuit;
}

}  // namespace qbn::circuit
