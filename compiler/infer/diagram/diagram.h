// A gate's function as one decision diagram for each module, built from the events upwards. That beats search on fault
// trees, whose gates rule little out.
//
// The size depends on the order of the events, and no rule is best for all trees. So a few orders, each from a walk
// down from the top, go through the gates side by side, and the one that is ahead gets most of the time.
#pragma once

#include "compiler/infer/diagram/bdd.h"

namespace qbn::diagram {

struct Module {
  /// What each level stands for: an event, or else an earlier module.
  struct Input {
    Variable event;
    std::uint32_t module;
  };
  std::vector<Input> inputs;
  std::vector<Vertex> vertices;
  Edge root;
};

/// The last module is the top, and has the `pinned` events as its first levels. Throws Stopped if the meter does.
std::vector<Module> build(const Gates& gates, Edge top, std::span<const Edge> pinned, circuit::Meter& meter);

}  // namespace qbn::diagram
