#include "compiler/infer/circuit/circuit.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace qbn::circuit {

Circuit::Circuit(const FactorGraph& graph, const Roles& roles)
    : sizes(graph.sizes.begin(), graph.sizes.begin() + static_cast<std::ptrdiff_t>(graph.declared)),
      weighted_(roles.weighted),
      first_literal_(graph.declared) {
  append(Leaf, {});
  append(Leaf, {});
  for (Variable variable = 0; variable < std::ssize(sizes); ++variable) {
    first_literal_[variable] = size();
    for (State state = 0; state < sizes[variable] && roles.shown[variable]; ++state) {
      literals.emplace_back(variable, state);
      append(Leaf, {});
    }
  }
}

GateId Circuit::append(Kind kind, std::span<const GateId> own) {
  kinds.push_back(kind);
  children.insert(children.end(), own.begin(), own.end());
  starts.push_back(static_cast<std::int32_t>(children.size()));
  return size() - 1;
}

GateId Circuit::add_weight(const FactorGraph& graph, std::size_t factor, std::size_t cell) {
  const Factor& own = graph.factors[factor];
  const std::size_t states = own.learnt.empty() ? 1 : graph.sizes[own.scope.back()];
  const std::int32_t row = own.learnt.empty() ? -1 : own.learnt[cell / states];
  Weight weight{std::log(own.weights[cell]), row < 0 ? -1 : row + static_cast<std::int32_t>(cell % states),
                NodeId(own.origin.index)};
  if (weight.logarithm == 0 && weight.place < 0) return always;
  weight.gate = append(Leaf, {});
  return weights.emplace_back(weight).gate;
}

GateId Circuit::add(Kind kind, std::span<GateId> own) {
  if (kind == And && std::ranges::count(own, never) > 0) return never;
  if (kind == InnerOr && !weighted_ && std::ranges::count(own, always) > 0) return always;
  const GateId neutral = kind == And ? always : never;
  own = {own.begin(), std::ranges::remove(own, neutral).begin()};
  return own.empty() ? neutral : own.size() == 1 ? own[0] : append(kind, own);
}

void descend(const Circuit& circuit, bool stops_inside, const std::function<GateId(GateId)>& choose,
             std::span<State> states) {
  for (std::vector<GateId> pending{circuit.root}; !pending.empty();) {
    const GateId gate = pending.back();
    pending.pop_back();
    const std::int32_t kind = circuit.kinds[gate];
    if (circuit.is_literal(gate)) states[circuit.literals[gate - 2].first] = circuit.literals[gate - 2].second;
    if (kind == Circuit::And) std::ranges::copy(circuit.children_of(gate), std::back_inserter(pending));
    if (kind == Circuit::Or || (kind == Circuit::InnerOr && !stops_inside)) pending.push_back(choose(gate));
  }
}

}  // namespace qbn::circuit
