// A network of gates on independent events, as ANDs and negations.
#pragma once

#include <map>
#include <optional>

#include "compiler/ir/factor_graph.h"

namespace qbn::diagram {

/// Twice a gate's number, and one more for its negation.
using Edge = std::uint32_t;
constexpr Edge yes = 0;
constexpr Edge no = 1;
constexpr Edge negation(Edge edge) { return edge ^ 1U; }

struct Gate {
  std::vector<Edge> inputs;  ///< Of earlier gates. An event has none.
  Variable event = -1;       ///< It holds in the variable's state 1.
};

class Gates {
 public:
  Edge event(Variable variable);
  Edge all_of(std::vector<Edge> inputs);
  Edge any_of(std::vector<Edge> inputs);

  std::vector<Gate> gates{1};

 private:
  std::map<std::vector<Edge>, Edge> known_;
};

/// What a FactorGraph's variables are in terms of its events, which are the roots of two states.
struct Wiring {
  Gates gates;
  std::vector<std::vector<Edge>> states;  ///< By variable; empty if the graph does not mention it.
  std::vector<Edge> demands;              ///< What the evidence requires.
  /// The factors with numbers, each of one event or of none.
  std::vector<std::uint32_t> weights;
  /// What keeps it from being such a network, if anything does. The rest is then incomplete.
  std::optional<Origin> obstacle;

  [[nodiscard]] bool is_event(Variable variable) const {
    return states[variable].size() == 2 && gates.gates[states[variable][1] / 2].event == variable;
  }
};

/// The graph is from `lower_for_search`. The event of a variable that `is_reversed` flags holds in its state 0.
Wiring wire(const FactorGraph& graph, const std::vector<bool>& is_reversed = {});

}  // namespace qbn::diagram
