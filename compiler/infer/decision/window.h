// The network of Oku's Figure 3: the remembered steps, the planned ones, and a reward node that is
// taken to be true.
#pragma once

#include "compiler/infer/decision/policy.h"

namespace qbn::decision {

struct Window {
  Network network;              ///< With the reward as its only evidence.
  std::vector<NodeId> actions;  ///< The planned ones.
  std::vector<NodeId> past;     ///< Those that `findings_of` gives states for.
};

/// For the remembered steps of a history.
std::vector<State> findings_of(const Pomdp& pomdp, std::span<const Step> history);
Window make_window(const Pomdp& pomdp, std::span<const Step> history);

}  // namespace qbn::decision
