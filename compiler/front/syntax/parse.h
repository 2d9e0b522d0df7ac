#pragma once

#include "compiler/front/syntax/ast.h"
#include "compiler/support/error.h"

namespace qbn {

/// Reports every syntax error, and keeps the statements around them.
ast::File parse_file(const Source& source, Report& report);

/// The text from `offset` on as one expression. It throws on a syntax error.
ast::Expression parse_expression(const Source& source, std::size_t offset);

}  // namespace qbn
