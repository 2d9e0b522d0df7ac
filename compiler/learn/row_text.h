// Learnt numbers as the language spells them.
#pragma once

#include "compiler/graph/network.h"

namespace qbn::learn {

/// Six digits of the number or of what it lacks to 1, so that nothing possible is rounded away.
std::string probability_text(double p);

/// As a list if `like` is one; otherwise as one number for a bool or a weight, and else by state.
std::string row_text(const Node& node, std::size_t row, std::string_view like = {});

struct BlockEntry {
  const Network* slice;
  const Node* node;
  bool initially;
  std::vector<std::size_t> rows;
};

/// See elaborate/fitted.h.
std::string fitted_block(std::span<const BlockEntry> entries);

}  // namespace qbn::learn
