// Blocked Gibbs sampling (Jensen, Kjærulff and Kong) in several chains from scattered starts.
#pragma once

#include <optional>

#include "compiler/infer/sampling/driver.h"

namespace qbn::sampling {

/// Nothing if the evidence is impossible. Chains that do not come to agree are an Error.
std::optional<sampling::Estimates> run_gibbs(const Network& network, const sampling::Run& run, Answers& answers);

}  // namespace qbn::sampling
