// `neural-weighted`: Oku's network as the proposal of an importance sampler.
//
// As in his equation 3, a neuron's potential is its parents' prediction plus the error signals
// from below. A signal here also depends on the child's other parents that have been drawn already.
// Short trial runs then adapt it: a neuron compares how often it should have taken each state with
// how often it did, and adds that error to its potential.
//
// Each neuron multiplies the sample's weight by what the model says of its new state over
// what it proposed, a term that needs only its own inputs. That takes the place of the global test
// for errors, and makes the estimate converge to the true posterior.
//
// Signals that go round a loop can all but hide a likely region, so a Guard draws from the parents' prediction alone.
#pragma once

#include <optional>

#include "compiler/infer/sampling/driver.h"

namespace qbn::sampling {

/// A model for likelihood weighting whose nodes start with the network's own. Every possible state
/// keeps a share of `epsilon`. Nothing if the evidence is plainly impossible.
std::optional<Model> make_neural_proposal(const Network& network, const Run& run, double epsilon);

}  // namespace qbn::sampling
