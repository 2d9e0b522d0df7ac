// XMLBIF 0.2 and 0.3.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

Network read_xmlbif(const SourcePtr& source, Report& report);
std::string write_xmlbif(const Network& network);

}  // namespace qbn
