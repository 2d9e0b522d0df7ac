// Sums of products, in either arithmetic.
#pragma once

#include <functional>

#include "compiler/infer/elimination/kernels.h"
#include "runtime/builder.h"

namespace qbn::elimination {

/// Writes code that gives `body` the two factors of each term.
using Terms = std::function<void(const std::function<void(runtime::Value a, runtime::Value b)>& body)>;

/// Only logarithms are ever maximised.
runtime::Value combine(runtime::Builder& b, Arithmetic arithmetic, bool maximises, int lanes, const Terms& terms);

}  // namespace qbn::elimination
