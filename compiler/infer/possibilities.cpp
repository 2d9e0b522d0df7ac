#include "compiler/infer/possibilities.h"

#include "compiler/infer/circuit/solutions.h"
#include "compiler/support/text.h"

namespace qbn {

void Settled::for_each_solution(std::span<const NodeId> targets, Row row,
                                const std::function<bool(std::span<const State>)>& visit) const {
  circuit ? circuit::list_solutions(*circuit, targets, row, visit) : sat->for_each_solution(targets, visit);
}

void Settled::draw_solutions(std::span<const NodeId> targets, Row row, std::uint64_t key,
                             const std::function<bool(std::span<const State>)>& visit) const {
  if (!circuit) return;
  std::vector<State> all;
  circuit::draw_solutions(*circuit, targets, row, key, [&](std::span<const State> states) {
    if (!has_hidden) return visit(states);
    all.assign(states.begin(), states.end());
    sat->complete(targets, all);
    return visit(all);
  });
}

Settled settle(const Network& network, const circuit::Order& order, Need need, double memory, Location location) {
  Settled settled;
  const auto make_sat = [&] {
    if (settled.sat) return;
    settled.sat = std::make_unique<SatSolver>(
        lower_for_search(network, Reading::Possibilities, relevant_nodes(network, order.shown)));
  };
  const auto give_sat = [&](std::optional<std::uint64_t> effort) {
    make_sat();
    if (need != Need::PossibleStates) return settled.sat->solve_within(effort).has_value();
    std::optional<std::vector<double>> states = settled.sat->possible_states(order.shown, effort);
    if (states) settled.possible_states = std::move(*states);
    return states.has_value();
  };
  // A circuit lists solutions far faster, so for all of them it gets seconds of a head start. Then the turns double.
  double next_turn = (need == Need::AllSolutions ? 5e8 : 5e6) + 500.0 * static_cast<double>(network.nodes.size());
  // For just one, the SAT solver has the first turn.
  if (need == Need::OneSolution && give_sat(static_cast<std::uint64_t>(next_turn))) return settled;
  bool sat_has_won = false;
  const auto rival = [&](double work) {
    if (need == Need::Circuit || work < next_turn) return false;
    next_turn = 2 * work;
    return sat_has_won = give_sat(static_cast<std::uint64_t>(work / 2));
  };
  static_cast<circuit::Compiled&>(settled) = circuit::compile(network, order, {.memory = memory, .rival = rival});
  if (settled.has_hidden) make_sat();
  if (settled.circuit) return settled;
  if (need == Need::Circuit) {
    throw Error(Status::Limit, location,
                fmt::format("the circuit of this model is past the limit of {} that --memory sets, or too deep; "
                            "'possible' and 'solutions' need none",
                            bytes_text(memory)));
  }
  if (!sat_has_won) give_sat(std::nullopt);
  return settled;
}

}  // namespace qbn
