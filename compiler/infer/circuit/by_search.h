// Search with propagation, which splits what is left into independent components and compiles
// each only once (Bayardo and Pehoushek; Sang and others). The trace of the search is the circuit.
#pragma once

#include <functional>
#include <optional>

#include "compiler/infer/circuit/circuit.h"

namespace qbn::circuit {

struct Effort {
  double work;
  double bytes;
  /// The share of the search tree that is behind it. It is too low while the cache is still filling.
  double share_done;
};
using MayGoOn = std::function<bool(Effort)>;

/// Shallow variables are decided first. Now and then it asks whether it may go on, and gives nothing if not.
std::optional<Circuit> compile_by_search(const FactorGraph& graph, const Roles& roles,
                                         const std::vector<std::uint32_t>& depths, const MayGoOn& may_go_on);

}  // namespace qbn::circuit
