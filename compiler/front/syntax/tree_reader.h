// From ANTLR's parse tree to a skeleton; see skeleton.h.
#pragma once

#include "QbnParser.h"
#include "compiler/front/syntax/skeleton.h"

namespace qbn::syntax {

/// What is being parsed. The start and stop of one of ANTLR's tokens are positions among these.
struct Input {
  const Source& source;
  std::span<const Token> tokens;

  [[nodiscard]] const Token& token(const antlr4::Token& given) const { return tokens[given.getStartIndex()]; }
  [[nodiscard]] Location bytes(const antlr4::Token& given) const {
    return token(given).in(source).through(tokens[given.getStopIndex()].in(source));
  }
};

std::span<const ast::Statement> read_lines(const Input& input, const std::vector<QbnParser::LineContext*>& lines,
                                           ast::Arena& arena, Report& report, std::vector<Token>& broken_names);

ast::Expression read_expression(const Input& input, QbnParser::ExpressionContext& context, ast::Arena& arena);

}  // namespace qbn::syntax
