// A Network as readable source, with repeated rows folded into patterns.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

std::string write_qbn(const Network& network);
std::string write_dbn(const Network& network);
/// A .qbn with some whole lines before each node.
std::string write_with_remarks(const Network& network, std::span<const std::string> remarks);

/// In quotes where it needs them.
std::string spelt_name(std::string_view name);
/// A whole number needs none.
std::string spelt_state(std::string_view name);
/// Always in quotes.
std::string quoted_name(std::string_view name);

}  // namespace qbn
