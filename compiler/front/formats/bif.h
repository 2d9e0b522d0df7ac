// The Bayesian Interchange Format, in the dialects of JavaBayes, bnlearn, aGrUM and pgmpy.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

Network read_bif(const SourcePtr& source, Report& report);
std::string write_bif(const Network& network);

}  // namespace qbn
