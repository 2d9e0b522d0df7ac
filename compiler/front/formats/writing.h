// What the writers of models have in common.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

/// Refuses, each by name, whatever is more than nodes with numbers. `format` completes "... cannot hold".
void require_plain(const Network& network, std::string_view format);
void require_numbers(const Network& network, std::string_view format);
void require_static(const Network& network, std::string_view format);

/// The node's full table over `parents`, which include its own, with the child fastest.
std::vector<double> full_table(const Network& network, const Node& node, std::span<const NodeId> parents);
inline std::vector<double> full_table(const Network& network, const Node& node) {
  return full_table(network, node, node.parents);
}

/// An observation as weights of 0 and 1.
Potential as_potential(const Network& network, const Observation& observation);

/// With a line for each `width` of them.
std::string number_lines(std::span<const double> numbers, std::size_t width, std::string_view indent);

/// The edges of its intervals. Empty if it has none, or if only the names of its states can tell them.
std::string edges_text(const Node& node, std::string_view separator, std::string_view infinity);

const Notes& notes_of(const Network& network, NodeId node);
/// Those that `read_note` reads.
std::vector<std::string> note_properties(const Notes& notes);

/// ASCII letters, digits and underscores, with a letter first.
bool is_identifier(std::string_view name);
/// Distinct identifiers that are not `reserved`. A name that is one already is kept.
std::vector<std::string> identifiers_for(std::span<const std::string_view> names,
                                         std::span<const std::string_view> reserved = {});

}  // namespace qbn
