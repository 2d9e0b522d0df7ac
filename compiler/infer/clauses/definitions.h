// Eliminates variables by resolution. That keeps the count where the others determine the variable, and keeps a
// projection where the variable is not part of it.
#pragma once

#include "compiler/infer/clauses/prover.h"

namespace qbn::clauses {

/// Only those whose going leaves no more clauses, and joins no more variables. True if there were any.
bool eliminate_defined(Formula& formula, Prover& prover);

}  // namespace qbn::clauses
