#include "compiler/infer/clauses/formula.h"

#include <algorithm>
#include <array>

#include "compiler/infer/logic/cnf.h"

namespace qbn::clauses {

Formula::Formula(const FactorGraph& graph, const circuit::Roles& roles, bool hides)
    : circuit(graph, roles), is_weighted(roles.weighted), may_hide(hides) {
  const Cnf cnf = to_cnf(graph, roles.weighted);
  leaves.assign(2 * cnf.bits, Circuit::always);
  is_gone.resize(cnf.bits);
  // The bits that are no state are functions of those that are.
  is_outer.assign(cnf.bits, std::ranges::count(roles.outer, false) == 0);
  for (Variable variable = 0; variable < std::ssize(cnf.states); ++variable) {
    for (State state = 0; const Bit bit : cnf.states[variable]) {
      if (roles.outer[variable]) is_outer[var_of(lit_of(bit))] = true;
      if (roles.shown[variable]) add_leaf(lit_of(bit), circuit.literal(variable, state++));
    }
  }
  for (const auto& [bit, factor, cell] : cnf.weights) add_leaf(lit_of(bit), circuit.add_weight(graph, factor, cell));
  clauses.reserve(cnf.clauses.size());
  for (const std::vector<Bit>& bits : cnf.clauses) {
    Clause& clause = clauses.emplace_back();
    for (const Bit bit : bits) clause.push_back(lit_of(bit));
    if (!tidy(clause)) clauses.pop_back();
  }
}

void Formula::add_leaf(Lit lit, GateId gate) {
  std::array both{leaves[lit], gate};
  leaves[lit] = circuit.add(Circuit::And, both);
}

bool tidy(Clause& clause) {
  std::ranges::sort(clause);
  clause.erase(std::unique(clause.begin(), clause.end()), clause.end());
  return std::ranges::adjacent_find(clause, {}, var_of) == clause.end();
}

}  // namespace qbn::clauses
