// Finds the gates whose events nothing else reads (Dutuit and Rauzy, 1996). Each is solved by itself, and is one event
// to the gates above it.
#pragma once

#include "compiler/infer/diagram/gates.h"

namespace qbn::diagram {

struct Modules {
  std::vector<Gate> gates;      ///< Only those that the top reads. It is the last.
  std::vector<bool> is_module;  ///< An event is one, and so is the top.
};

/// The top is an AND of that one edge. The `pinned` events are inside no other module.
Modules find_modules(const Gates& gates, Edge top, std::span<const Edge> pinned);

}  // namespace qbn::diagram
