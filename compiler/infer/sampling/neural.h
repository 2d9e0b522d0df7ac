// Oku's multistate neural sampler ("Approximated probabilistic inference on a dynamic Bayesian
// network using a multistate neural network", equations 2 to 4).
#pragma once

#include "compiler/infer/sampling/sampler.h"

namespace qbn::sampling {

std::unique_ptr<Sampler> make_neural_sampler(Model model, NeuralParameters parameters, int chains);

}  // namespace qbn::sampling
