// The syntax tree of a model file. ANTLR stays behind `parse.h`.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "compiler/support/source.h"

namespace qbn::ast {

enum class Operator : std::uint8_t {
  Weight,
  Range,
  Or,
  And,
  Equal,
  NotEqual,
  In,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Add,
  Subtract,
  Multiply,
  Divide,
  Modulo,
};

struct OperatorInfo {
  std::string_view spelling;
  int precedence;
};

/// By Operator. A higher precedence binds tighter.
constexpr std::array<OperatorInfo, 16> operators{{
    {"@", 0},
    {"..", 1},
    {"||", 2},
    {"&&", 3},
    {"==", 4},
    {"!=", 4},
    {"in", 4},
    {"<", 5},
    {"<=", 5},
    {">", 5},
    {">=", 5},
    {"+", 6},
    {"-", 6},
    {"*", 7},
    {"/", 7},
    {"%", 7},
}};

struct Statement;

struct Expression {
  enum class Kind : std::uint8_t {
    Number,       ///< `number`
    Unknown,      ///< `?`
    Name,         ///< `text`
    Not,          ///< operand
    Negate,       ///< operand
    Previous,     ///< operand
    Chain,        ///< operands joined by `operators` of one precedence
    Conditional,  ///< condition, then, else
    Call,         ///< `text`(operands), of which the last `controllers` follow `unless`
    Index,        ///< the first operand, subscripted by the rest
    Field,        ///< operand.`text`
    List,         ///< elements, or one element and then clauses
    Set,          ///< likewise
    Record,       ///< keys and values in turn, or one of each and then clauses
    For,          ///< a clause: `text` in operand
    Filter,       ///< a clause: operand
    Table,        ///< parents, and `rows`
  };

  Kind kind = Kind::Number;
  bool quoted = false;
  std::uint32_t controllers = 0;
  Location location;
  double number = 0;
  std::string text;
  std::vector<Expression> operands;
  std::vector<Operator> operators;
  std::vector<Statement> rows;

  /// For a List, Set or Record.
  [[nodiscard]] bool has_clauses() const {
    return !operands.empty() && (operands.back().kind == Kind::For || operands.back().kind == Kind::Filter);
  }
};

struct Name {
  std::string text;
  Location location;
};

struct Statement {
  enum class Kind : std::uint8_t {
    Type,  ///< `name` = expression; Param and Let likewise
    Param,
    Let,
    Node,  ///< `name`[`indices`], with its type and its distribution or, if `is_function`, value; then any `initially`
    Observe,  ///< expression; Query to Fitted likewise
    Query,
    Import,
    Agent,
    Weigh,
    Assert,
    Fitted,

    Function,  ///< `name`(`parameters`) = expression; also a kind of node
    Network,   ///< `name`(`parameters`) `body`
    Use,       ///< a call, under `name`[`indices`] unless that is empty
    For,       ///< `name` in expression `body`
    If,        ///< expression `body` `otherwise`
    Row,       ///< patterns, and then the outcome
    Broken,    ///< a syntax error, which has been reported
  };

  Kind kind = Kind::Broken;
  bool is_function = false;
  Location location;
  Name name;
  std::vector<Name> parameters;
  std::vector<Expression> indices;
  std::vector<Expression> expressions;
  std::vector<Statement> body;
  std::vector<Statement> otherwise;
};

struct File {
  std::vector<Statement> statements;
  /// What broken statements may have declared. Uses of these are not reported as further errors.
  std::vector<std::string> broken_names;
};

}  // namespace qbn::ast
