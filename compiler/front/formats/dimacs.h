// DIMACS CNF, with the names of feature models and the weights and projections of the Model Counting Competition.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

Network read_dimacs(const SourcePtr& source, Report& report);
std::string write_dimacs(const Network& network);

}  // namespace qbn
