// Samplers that draw each node after its parents, in independent attempts.
#pragma once

#include "compiler/infer/sampling/draw.h"
#include "compiler/infer/sampling/sampler.h"

namespace qbn::sampling {

/// Ancestral sampling draws fixed nodes too, and rejects an attempt in which one differs.
/// Likelihood weighting multiplies the attempt's weight by the fixed state's probability instead.
class ForwardSampler final : public Sampler {
 public:
  ForwardSampler(Model made, std::span<const NodeId> targets, bool weighs);

  void write_draw(Builder& b, const Buffers& buffers, int lanes) override;

 private:
  struct Attempts {
    NodeCode code;
    runtime::RandomLanes random;
    Value log_weight;
    Value log_ratio;  ///< Of a Guard.
  };

  Value draw(Attempts& attempts, NodeId node);
  Value log_likelihood(NodeCode& code, NodeId node);
  void correct(Attempts& attempts, NodeId node) const;

  std::vector<Form> forms_;
  std::vector<NodeId> order_;  ///< Without the nodes that neither targets nor evidence depend on.
};

}  // namespace qbn::sampling
