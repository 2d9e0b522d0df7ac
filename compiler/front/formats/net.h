// Hugin's NET language, as Hugin, SamIam and bnlearn write it, with the classes of its .oobn files.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

Network read_net(const SourcePtr& source, Report& report);
std::string write_net(const Network& network);

}  // namespace qbn
