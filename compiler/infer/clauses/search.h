// Search on clauses, whose trace is a circuit. It splits and caches components as circuit/by_search.h does, and adds
// what only clauses allow: it learns from each conflict, and decides along a tree decomposition.
//
// A learnt clause follows from the whole formula. So while some other component is impossible, it may wrongly cut
// solutions from this one, and all that was cached under an impossible branch is forgotten (Sang and others, 2004).
#pragma once

#include "compiler/infer/circuit/effort.h"
#include "compiler/infer/clauses/decomposition.h"

namespace qbn::clauses {

/// Throws Stopped if the meter does.
Circuit search(const Formula& formula, const Decomposition& tree, circuit::Meter& meter);

}  // namespace qbn::clauses
