// Cassandra's POMDP files, as a dynamic network with the nodes `action`, `state` and `observation`.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

Network read_pomdp(const SourcePtr& source, Report& report);

}  // namespace qbn
