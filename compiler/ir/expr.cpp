#include "compiler/ir/expr.h"

#include <tsl/robin_set.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "compiler/ir/decimal.h"

namespace qbn {
namespace {

constexpr Bounds unbounded{-std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity(), false};

/// Without a call to `floor`, for which plain x86-64 has no instruction.
bool is_small_whole(double x) { return std::abs(x) < 0x1p31 && x == static_cast<std::int32_t>(x); }

bool is_whole(double value) { return is_small_whole(value) || (std::isfinite(value) && value == std::floor(value)); }

Bounds hull(Bounds a, Bounds b) { return {std::min(a.low, b.low), std::max(a.high, b.high), a.whole && b.whole}; }

Bounds bounds_of(double value) { return std::isnan(value) ? unbounded : Bounds{value, value, is_whole(value)}; }

Bounds bounds_of(Operation operation, const std::vector<ExprPtr>& operands) {
  Bounds result = operands[0]->bounds;
  switch (operation) {
    case Operation::Abs:
      return {0, std::max(-result.low, result.high), result.whole};
    case Operation::Floor:
      return {std::floor(result.low), std::floor(result.high), std::isfinite(result.high - result.low)};
    case Operation::Exp:
    case Operation::Log:
      return operation == Operation::Log && !(result.low > 0)
                 ? unbounded
                 : Bounds{apply(operation, result.low), apply(operation, result.high), false};
    case Operation::Power: {
      // From a base above 0 it is monotonic in both. From any other, a constant whole exponent at least limits its
      // size.
      const Bounds exponent = operands[1]->bounds;
      const auto corner = [](double a, double b) { return bounds_of(std::pow(a, b)); };
      const bool whole = result.whole && exponent.whole && exponent.low >= 0;
      if (result.low <= 0 && !(exponent.low >= 0 && (exponent.whole || result.low == 0))) return unbounded;
      const double top = std::max(-result.low, result.high);
      const Bounds corners =
          hull(hull(corner(std::max(result.low, 0.0), exponent.low), corner(std::max(result.low, 0.0), exponent.high)),
               hull(corner(top, exponent.low), corner(top, exponent.high)));
      return {result.low < 0 ? -corners.high : corners.low, corners.high, whole};
    }
    case Operation::If:
      return hull(operands[1]->bounds, operands[2]->bounds);
    case Operation::Modulo: {
      const Bounds divisor = operands.back()->bounds;
      const bool plain = operands.size() == 2 && result.whole && divisor.whole && divisor.low > 0;
      return plain ? Bounds{0, divisor.high - 1, true} : unbounded;
    }
    case Operation::Add:
    case Operation::Subtract:
    case Operation::Multiply:
    case Operation::Divide:
    case Operation::Min:
    case Operation::Max:
      for (const ExprPtr& operand : std::span(operands).subspan(1)) {
        const Bounds next = operand->bounds;
        const bool divides = operation == Operation::Divide;
        if (divides && next.low <= 0 && next.high >= 0) return unbounded;
        const auto corner = [&](double a, double b) { return bounds_of(apply(operation, a, b)); };
        const Bounds corners = hull(hull(corner(result.low, next.low), corner(result.low, next.high)),
                                    hull(corner(result.high, next.low), corner(result.high, next.high)));
        result = {corners.low, corners.high, corners.whole && result.whole && next.whole && !divides};
      }
      return result;
    default:
      return {0, 1, true};
  }
}

/// `value_of` gives each operand's value.
template <class ValueOf>
double combine(Operation operation, const std::vector<ExprPtr>& operands, ValueOf value_of) {
  double result = value_of(*operands[0]);
  if (operation == Operation::If) return value_of(*operands[result != 0 ? 1 : 2]);
  if (is_unary(operation)) return apply(operation, result);
  const Operation step = operation == Operation::AtMostOne ? Operation::Add : operation;
  for (std::size_t i = 1; i < operands.size(); ++i) result = apply(step, result, value_of(*operands[i]));
  return operation == Operation::AtMostOne ? apply(Operation::LessEqual, result, 1) : result;
}

/// Merges nested conjunctions or disjunctions and drops neutral constants.
ExprPtr simplify_logic(Operation operation, std::vector<ExprPtr>& operands) {
  const double neutral = operation == Operation::And ? 1 : 0;
  const auto stays = [&](const ExprPtr& each) {
    return each->operation != operation && each->operation != Operation::Constant;
  };
  if (operands.size() > 1 && std::ranges::all_of(operands, stays)) return nullptr;
  std::vector<ExprPtr> flat;
  for (ExprPtr& operand : operands) {
    if (operand->operation == operation) {
      flat.insert(flat.end(), operand->operands.begin(), operand->operands.end());
    } else if (operand->operation != Operation::Constant) {
      flat.push_back(std::move(operand));
    } else if (operand->constant != neutral) {
      return operand;
    }
  }
  operands = std::move(flat);
  if (operands.size() > 1) return nullptr;
  return operands.empty() ? make_constant(neutral) : operands[0];
}

/// The folded form of an operation on constants and look-ups of at most one node, or null.
ExprPtr fold(Operation operation, const std::vector<ExprPtr>& operands) {
  const Expr* lookup = nullptr;
  for (const ExprPtr& operand : operands) {
    if (operand->operation == Operation::Constant) continue;
    if (operand->operation != Operation::Lookup || (lookup != nullptr && lookup->node != operand->node)) return nullptr;
    lookup = operand.get();
  }
  if (lookup == nullptr)
    return make_constant(combine(operation, operands, [](const Expr& leaf) { return leaf.constant; }));
  std::vector<double> values(lookup->values->size());
  for (std::size_t state = 0; state < values.size(); ++state) {
    values[state] = combine(operation, operands,
                            [&](const Expr& leaf) { return leaf.values ? (*leaf.values)[state] : leaf.constant; });
  }
  return make_lookup(lookup->node, std::make_shared<const std::vector<double>>(std::move(values)));
}

}  // namespace

ExprPtr make_constant(double value) {
  const auto make = [](double x) { return std::make_shared<const Expr>(Expr{.constant = x, .bounds = bounds_of(x)}); };
  // False and true are by far the commonest, and so are made once.
  static const std::array<ExprPtr, 2> truths{make(0), make(1)};
  return (value == 0 && !std::signbit(value)) || value == 1 ? truths[value == 1 ? 1 : 0] : make(value);
}

ExprPtr make_lookup(NodeId node, StateValues values) {
  Bounds bounds = bounds_of(values->front());
  for (const double value : *values) bounds = hull(bounds, bounds_of(value));
  return std::make_shared<const Expr>(
      Expr{.operation = Operation::Lookup, .node = node, .values = std::move(values), .bounds = bounds});
}

ExprPtr make_state_test(NodeId node, State states, State state) {
  auto values = std::make_shared<std::vector<double>>(states);
  (*values)[state] = 1;
  return make_lookup(node, std::move(values));
}

ExprPtr make_expr(Operation operation, std::vector<ExprPtr> operands) {
  if (operation == Operation::And || operation == Operation::Or) {
    if (ExprPtr simple = simplify_logic(operation, operands)) return simple;
  }
  if (operands.empty()) return make_constant(operation == Operation::AtMostOne ? 1 : 0);
  if (ExprPtr folded = fold(operation, operands)) return folded;
  Expr expr{.operation = operation, .bounds = bounds_of(operation, operands)};
  for (const ExprPtr& operand : operands) {
    expr.size += operand->size;
    expr.depth = std::max(expr.depth, operand->depth + 1);
  }
  expr.operands = std::move(operands);
  return std::make_shared<const Expr>(std::move(expr));
}

ExprPtr make_not(ExprPtr operand) { return make_expr(Operation::Equal, {std::move(operand), make_constant(0)}); }

double apply(Operation operation, double a, double b) {
  // Most formulas only count, and small whole numbers need none of the rounding that decimal.h does.
  const bool plain = is_small_whole(a) && is_small_whole(b);
  using Decimals = decimal::Arithmetic<double>;
  if (!plain && operation >= Operation::Equal) a = Decimals::beside(a, b);
  switch (operation) {
    case Operation::Abs:
      return std::abs(a);
    case Operation::Floor:
      return std::floor(a);
    case Operation::Exp:
      return std::exp(a);
    case Operation::Log:
      return std::log(a);
    case Operation::Power:
      return std::pow(a, b);
    case Operation::Add:
      return plain ? a + b : Decimals{}.add(a, b);
    case Operation::Subtract:
      return plain ? a - b : Decimals{}.subtract(a, b);
    case Operation::Multiply:
      return plain ? a * b : Decimals{}.multiply(a, b);
    case Operation::Divide:
      return plain ? a / b : Decimals{}.divide(a, b);
    case Operation::Modulo:
      return plain ? a - b * std::floor(a / b) : Decimals{}.modulo(a, b);
    case Operation::Min:
    case Operation::And:
      return a < b ? a : b;
    case Operation::Max:
    case Operation::Or:
      return a > b ? a : b;
    case Operation::Equal:
      return a == b ? 1 : 0;
    case Operation::Less:
      return a < b ? 1 : 0;
    case Operation::LessEqual:
      return a <= b ? 1 : 0;
    default:
      throw std::logic_error("not an operation on one or two numbers");
  }
}

double evaluate(const Expr& expr, Assignment assignment) {
  if (expr.operation == Operation::Constant) return expr.constant;
  if (expr.operation == Operation::Lookup) return (*expr.values)[assignment[expr.node]];
  return combine(expr.operation, expr.operands, [&](const Expr& operand) { return evaluate(operand, assignment); });
}

void collect_nodes(const Expr& expr, std::vector<NodeId>& nodes) {
  if (expr.operation == Operation::Lookup) nodes.push_back(expr.node);
  for (const ExprPtr& operand : expr.operands) collect_nodes(*operand, nodes);
}

void remove_repeats(std::vector<NodeId>& nodes) {
  // Up to this length, comparing all pairs is quicker than hashing.
  if (constexpr std::size_t short_list = 32; nodes.size() <= short_list) {
    auto end = nodes.begin();
    for (const NodeId node : nodes) {
      if (std::find(nodes.begin(), end, node) == end) *end++ = node;
    }
    return void(nodes.erase(end, nodes.end()));
  }
  // Ids often come at a fixed stride, which a table of a power of two in size would pile up.
  tsl::robin_pg_set<std::uint32_t> seen(2 * nodes.size());
  std::erase_if(nodes, [&](NodeId node) { return !seen.insert(node).second; });
}

std::vector<NodeId> nodes_of(const Expr& expr) {
  std::vector<NodeId> nodes;
  collect_nodes(expr, nodes);
  remove_repeats(nodes);
  return nodes;
}

std::vector<ExprPtr> conjuncts_of(const ExprPtr& expr) {
  return expr->operation == Operation::And ? expr->operands : std::vector{expr};
}

}  // namespace qbn
