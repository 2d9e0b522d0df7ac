// A sampler's own spread cannot reveal a region that it never visited, so its answer is checked by other means.
//
// For a share of the sampler's time, the same question is put to elimination, or where that is too costly to
// mini-buckets and particles, and search looks for a best world. What they find must lie within the sampler's errors.
// They also estimate the states that it never drew, by forcing them as evidence.
#pragma once

#include "compiler/infer/sampling/estimates.h"

namespace qbn::sampling {

struct Audit {
  std::span<const NodeId> targets;
  double memory;
  bool is_chain;  ///< It gives no estimate of the evidence, and a sample takes longer.
};

/// Throws if the estimates cannot be trusted. Otherwise it completes them, and that includes `limit_unseen`.
void audit(const Network& network, const Audit& job, Estimates& estimates);

/// Throws if there are too few effective samples for an answer.
void require_enough(double effective, std::uint64_t samples);
/// Whether an estimate is too far from the truth for its error.
bool is_refuted(double estimate, double error, double truth);

/// Gives each state that was never drawn an upper limit as its error, unless it is plainly impossible.
void limit_unseen(const Network& network, std::span<const NodeId> targets, Estimates& estimates);

}  // namespace qbn::sampling
