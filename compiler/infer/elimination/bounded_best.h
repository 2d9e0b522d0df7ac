// The best explanation where a noisy node has too many parents to sum its chain out first.
//
// Counting each possible state of such a node as certain gives a network that is cheap to maximise
// and never underrates an assignment. Its assignments are scored exactly, best first, until the
// next one could no longer win. The result is exact.
#pragma once

#include "compiler/infer/elimination/reader.h"

namespace qbn::elimination {

/// The noisy nodes that are that wide, except where evidence says that no cause has fired.
std::vector<NodeId> wide_noisy_nodes(const Network& network);

/// The `count` best assignments, of which the targets' states are reported. Nothing if the bound is too loose,
/// or the loosened network too wide.
std::optional<Result> best_by_bounds(const Network& network, std::span<const NodeId> targets, std::uint64_t count,
                                     double memory, Kernels& kernels);

}  // namespace qbn::elimination
