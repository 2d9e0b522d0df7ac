// From a network to its circuit. There are four ways, and none can tell beforehand what it will cost, so those that
// suit the network take turns: search on its own nodes, elimination where it is narrow, a decision diagram where it is
// gates on independent events, and search on clauses.
#pragma once

#include <limits>
#include <optional>

#include "compiler/infer/circuit/circuit.h"
#include "compiler/infer/circuit/effort.h"

namespace qbn::circuit {

struct Order {
  std::span<const NodeId> outer;  ///< Empty for all the nodes.
  std::vector<NodeId> shown;
  bool weighted = false;
  /// Whether nodes that neither these nor any evidence depend on may be left out.
  bool drops_barren = false;
  /// Whether shown nodes that the others determine may be left without leaves.
  bool may_hide = false;
};

struct Budget {
  double memory;
  double work = std::numeric_limits<double>::infinity();
  /// It goes on past `work` for as long as it looks set to finish within this.
  double promising_work = 0;
  /// What a decision diagram may take besides. With weights, the other ways have no turn unless there is `work`.
  double diagram_work = 0;
  /// Now and then it hears of the work so far, and returns true if it has made the circuit needless.
  std::function<bool(double)> rival;
};

struct Compiled {
  std::optional<Circuit> circuit;  ///< Nothing if the budget ran out.
  std::string_view method;
  bool has_hidden = false;
};

Compiled compile(const Network& network, const Order& order, const Budget& budget);

}  // namespace qbn::circuit
