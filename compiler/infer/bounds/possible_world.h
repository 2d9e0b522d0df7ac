// Where zeros leave so few worlds that guided search meets none, the SAT solver finds one or shows that there is none.
#pragma once

#include "compiler/infer/bounds/log_network.h"

namespace qbn::bounds {

struct PossibleWorld {
  bool is_refuted = false;
  std::optional<std::vector<State>> states;
};

/// Neither, if so many seconds of work leave it open.
PossibleWorld find_possible_world(const LogNetwork& network, double seconds);

}  // namespace qbn::bounds
