// The parts of the language that only a .dbn has. While such a file is read, node i has the id 2i,
// and 2i + 1 stands for it one step earlier, so `prev` works before the nodes have been counted.
#pragma once

#include <map>
#include <optional>

#include "compiler/front/elaborate/value.h"
#include "compiler/ir/dynamics.h"

namespace qbn::elaborate {

constexpr bool is_earlier(std::uint32_t node) { return node % 2 == 1; }

/// A node, a formula or a list of them, one step earlier.
Value previous(const Value& value, Location location);

struct Slices {
  Network interleaved;
  std::map<std::uint32_t, Node> initial;  ///< The nodes that are different at step 1.
  std::optional<Value> agent;
};

/// Gives the ids of ir/dynamics.h, and reports what is wrong with either slice.
Network separate_slices(Slices slices, Report& report);

}  // namespace qbn::elaborate
