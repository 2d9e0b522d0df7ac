// What a model says about its nodes once they exist: observe, weigh, assert and query.
#pragma once

#include "compiler/front/elaborate/declarations.h"

namespace qbn::elaborate {

void add_directives(const Declarations& declarations, Evaluator& evaluator, Network& network, Report& report);

}  // namespace qbn::elaborate
