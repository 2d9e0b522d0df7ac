// From a network to its circuit: by search, or by elimination where search is slow and the network narrow.
#pragma once

#include <limits>
#include <optional>

#include "compiler/infer/circuit/circuit.h"

namespace qbn::circuit {

struct Order {
  std::span<const NodeId> outer;  ///< Empty for all the nodes.
  std::vector<NodeId> shown;
  bool weighted = false;
  /// Whether nodes that neither these nor any evidence depend on may be left out.
  bool drops_barren = false;
};

/// Roughly, on one core.
constexpr double work_per_second = 1e8;

struct Budget {
  double memory;
  double work = std::numeric_limits<double>::infinity();
  /// It goes on past `work` for as long as it looks set to finish within this.
  double promising_work = 0;
  /// Now and then it hears of the work so far, and returns true if it has made the circuit needless.
  std::function<bool(double)> rival;
};

struct Compiled {
  std::optional<Circuit> circuit;  ///< Nothing if the budget ran out.
  std::string_view method;
};

Compiled compile(const Network& network, const Order& order, const Budget& budget);

}  // namespace qbn::circuit
