// A `fitted` block holds the learnt numbers that have no single place in the text:
//
//     fitted {
//       "x[1]": 0.3,
//       y: {"a=true, b=low": {on: 0.9, off: 0.1}},
//     }
//
// It names rows as `row_labels` does. In a .dbn, "initially x" is x at step 1.
//
// A large table is packed. First come its axes, the parents and then the node, each with its states so
// that a change to the model is noticed. Then come all its cells, with the last axis fastest. They are
// in quotes, because a syntax tree takes hundreds of bytes for each number:
//
//       y: [["a: false, true", "y: on, off"], "0.9 0.1 0.25", "0.75"],
#pragma once

#include "compiler/front/syntax/ast.h"
#include "compiler/ir/network.h"

namespace qbn::elaborate {

/// Unless it `must_fit`, numbers that no longer fit the model are left out with a warning.
void apply_fitted_block(const ast::Expression& block, Network& network, bool must_fit, Report& report);

/// Gets the node's slice, the node with the numbers of its declaration, the row, its new numbers, and their place.
using RowVisitor =
    std::function<void(std::size_t slice, const Node&, std::size_t row, std::span<const double>, Location)>;

/// Shows each row that the block would replace, as far as it fits the model. A cell with no number yet is NaN.
void visit_fitted_rows(const ast::Expression& block, const Network& network, const RowVisitor& visit);

std::string axis_text(const Node& node);

}  // namespace qbn::elaborate
