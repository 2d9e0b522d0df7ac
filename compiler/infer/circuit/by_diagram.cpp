#include "compiler/infer/circuit/by_diagram.h"

#include <tsl/robin_map.h>

#include <algorithm>
#include <array>
#include <bit>

#include "compiler/infer/diagram/diagram.h"

namespace qbn::circuit {
namespace {

using diagram::Edge;
using diagram::Module;
using diagram::Wiring;

/// Then it makes no difference which variables are decided first.
bool are_all_outer(const Wiring& wiring, const Roles& roles) {
  return std::ranges::all_of(wiring.gates.gates,
                             [&](const diagram::Gate& gate) { return gate.event < 0 || roles.outer[gate.event]; });
}

/// The variables that the diagram must decide first: the gates that are shown, and those of a projection.
std::vector<Variable> pinned_in(const Wiring& wiring, const Roles& roles) {
  const bool projects = !are_all_outer(wiring, roles);
  std::vector<Variable> pinned;
  for (Variable variable = 0; variable < std::ssize(wiring.states); ++variable) {
    if (!wiring.states[variable].empty() &&
        ((projects && roles.outer[variable]) || (roles.shown[variable] && !wiring.is_event(variable))))
      pinned.push_back(variable);
  }
  std::ranges::stable_partition(pinned, [&](Variable variable) { return roles.outer[variable]; });
  return pinned;
}

/// Something that is true or false: its solutions of each kind, and all of them.
struct Sides {
  std::array<GateId, 2> when{Circuit::always, Circuit::always};
  GateId either = Circuit::never;
  Circuit::Kind kind = Circuit::Or;
};

class Translator {
 public:
  Translator(Circuit& circuit, std::vector<Sides> inputs) : circuit_(circuit), inputs_(std::move(inputs)) {}

  /// The module's solutions where it is false, if those are wanted, and where it is true.
  std::array<GateId, 2> run(const Module& module, bool wants_false, Meter& meter) {
    const std::vector<diagram::Vertex>& vertices = module.vertices;
    std::vector<bool> is_needed(2 * vertices.size());
    is_needed[module.root] = true;
    is_needed[diagram::negation(module.root)] = wants_false;
    for (Edge edge = is_needed.size(); edge-- > 2;) {
      if (is_needed[edge])
        is_needed[vertices[edge / 2].low ^ (edge % 2)] = is_needed[vertices[edge / 2].high ^ (edge % 2)] = true;
    }
    std::vector<GateId> gates(is_needed.size(), Circuit::never);
    gates[diagram::yes] = Circuit::always;
    const auto follow = [&](GateId leaf, std::uint32_t from, Edge edge) {
      if (edge == diagram::no) return Circuit::never;
      std::array all{leaf, skipped(from, std::min<std::uint32_t>(vertices[edge / 2].level, inputs_.size())),
                     gates[edge]};
      return circuit_.add(Circuit::And, all);
    };
    for (Edge edge = 2; edge < gates.size(); ++edge) {
      if (!is_needed[edge]) continue;
      meter.add(10, circuit_.bytes());
      const auto [level, low, high] = vertices[edge / 2];
      std::array both{follow(inputs_[level].when[0], level + 1, low ^ (edge % 2)),
                      follow(inputs_[level].when[1], level + 1, high ^ (edge % 2))};
      gates[edge] = circuit_.add(inputs_[level].kind, both);
    }
    return {follow(Circuit::always, 0, diagram::negation(module.root)), follow(Circuit::always, 0, module.root)};
  }

 private:
  /// A path that passes some levels by leaves their inputs free.
  GateId skipped(std::uint32_t from, std::uint32_t to) {
    if (to <= from + 1) return to == from ? Circuit::always : inputs_[from].either;
    const std::uint64_t key = std::uint64_t{from} << 32U | to;
    if (const auto known = ranges_.find(key); known != ranges_.end()) return known->second;
    // Splitting at round numbers lets ranges share their parts.
    const std::uint32_t middle = (to - 1) & ~(std::bit_floor(from ^ (to - 1)) - 1);
    std::array both{skipped(from, middle), skipped(middle, to)};
    return ranges_[key] = circuit_.add(Circuit::And, both);
  }

