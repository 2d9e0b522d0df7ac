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

struct Budget {
  double memory;
  /// About a hundred million a second.
  double work = std::numeric_limits<double>::infinity();
};

struct Compiled {
  std::optional<Circuit> circuit;  ///< Nothing if the budget ran out.
  std::string_view method;
};

Compiled compile(const Network& network, const Order& order, Budget budget);

}  // namespace qbn::circuit
