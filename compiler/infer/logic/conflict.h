// Why evidence is impossible.
#pragma once

#include <optional>

#include "compiler/ir/network.h"

namespace qbn {

struct Conflict {
  /// Impossible together, though not without any one of them; in the order given.
  std::vector<std::string> evidence;
  /// A least set of table rows, gates and other nodes that forbid it, if that was quick to find.
  std::vector<Diagnostic> reasons;
};

/// Nothing if the evidence is possible or, with `quickly`, if finding out takes too long.
std::optional<Conflict> find_conflict(const Network& network, bool quickly);

/// The Error for impossible evidence, with its explanation where that is quick to find.
[[noreturn]] void throw_impossible(const Network& network, Location location = {},
                                   std::string_view what = "the evidence is impossible");

}  // namespace qbn