  Circuit& circuit_;
  std::vector<Sides> inputs_;  ///< By level.
  tsl::robin_map<std::uint64_t, GateId, decltype([](std::uint64_t key) { return key * 0x9e3779b97f4a7c15U >> 24U; })>
      ranges_;
};

}  // namespace

bool suits_diagram(const Wiring& wiring, const Roles& roles) {
  if (wiring.obstacle) return false;
  constexpr std::size_t most_pinned = 8;
  const std::vector<Variable> pinned = pinned_in(wiring, roles);
  return pinned.size() <= most_pinned &&
         std::ranges::all_of(pinned, [&](Variable variable) { return wiring.states[variable].size() == 2; });
}

Circuit compile_by_diagram(const FactorGraph& graph, Wiring wiring, const Roles& roles, Meter& meter) {
  Circuit circuit(graph, roles);
  diagram::Gates& gates = wiring.gates;
  const bool all_are_outer = are_all_outer(wiring, roles);
  std::vector<Edge> pinned;
  for (const Variable variable : pinned_in(wiring, roles)) {
    const Edge own = wiring.states[variable][1];
    const Edge copy = pinned.emplace_back(wiring.is_event(variable) ? own : gates.event(variable));
    // A new event stands for the gate, and must agree with it.
    wiring.demands.push_back(gates.any_of({diagram::negation(copy), own}));
    wiring.demands.push_back(gates.any_of({copy, diagram::negation(own)}));
  }

  std::vector<GateId> all;
  std::vector<Sides> events(graph.sizes.size());
  for (const std::uint32_t f : wiring.weights) {
    const Factor& factor = graph.factors[f];
    for (std::size_t cell = 0; cell < factor.weights.size(); ++cell) {
      GateId& leaf = factor.scope.empty() ? all.emplace_back(Circuit::always) : events[factor.scope[0]].when.at(cell);
      std::array both{leaf, factor.weights[cell] == 0 ? Circuit::never
                            : roles.weighted          ? circuit.add_weight(graph, f, cell)
                                                      : Circuit::always};
      leaf = circuit.add(Circuit::And, both);
    }
  }
  const auto close = [&](Sides& own) {
    std::array both = own.when;
    own.either = circuit.add(own.kind, both);
  };
  for (const diagram::Gate& gate : gates.gates) {
    if (gate.event < 0) continue;
    Sides& own = events[gate.event];
    for (State state = 0; state < 2 && roles.shown[gate.event]; ++state) {
      std::array both{own.when.at(state), circuit.literal(gate.event, state)};
      own.when.at(state) = circuit.add(Circuit::And, both);
    }
    own.kind = all_are_outer || roles.outer[gate.event] ? Circuit::Or : Circuit::InnerOr;
    close(own);
  }

  const std::vector<Module> modules = diagram::build(gates, gates.all_of(wiring.demands), pinned, meter);
  std::vector<Sides> done;
  std::vector<bool> is_read(graph.sizes.size());
  for (const Module& module : modules) {
    std::vector<Sides> inputs;
    for (const auto [event, earlier] : module.inputs) {
      inputs.push_back(event < 0 ? done[earlier] : events[event]);
      if (event >= 0) is_read[event] = true;
    }
    const bool is_top = &module == &modules.back();
    done.push_back({Translator(circuit, std::move(inputs)).run(module, !is_top, meter), Circuit::never,
                    all_are_outer ? Circuit::Or : Circuit::InnerOr});
    is_top ? all.push_back(done.back().when[1]) : close(done.back());
  }
  for (const diagram::Gate& gate : gates.gates) {
    if (gate.event >= 0 && !is_read[gate.event]) all.push_back(events[gate.event].either);
  }
  circuit.root = circuit.add(Circuit::And, all);
  return circuit;
}

}  // namespace qbn::circuit
