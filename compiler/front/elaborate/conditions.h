// Conditions that are written outside a model, on the nodes of a finished Network.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

struct Condition {
  ExprPtr expr;  ///< With the ids of a later slice, unless it names steps.
  /// It is about single steps of a dynamic network, as in `x[3]`, and has the ids of the unrolled one.
  bool names_steps = false;
};

/// In the language. Nodes go by their full names, such as `monitor[main].alarm`.
Condition elaborate_condition(const Network& network, const Source& text);

}  // namespace qbn
