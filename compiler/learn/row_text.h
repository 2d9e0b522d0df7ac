// Learnt numbers as the language spells them.
#pragma once

#include "compiler/ir/network.h"

namespace qbn::learn {

/// Six digits of the number or of what it lacks to 1, so that nothing possible is rounded away.
/// One that `is_exact` keeps all the digits that it can have been written with.
std::string probability_text(double p, bool is_exact);

/// As a list if `like` is one; otherwise as one number for a bool or a weight, and else by state.
std::string row_text(const Node& node, std::size_t row, bool is_exact, std::string_view like = {});

struct BlockEntry {
  const Network* slice;
  const Node* node;
  bool initially;
  std::vector<std::size_t> rows;
  std::vector<bool> is_exact;  ///< By row of the node.
  bool is_packed;              ///< It is written whole, in the short form for a large table.
};

/// Appends a block; see front/elaborate/fitted.h.
void add_fitted_block(std::string& text, std::span<const BlockEntry> entries, std::string_view newline);

}  // namespace qbn::learn
