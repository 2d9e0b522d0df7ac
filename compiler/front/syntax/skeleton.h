// Runs the generated parser on the tokens of one statement. Nothing else sees ANTLR.
//
// A skeleton is a syntax tree that refers to tokens by position: a Location counts tokens and not bytes, and the
// `number` of an expression is the position of the token that has its text or its value.
#pragma once

#include "compiler/front/syntax/lexer.h"
#include "compiler/support/error.h"

namespace qbn::syntax {

class SkeletonParser {
 public:
  SkeletonParser(const Source& source, Report& report);
  SkeletonParser(const SkeletonParser&) = delete;
  SkeletonParser& operator=(const SkeletonParser&) = delete;
  ~SkeletonParser();

  struct Line {
    std::span<const ast::Statement> statements;  ///< None if the line is empty or broken.
    bool is_sound;                               ///< No error was reported.
  };
  Line read_line(std::span<const Token> tokens, ast::Arena& arena);
  /// It throws on an error.
  ast::Expression read_expression(std::span<const Token> tokens, ast::Arena& arena);

  /// What broken statements may have declared.
  [[nodiscard]] std::span<const Token> broken_names() const;

 private:
  struct Antlr;
  std::unique_ptr<Antlr> antlr_;
};

/// The bytes of some tokens.
inline Location bytes_of(Location positions, std::span<const Token> tokens, const Source& source) {
  if (positions.length == 0) return {};
  return tokens[positions.offset].in(source).through(tokens[positions.offset + positions.length - 1].in(source));
}

}  // namespace qbn::syntax
