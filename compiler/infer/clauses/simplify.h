// Makes a Formula smaller, and keeps its answers (Lagniez and Marquis, 2014; Korhonen and Järvisalo, 2023).
#pragma once

#include "compiler/infer/circuit/effort.h"
#include "compiler/infer/clauses/formula.h"

namespace qbn::clauses {

/// Tests turn each off.
struct Simplifications {
  bool backbone = true;      ///< Fixes the literals that every solution has.
  bool equivalences = true;  ///< Merges literals that always agree.
  bool subsumption = true;   ///< Drops each clause that follows from the others.
  bool shortening = true;    ///< Drops each literal that its clause can do without.
  bool definitions = true;   ///< Eliminates variables that others determine, and that no answer shows.
};

/// Each step may take about so much work. With `by_sat`, what propagation cannot show is put to the SAT solver.
void simplify(Formula& formula, Simplifications steps, double work, bool by_sat, circuit::Meter& meter);

}  // namespace qbn::clauses
