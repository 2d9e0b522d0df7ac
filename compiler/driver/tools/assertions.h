// Runs the assertions of a model.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

/// Nothing if it holds; otherwise an error, and then notes that explain it.
std::vector<Diagnostic> refute(Network network, const Assertion& assertion, double memory);

}  // namespace qbn
