// A Network as samplers see it: all evidence is a fixed state of some node.
#pragma once

#include <optional>

#include "compiler/ir/network.h"

namespace qbn::sampling {

/// A term of each attempt's log weight, by the states of some nodes, the last one fastest.
struct LogTerm {
  std::vector<NodeId> scope;
  std::vector<double> logs;
};

/// In place of a fixed state: one that comes with each run, so that a Program serves many cases.
constexpr State given = -2;

/// A second proposal, which a share of the attempts follow. A weight is then the model over the mixture
/// of the two (Hesterberg's defensive mixture), so it is never far above what either alone would give.
struct Guard {
  NodeId chooser;  ///< A root that is 1 in those attempts.
  double share = 0;
  /// By node: the logarithm of the second proposal over the first, where they differ.
  std::vector<std::optional<LogTerm>> ratios;
};

struct Model {
  /// The declared nodes, and then a fixed child for each piece of evidence that fixes no node.
  Network network;
  std::vector<State> fixed;  ///< By node; `unobserved` if it is free.
  /// Potentials are divided by their largest weight to be probabilities; this makes up for it.
  double log_scale = 0;
  /// Where the network is only a proposal: the terms that each node adds once it is drawn.
  std::vector<std::vector<LogTerm>> corrections;
  std::optional<Guard> guard;

  [[nodiscard]] bool is_fixed(NodeId node) const { return fixed[node] != unobserved; }
  [[nodiscard]] bool is_constant(NodeId node) const { return fixed[node] >= 0; }
  [[nodiscard]] bool has_evidence() const;
};

/// With `split`, each part of a conjunction is evidence of its own.
Model make_model(Network network, bool split);

}  // namespace qbn::sampling
