// A `fitted` block replaces what the declarations say, and so may cancel a -D that was meant to change
// them. A param can reach a row through any chain of constants, functions and sub-networks, so this does
// not follow it. It compares the model with one that is built without that -D, in the cells that the block replaces.
#pragma once

#include "compiler/front/syntax/ast.h"
#include "compiler/ir/network.h"

namespace qbn::elaborate {

/// Fails if the block undoes a change that `param` has made. Neither network has had a block applied.
void refuse_cancelled_param(const ast::Expression& block, const SourceMap::Override& param, const Network& with,
                            const Network& without);

}  // namespace qbn::elaborate
