// Nodes as they are named in options.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

/// Also in quotes, or in another letter case.
std::optional<NodeId> match_node(const Network& network, std::string_view name);
[[noreturn]] void refuse_node(const Network& network, Location name);
/// `name` lies in one of the network's sources.
NodeId find_node(const Network& network, Location name);

/// Each list is like "a, x[1,2], y", where a name may also stand for all its indexed nodes or a whole sub-network.
std::vector<NodeId> find_only(Network& network, std::span<const std::string> lists, const char* option = "--only");

/// The nodes of a question that is compiled ahead of its data. No outputs means all.
struct Ends {
  std::vector<NodeId> inputs;
  std::vector<NodeId> outputs;
};
Ends find_ends(Network& network, std::span<const std::string> inputs, std::span<const std::string> outputs);

/// At the commas that are outside brackets and quotes.
std::vector<Location> split_list(Location list);

/// The part of `location` from `start` on, without spaces at its ends.
Location trimmed(Location location, std::size_t start, std::size_t length = std::string_view::npos);

}  // namespace qbn
