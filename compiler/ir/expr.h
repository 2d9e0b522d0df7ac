// Expressions over nodes. Every value is a double: truth is 0 or 1, and the front end gives each
// symbolic state a number of its own. Whatever depends on a single node is folded into one
// Lookup, so `j != 3` is as cheap as `j`.
#pragma once

#include "compiler/ir/domain.h"

namespace qbn {

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;
using StateValues = std::shared_ptr<const std::vector<double>>;

enum class Operation : std::uint8_t {
  Constant,
  Lookup,  ///< A value for each state of one node.
  Abs,
  Floor,
  Exp,
  Log,
  If,
  AtMostOne,
  // The rest fold their operands from the left.
  Add,
  Subtract,
  Multiply,
  Divide,
  Modulo,  ///< With the sign of the divisor.
  Power,
  Min,
  Max,
  And,
  Or,
  Equal,
  Less,
  LessEqual,
};

constexpr bool is_unary(Operation operation) { return operation >= Operation::Abs && operation <= Operation::Log; }

/// Encloses an expression's values; it may be wider than they are.
struct Bounds {
  double low = 0;
  double high = 0;
  bool whole = false;
};

struct Expr {
  Operation operation = Operation::Constant;
  std::vector<ExprPtr> operands;
  double constant = 0;
  NodeId node;
  StateValues values;
  Bounds bounds;
  std::uint64_t size = 1;  ///< As a tree, counting shared parts each time.
  std::uint32_t depth = 1;
};

ExprPtr make_constant(double value);
ExprPtr make_lookup(NodeId node, StateValues values);
/// Whether `node`, which has `states` states, is in `state`.
ExprPtr make_state_test(NodeId node, State states, State state);
ExprPtr make_expr(Operation operation, std::vector<ExprPtr> operands);
ExprPtr make_not(ExprPtr operand);

/// One step of an operation that folds, or a unary operation on `a`. See decimal.h for the rounding.
double apply(Operation operation, double a, double b = 0);
double evaluate(const Expr& expr, Assignment assignment);

/// Appends the nodes that `expr` reads, with repeats.
void collect_nodes(const Expr& expr, std::vector<NodeId>& nodes);
/// Keeps the first of each.
void remove_repeats(std::vector<NodeId>& nodes);
std::vector<NodeId> nodes_of(const Expr& expr);

/// The operands of a conjunction, or else the expression itself.
std::vector<ExprPtr> conjuncts_of(const ExprPtr& expr);

}  // namespace qbn
