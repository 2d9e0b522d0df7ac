// The restricted networks of Takahashi and Ichisugi: binary OR, gate and exclusive nodes over free
// roots, with evidence on single nodes.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

/// An Error names everything that is outside that form.
void require_restricted(const Network& network);

/// The text of a restricted model whose solutions correspond one to one with those of `network`.
std::string to_restricted(const Network& network);

}  // namespace qbn
