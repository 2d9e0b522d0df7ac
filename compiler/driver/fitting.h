#pragma once

#include <qbn/ask.h>

#include "compiler/infer/answers.h"

namespace qbn {

/// The public `fit`, with its report going to any receiver.
Fit fit_model(const Model& model, const Request& request, const FitOptions& options, Answers& answers);

}  // namespace qbn
