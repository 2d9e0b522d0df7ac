// From text to the syntax tree. lexer.h finds tokens, and layout.h decides where statements and bodies end.
//
// A long model is a generated one, in which thousands of statements differ only in their names and numbers. So ANTLR
// parses each sequence of token kinds once, to a skeleton, and each statement is a copy of that with its own words.
#pragma once

#include "compiler/front/syntax/ast.h"
#include "compiler/support/error.h"

namespace qbn {

/// Reports every syntax error, and keeps the statements around them.
ast::File parse_file(const Source& source, Report& report);

/// The text from `offset` on as one expression. It throws on a syntax error.
ast::Expression parse_expression(const Source& source, std::size_t offset, ast::Arena& arena);

}  // namespace qbn
