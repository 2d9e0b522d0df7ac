// How much each event's state changes the probability of a gate, from a backward pass over its diagrams.
#pragma once

#include "compiler/infer/diagram/diagram.h"

namespace qbn::diagram {

/// The derivatives by the `probabilities`, which are by variable. Each is a sum of differences within one module, and
/// so keeps its digits where it is tiny beside the whole probability.
std::vector<double> birnbaum(std::span<const Module> modules, std::span<const double> probabilities);

}  // namespace qbn::diagram
