// From ANTLR's parse tree to the syntax tree.
#pragma once

#include "QbnParser.h"
#include "compiler/front/syntax/ast.h"
#include "compiler/support/error.h"

namespace qbn {

std::vector<ast::Statement> read_lines(const Source& source, const std::vector<QbnParser::LineContext*>& lines,
                                       Report& report, std::vector<std::string>& broken_names);

ast::Expression read_expression(const Source& source, QbnParser::ExpressionContext& context);

/// A name without its quotes, in which a backslash keeps a quote or a backslash after it.
std::string unquote(std::string_view text);

}  // namespace qbn
