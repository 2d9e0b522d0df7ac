// GeNIe's XDSL, with deterministic, noisy-MAX and temporal nodes.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

Network read_xdsl(const SourcePtr& source, Report& report);
std::string write_xdsl(const Network& network);

}  // namespace qbn
