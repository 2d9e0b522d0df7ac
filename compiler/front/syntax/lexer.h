// Splits bytes into tokens, and drops spaces and comments. It never fails: a byte that starts no token is a Stray.
#pragma once

#include "compiler/front/syntax/ast.h"

namespace qbn::syntax {

struct Token {
  /// The order matters: layout.cpp tests ranges of these.
  enum class Kind : std::uint8_t {
    // Keywords that start a statement, and are free for use as names elsewhere.
    Type,
    Param,
    Let,
    Node,
    Observe,
    Query,
    Import,
    Function,  ///< Also `kind`.
    Network,
    Use,
    Agent,
    Weigh,
    Assert,
    // Other names.
    Table,
    Then,
    Unless,
    In,
    Identifier,
    String,
    // Whatever else starts a value.
    Number,
    Unknown,
    OpenRound,
    OpenSquare,
    OpenCurly,
    If,
    Not,
    Prev,
    Sign,  ///< `+` or `-`, which is an operator too.

    Operator,
    For,
    Else,
    Initially,
    CloseRound,
    CloseSquare,
    CloseCurly,
    Comma,
    Colon,
    Dot,
    Equals,
    Tilde,
    Arrow,
    End,  ///< `;` or a newline.
    Stray,
    EndOfText,
    // Only the layout makes these.
    OpenBody,
    CloseBody,
    Fitted,
  };

  Kind kind = Kind::EndOfText;
  ast::Operator op = ast::Operator::In;  ///< If it `is_infix`.
  std::uint32_t offset = 0;
  std::uint32_t length = 0;

  [[nodiscard]] bool is_infix() const { return kind == Kind::Operator || kind == Kind::Sign || kind == Kind::In; }
  [[nodiscard]] Location in(const Source& source) const { return {&source, offset, length}; }
};

/// The first token from `offset` on.
Token next_token(const std::string& text, std::uint32_t offset);

}  // namespace qbn::syntax
