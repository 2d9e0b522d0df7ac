// Turns the lexer's tokens into those that the parser wants: every statement and row ends in an End, the braces of a
// body are told from those of a set and are balanced, and newlines inside other brackets are gone.
#pragma once

#include "compiler/front/syntax/lexer.h"
#include "compiler/support/error.h"

namespace qbn::syntax {

class Layout {
 public:
  Layout(const Source& source, std::size_t offset, Report& report);

  [[nodiscard]] bool finished() const { return finished_; }
  /// The next line with its bodies, and then an EndOfText. They last until the next call.
  std::span<const Token> next_line() { return read(false); }
  /// All remaining lines, and then an EndOfText.
  std::span<const Token> rest() { return read(true); }

 private:
  struct Bracket {
    Token token;
    bool after_if;  ///< It is the body of an `if`, so `else {` may follow it.
  };

  std::span<const Token> read(bool to_the_end);
  void take_newline(Token token);
  void take(Token token);
  void open(Token& token);
  void close_curly(Token& token);
  void finish();
  void insert(Token::Kind kind, std::uint32_t offset) { out_.push_back({.kind = kind, .offset = offset}); }
  [[nodiscard]] Token after(Token token) const { return next_token(source_.text, token.offset + token.length); }
  [[nodiscard]] bool in_body() const { return open_.empty() || open_.back().token.kind == Token::Kind::OpenBody; }
  [[nodiscard]] Token::Kind last_kind() const { return out_.empty() ? Token::Kind::End : out_.back().kind; }

  const Source& source_;
  Report& report_;
  Token next_;
  std::vector<Token> out_;
  std::vector<Bracket> open_;
  std::vector<Token::Kind> line_starts_;    ///< The first token of the current line, by depth.
  std::optional<std::size_t> if_body_end_;  ///< Where in `out_` the body of an `if` last closed.
  bool finished_ = false;
};

}  // namespace qbn::syntax
