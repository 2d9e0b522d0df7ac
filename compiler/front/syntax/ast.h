// The syntax tree of a model file. A file may have millions of expressions, so they own nothing: their parts lie in an
// Arena, and their text there or in the Source.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <memory_resource>
#include <span>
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

constexpr int precedence_of(Operator op) { return operators[static_cast<std::size_t>(op)].precedence; }

using Arena = std::pmr::monotonic_buffer_resource;

/// Moves items to an arena.
template <class T>
std::span<T> keep(const std::vector<T>& items, Arena& arena) {
  if (items.empty()) return {};
  T* kept = std::pmr::polymorphic_allocator<T>(&arena).allocate(items.size());
  return {kept, std::uninitialized_copy(items.begin(), items.end(), kept)};
}

struct Statement;

struct Expression {
  enum class Kind : std::uint8_t {
    Number,       ///< `number`
    Unknown,      ///< `?`
    Name,         ///< `text`
    Not,          ///< operand
    Negate,       ///< operand
    Previous,     ///< operand
    Chain,        ///< operands, `joined_by` operators of one precedence; or one name in brackets
    Conditional,  ///< condition, then, else
    Call,         ///< `text`(operands), of which the last `controllers` follow `unless`
    Index,        ///< the first operand, subscripted by the rest
    Field,        ///< operand.`text`
    List,         ///< elements, or one element and then clauses
    Set,          ///< likewise
    Record,       ///< keys and values in turn, or one of each and then clauses
    For,          ///< a clause: `text` in operand
    Filter,       ///< a clause: operand
    Table,        ///< parents, and the rows in `table->body`
  };

  Kind kind = Kind::Number;
  bool quoted = false;
  Operator joined_by = Operator::Weight;  ///< In a Chain, to the operand before this one.
  std::uint32_t controllers = 0;
  Location location;
  union {
    double number = 0;
    const Statement* table;
  };
  std::string_view text;
  std::span<Expression> operands;

  /// For a List, Set or Record.
  [[nodiscard]] bool has_clauses() const {
    return !operands.empty() && (operands.back().kind == Kind::For || operands.back().kind == Kind::Filter);
  }
};

struct Name {
  std::string_view text;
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
  /// For a Row, over all uses of its table. The Evaluator keeps it here, since a table may have millions of rows.
  mutable enum class Reach : std::uint8_t { NotRun, Unreached, Reached } reach = Reach::NotRun;
  Location location;
  Name name;
  std::span<const Name> parameters;
  std::span<const Expression> indices;
  std::span<const Expression> expressions;
  std::span<const Statement> body;
  std::span<const Statement> otherwise;
};

struct File {
  std::unique_ptr<Arena> arena = std::make_unique<Arena>();
  std::deque<Statement> statements;
  /// What broken statements may have declared. Uses of these are not reported as further errors.
  std::vector<std::string_view> broken_names;
};

}  // namespace qbn::ast
