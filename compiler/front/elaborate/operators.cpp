#include "compiler/front/elaborate/operators.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "compiler/support/limits.h"
#include "compiler/support/text.h"

namespace qbn::elaborate {
namespace {

using ast::Operator;

bool is_scalar(const Value& value) {
  return is_constant_scalar(value) || value.is<Formula>() || value.is<Causes>() || value.is<Choice>();
}

/// A name or truth value that a node can never equal is a mistake. A number may just be out of range.
void check_comparable(const Value& subject, const Value& other) {
  const auto* formula = subject.as<Formula>();
  if (formula == nullptr) return;
  if (formula->type && (other.is<Symbol>() || (formula->sort == Sort::Symbol && other.is<bool>()))) {
    state_in(*formula->type, other, formula->name);
  } else if (other.is<Symbol>() && formula->sort != Sort::Symbol) {
    mismatch(other, "a number");
  }
}

bool has_intervals(const Value& value) {
  const auto* node = value.as<Formula>();
  return node != nullptr && node->type != nullptr && node->sort == Sort::Symbol &&
         !node->type->domain->intervals().empty();
}

Value equals(const Value& left, const Value& right, Location location);

Value all_equal(const std::vector<Value>& left, const std::vector<Value>& right, Location location) {
  if (left.size() != right.size()) return {false, location};
  std::vector<Value> parts;
  for (std::size_t i = 0; i < left.size(); ++i) parts.push_back(equals(left[i], right[i], location));
  return apply_to_all(Operation::And, parts, location);
}

/// One look-up, where comparing with each member would make one for each.
Value is_among_constants(const Value& item, std::span<const Value> members, Location location) {
  std::vector<double> codes;
  for (const Value& member : members) {
    check_comparable(item, member);
    codes.push_back(code_of(member));
  }
  const StateOfValue position_of(codes);
  const Expr& lookup = *item.as<Formula>()->expr;
  auto truths = std::make_shared<std::vector<double>>();
  for (const double value : *lookup.values) truths->push_back(position_of(value) != unobserved ? 1 : 0);
  return from_expr(make_lookup(lookup.node, std::move(truths)), Sort::Truth, location);
}

Value is_member(const Value& item, const Value& collection, Location location) {
  if (const auto* range = collection.as<Range>()) {
    if (item.is<Symbol>()) return {false, location};
    if (has_intervals(item)) mismatch(collection, "a set of intervals");
    const ExprPtr x = to_formula(item).expr;
    const auto bound = [](std::int64_t value) { return make_constant(static_cast<double>(value)); };
    std::vector tests{make_expr(Operation::LessEqual, {bound(range->low), x}),
                      make_expr(Operation::LessEqual, {x, bound(range->high)})};
    if (!x->bounds.whole) tests.push_back(make_expr(Operation::Equal, {x, make_expr(Operation::Floor, {x})}));
    return from_expr(make_expr(Operation::And, std::move(tests)), Sort::Truth, location);
  }
  if (item.is<Formula>() && item.as<Formula>()->expr->values && !has_intervals(item)) {
    const std::vector<Value> members = items_of(collection);
    const auto is_exact = [](const Value& each) {
      return is_constant_scalar(each) && code_of(each) == std::floor(code_of(each));
    };
    if (!members.empty() && item.as<Formula>()->expr->bounds.whole && std::ranges::all_of(members, is_exact))
      return is_among_constants(item, members, location);
  }
  std::vector<Value> matches;
  const auto* list = collection.as<List>();
  for (std::size_t i = 0, length = length_of(collection); i < length; ++i) {
    Value match =
        list != nullptr ? equals(item, list->items[i], location) : equals(item, item_of(collection, i), location);
    if (match.is<bool>() && to_truth(match)) return match;
    if (!match.is<bool>()) matches.push_back(std::move(match));
  }
  return apply_to_all(Operation::Or, matches, location);
}

Value equals(const Value& left, const Value& right, Location location) {
  if (left.is<Symbol>() && right.is<Symbol>()) return {left.as<Symbol>()->code == right.as<Symbol>()->code, location};
  if (is_constant_scalar(left) && is_constant_scalar(right)) {
    return {apply(Operation::Equal, code_of(left), code_of(right)) != 0, location};
  }
  if (has_intervals(right) && left.is<double>()) return equals(right, left, location);
  if (has_intervals(left) && right.is<double>()) {
    const Formula& node = *left.as<Formula>();
    const State state = state_in(*node.type, right, node.name);
    return from_expr(make_state_test(node.expr->node, node.type->domain->size(), state), Sort::Truth, location);
  }
  if (left.is<Formula>() || right.is<Formula>() || (is_scalar(left) && is_scalar(right))) {
    check_comparable(left, right);
    check_comparable(right, left);
    return from_expr(make_expr(Operation::Equal, {to_formula(left).expr, to_formula(right).expr}), Sort::Truth,
                     location);
  }
  if (is_collection(left) && is_collection(right)) {
    if (!(left.is<List>() && left.as<List>()->is_set) && !(right.is<List>() && right.as<List>()->is_set)) {
      return all_equal(items_of(left), items_of(right), location);
    }
    std::vector<Value> parts;
    for (const Value& item : items_of(left)) parts.push_back(is_member(item, right, location));
    for (const Value& item : items_of(right)) parts.push_back(is_member(item, left, location));
    return apply_to_all(Operation::And, parts, location);
  }
  if (left.is<Record>() && right.is<Record>()) {
    std::vector<Value> ours;
    std::vector<Value> theirs;
    for (const Record::Entry& entry : left.as<Record>()->entries) ours.push_back(entry.value);
    for (const Record::Entry& entry : left.as<Record>()->entries) {
      for (const Record::Entry& other : right.as<Record>()->entries) {
        if (other.spelling == entry.spelling) theirs.push_back(other.value);
      }
    }
    return theirs.size() == right.as<Record>()->entries.size() ? all_equal(ours, theirs, location)
                                                               : Value{false, location};
  }
  for (const Value* side : {&left, &right}) {
    if (!is_scalar(*side) && !is_collection(*side) && !side->is<Record>() && !side->is<Any>())
      mismatch(*side, "a value");
  }
  return {left.is<Any>() && right.is<Any>(), location};
}

Value ordered(Operation operation, const Value& low, const Value& high, Location location) {
  if (low.is<double>() && high.is<double>()) return {apply(operation, to_number(low), to_number(high)) != 0, location};
  return from_expr(make_expr(operation, {to_arithmetic(low), to_arithmetic(high)}), Sort::Truth, location);
}

Value join(const Value& left, const Value& right, Location location) {
  List joined{items_of(left), left.is<List>() && left.as<List>()->is_set};
  std::ranges::move(items_of(right), std::back_inserter(joined.items));
  if (joined.items.size() > limits::list_length) exceed(location, limits::list_length, "items in a list");
  return share(std::move(joined), location);
}

/// A named number to learn stays linear under arithmetic with constants.
std::optional<Value> with_unknown(Operator op, const Value& left, const Value& right, Location location) {
  const bool comes_first = left.is<Open>();
  const auto* unknown = (comes_first ? left : right).as<Open>();
  const auto* constant = (comes_first ? right : left).as<double>();
  if (unknown == nullptr || constant == nullptr || !unknown->number.is_named()) return std::nullopt;
  double scale = 1;
  double shift = 0;
  if (op == Operator::Add) {
    shift = *constant;
  } else if (op == Operator::Subtract) {
    std::tie(scale, shift) = comes_first ? std::pair(1.0, -*constant) : std::pair(-1.0, *constant);
  } else if (*constant != 0 && (op == Operator::Multiply || (op == Operator::Divide && comes_first))) {
    scale = op == Operator::Multiply ? *constant : 1 / *constant;
  } else {
    return std::nullopt;
  }
  return share(unknown->transformed(scale, shift), location);
}

}  // namespace

Value apply_to_all(Operation operation, std::span<const Value> operands, Location location) {
  const bool logical = operation == Operation::And || operation == Operation::Or || operation == Operation::AtMostOne;
  if (!logical && operands.size() == 2 && operands[0].is<double>() && operands[1].is<double>()) {
    const double result = apply(operation, to_number(operands[0]), to_number(operands[1]));
    if (std::isfinite(result)) return {result, location};
  }
  if (logical && operation != Operation::AtMostOne && std::ranges::all_of(operands, &Value::is<bool>)) {
    return {
        operation == Operation::And ? std::ranges::all_of(operands, to_truth) : std::ranges::any_of(operands, to_truth),
        location};
  }
  std::vector<ExprPtr> exprs;
  exprs.reserve(operands.size());
  try_each(operands,
           [&](const Value& operand) { exprs.push_back(logical ? to_condition(operand) : to_arithmetic(operand)); });
  return from_expr(make_expr(operation, std::move(exprs)), logical ? Sort::Truth : Sort::Number, location);
}

Value apply_operator(Operator op, const Value& left, const Value& right, Location location) {
  if (auto result = with_unknown(op, left, right, location)) return std::move(*result);
  const auto both = [&](Operation operation) { return apply_to_all(operation, std::array{left, right}, location); };
  switch (op) {
    case Operator::Weight:
      return share(Weighted{left, right}, location);
    case Operator::Range:
      return {Range{to_integer(left), to_integer(right)}, location};
    case Operator::Or:
      return both(Operation::Or);
    case Operator::And:
      return both(Operation::And);
    case Operator::Equal:
      return equals(left, right, location);
    case Operator::NotEqual: {
      const Value same = equals(left, right, location);
      if (same.is<bool>()) return {!to_truth(same), location};
      return from_expr(make_not(to_condition(same)), Sort::Truth, location);
    }
    case Operator::In:
      return is_member(left, right, location);
    case Operator::Less:
      return ordered(Operation::Less, left, right, location);
    case Operator::LessEqual:
      return ordered(Operation::LessEqual, left, right, location);
    case Operator::Greater:
      return ordered(Operation::Less, right, left, location);
    case Operator::GreaterEqual:
      return ordered(Operation::LessEqual, right, left, location);
    case Operator::Add:
      return is_collection(left) ? join(left, right, location) : both(Operation::Add);
    case Operator::Subtract:
      return both(Operation::Subtract);
    case Operator::Multiply:
      return both(Operation::Multiply);
    case Operator::Divide:
      return both(Operation::Divide);
    case Operator::Modulo:
      return both(Operation::Modulo);
  }
  throw std::logic_error("unknown operator");
}

}  // namespace qbn::elaborate
