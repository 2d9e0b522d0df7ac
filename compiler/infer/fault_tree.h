// A condition as a function of independent events: the `bool` roots that it reads.
#pragma once

#include "compiler/infer/diagram/cut_sets.h"

namespace qbn {

/// The state that means true, if the node is of the type `bool`, as any format spells it.
std::optional<State> true_state(const Node& node);

class FaultTree {
 public:
  /// A root that is observed or set counts as a constant. If the condition is no such
  /// function, or other evidence bears on it, that is an Error that names the cause. Past the `memory` there is one
  /// too.
  FaultTree(const Network& network, const ExprPtr& condition, double memory);

  [[nodiscard]] diagram::CutSets cut_sets() const;
  /// By node, and so is the next.
  [[nodiscard]] std::vector<double> birnbaum() const;
  std::vector<double> probabilities;

 private:
  template <class Work>
  auto metered(const Work& work) const;

  double memory_;
  std::vector<diagram::Module> modules_;
};

}  // namespace qbn
