// Operators on Values. On constants they compute; on nodes they build formulas.
#pragma once

#include "compiler/front/elaborate/value.h"
#include "compiler/front/syntax/ast.h"

namespace qbn::elaborate {

Value apply_operator(ast::Operator op, const Value& left, const Value& right, Location location);

/// An arithmetic or logical operation over any number of operands.
Value apply_to_all(Operation operation, std::span<const Value> operands, Location location);

}  // namespace qbn::elaborate
