// A `fitted` block holds the learnt numbers that have no single place in the text:
//
//     fitted {
//       "x[1]": 0.3,
//       y: {"a=true, b=low": {on: 0.9, off: 0.1}},
//     }
//
// It names rows as `row_labels` does. In a .dbn, "initially x" is x at step 1.
#pragma once

#include "compiler/graph/network.h"
#include "compiler/syntax/ast.h"

namespace qbn::elaborate {

void apply_fitted_block(const ast::Expression& block, Network& network, Report& report);

}  // namespace qbn::elaborate
