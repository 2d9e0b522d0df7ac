#include "compiler/front/elaborate/evaluator.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <unordered_set>

#include "compiler/front/elaborate/builtins.h"
#include "compiler/front/elaborate/operators.h"
#include "compiler/front/elaborate/selection.h"
#include "compiler/front/elaborate/time.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"
#include "runtime/interrupt.h"

namespace qbn::elaborate {

using ast::Expression;
using ast::Operator;
using Kind = Expression::Kind;

namespace {

/// Most calls and chains have no more operands than this, and then need no heap.
constexpr std::size_t few = 4;
using FewValues = boost::container::small_vector<Value, few>;

bool may_be(const Value& value, double code) {
  if (const auto* choice = value.as<Choice>()) return may_be(choice->yes, code) || may_be(choice->no, code);
  return !is_constant_scalar(value) || code_of(value) == code;
}

/// The first `parent @ weight` among some arguments, or in a list written there.
const Expression* written_weight(std::span<const Expression> arguments) {
  for (const Expression& each : arguments) {
    if (each.kind == Kind::Chain && each.operands.back().joined_by == Operator::Weight && each.operands.size() > 1)
      return &each;
    const bool lists = each.kind == Kind::List || each.kind == Kind::Set;
    if (const Expression* inner = lists ? written_weight(each.operands) : nullptr) return inner;
  }
  return nullptr;
}

}  // namespace

void Evaluator::too_deep(Location location) {
  exceed(location, limits::evaluation_depth, "nested calls and expressions");
}

void Evaluator::check_steps(Location location) {
  // A few milliseconds, so that an interruption is noticed soon.
  constexpr std::uint64_t steps_between_polls = 1U << 16U;
  runtime::poll();
  if (steps_ > limits::evaluation_steps) exceed(location, limits::evaluation_steps, "steps to build a model");
  next_check_ = std::min(steps_ + steps_between_polls, limits::evaluation_steps);
}

void Evaluator::charge_for(const Expr& expr, Location location) {
  // One state is a few instructions of arithmetic, where a step is a whole expression.
  constexpr std::size_t states_in_a_step = 8;
  if (expr.values) spend(expr.values->size() / states_in_a_step, location);
}

Value Evaluator::charged(Value value) {
  if (const auto* formula = value.as<Formula>()) charge_for(*formula->expr, value.location);
  return value;
}

void Evaluator::warn(Location location, std::string message) {
  if (!location.source->is_library) report_.warn(location, std::move(message));
}

Value Evaluator::evaluate(const Expression& expression, const Scope& scope, Expected expected) {
  const Location location = expression.location;
  if (expression.kind == Kind::Number) return {expression.number, location};
  const auto level = descend(location);
  switch (expression.kind) {
    case Kind::Name:
      return name(expression, scope, expected);
    case Kind::Unknown:
      has_unknowns_ = true;
      return share(Open{}, location);
    case Kind::Not:
      return charged(
          from_expr(negations.of(to_condition(evaluate(expression.operands[0], scope))), Sort::Truth, location));
    case Kind::Negate:
      return apply_operator(Operator::Subtract, {0.0, location}, evaluate(expression.operands[0], scope), location);
    case Kind::Previous:
      if (!dynamic) fail(location, "'prev' is for dynamic networks, whose files end in .dbn");
      return previous(evaluate(expression.operands[0], scope), location);
    case Kind::Chain:
      return charged(chain(expression, scope));
    case Kind::Conditional:
      return conditional(expression, scope, expected);
    case Kind::Call:
      return call(expression, scope, expected);
    case Kind::Index:
      return index(expression, scope);
    case Kind::Field:
      return field(expression, scope);
    case Kind::Record:
      return record(expression, scope, expected);
    case Kind::Table:
      return table(expression, scope, expected);
    default:
      return list(expression, scope, expected);
  }
}

Value Evaluator::chain(const Expression& expression, const Scope& scope) {
  const std::span<const Expression> operands = expression.operands;
  const Location location = expression.location;
  if (operands.size() == 1) return evaluate(operands[0], scope);
  const Operator first = operands[1].joined_by;
  if (first == Operator::And || first == Operator::Or) {
    FewValues parts;
    Guards::Scope guards(guards_);
    for (const Expression& operand : operands) {
      parts.push_back(evaluate(operand, scope));
      if (const auto* formula = parts.back().as<Formula>()) guards.add(formula->expr, first == Operator::And);
      // A constant that decides the matter guards what follows, as in `i > 1 && x[i-1]`.
      if (parts.back().is<bool>() && to_truth(parts.back()) == (first == Operator::Or)) break;
    }
    return apply_to_all(first == Operator::And ? Operation::And : Operation::Or, {parts.data(), parts.size()},
                        location);
  }
  const bool orders = first >= Operator::Less && first <= Operator::GreaterEqual;
  if (orders && operands.size() > 2) fail(location, "comparisons do not chain; write 'a < b && b < c'");
  const bool compares = first >= Operator::Equal && first <= Operator::In;
  Value result = compares ? comparison(first, operands[0], operands[1], scope, location) : evaluate(operands[0], scope);
  // A sum over nodes is one formula, however long: nesting it would only add depth.
  std::vector<Value> terms;
  for (const Expression& operand : operands.subspan(compares ? 2 : 1)) {
    const Operator op = operand.joined_by;
    Value next = evaluate(operand, scope);
    if (result.is<Formula>() && (op == Operator::Add || op == Operator::Subtract)) {
      if (terms.empty()) terms.push_back(result);
      terms.push_back(op == Operator::Add ? next : apply_operator(Operator::Subtract, {0.0, location}, next, location));
    } else {
      result = apply_operator(op, result, next, location);
      if (result.is<List>()) spend(length_of(result), location);
    }
  }
  if (terms.empty()) return result;
  return apply_to_all(Operation::Add, terms, location);
}

Value Evaluator::comparison(Operator op, const Expression& left, const Expression& right, const Scope& scope,
                            Location location) {
  const auto states_of = [](const Value& value) {
    return Expected{value.is<Formula>() ? value.as<Formula>()->type : nullptr, true};
  };
  Value a = evaluate(left, scope);
  const Value b = evaluate(right, scope, states_of(a));
  if (left.kind == Kind::Name && b.is<Formula>()) a = evaluate(left, scope, states_of(b));
  // Between constants nothing checks a name, so a misspelt node would quietly compare as false.
  const auto is_stray = [](const Expression& written, const Value& value) {
    return value.is<Symbol>() && value.as<Symbol>()->undeclared_in != nullptr &&
           written.location.text().data() == value.location.text().data();
  };
  if (is_stray(left, a) &&
      (b.is<double>() || b.is<bool>() || b.is<Range>() || is_stray(right, b) || right.kind == Kind::Set)) {
    mismatch(a, {});
  }
  if (a.is<Choice>() && is_stray(right, b) && !may_be(a, code_of(b)))
    warn(right.location, fmt::format("the other side is never '{}'", right.text));
  if (is_collection(b)) spend(b.is<Range>() ? 0 : length_of(b), location);
  return apply_operator(op, a, b, location);
}

Value Evaluator::conditional(const Expression& expression, const Scope& scope, Expected expected) {
  const Value test = evaluate(expression.operands[0], scope);
  if (test.is<bool>()) return evaluate(expression.operands[to_truth(test) ? 1 : 2], scope, expected);
  const ExprPtr condition = to_condition(test);
  const auto branch = [&](bool holds) {
    Guards::Scope guards(guards_);
    guards.add(condition, holds);
    return evaluate(expression.operands[holds ? 1 : 2], scope, expected);
  };
  Value yes = branch(true);
  return choose(condition, std::move(yes), branch(false), expression.location);
}

Value Evaluator::call(const Expression& expression, const Scope& scope, Expected expected) {
  Call call{expression.text, {}, expression.controllers, expression.location};
  call.arguments.reserve(expression.operands.size());
  // Only here is `inf` a number, since it is a common name for a state.
  const auto edge_or_label = [&](const Expression& operand) {
    if (operand.kind == Kind::Name && operand.quoted) return types_.constant(operand.text, operand.location);
    const bool is_negated = operand.kind == Kind::Negate;
    const Expression& bare = is_negated ? operand.operands[0] : operand;
    if (bare.kind != Kind::Name || bare.text != "inf") return evaluate(operand, scope);
    return Value{(is_negated ? -1 : 1) * std::numeric_limits<double>::infinity(), operand.location};
  };
  const bool makes_intervals = call.name == "intervals" && !find_routine(scope, expression);
  try_each(expression.operands, [&](const Expression& operand) {
    call.arguments.push_back(makes_intervals ? edge_or_label(operand) : evaluate(operand, scope));
  });
  if (call.controllers > 0 && call.name != "gate") fail(call.location, "only a gate has 'unless'");
  const std::optional<Routine> routine = find_routine(scope, expression);
  if (!routine) {
    if (const Expression* idle = call.name == "exclusive" ? written_weight(expression.operands) : nullptr)
      warn(idle->location, "this weight does nothing: exclusive is never noisy");
    for (const Value& argument : call.arguments) {
      if (call.name != "len" && is_collection(argument)) spend(length_of(argument), call.location);
    }
    if (std::optional<Value> result = call_builtin(call, *this)) return std::move(*result);
    throw_if_broken(scope, call.name);
    std::vector<std::string_view> names = builtin_names();
    std::ranges::copy(visible_names(scope), std::back_inserter(names));
    names.emplace_back("table");
    fail(call.location, "unknown function '{}'{}", call.name, suggestion(call.name, names));
  }
  const ast::Statement& definition = *routine->statement;
  if (definition.kind == ast::Statement::Kind::Network) {
    fail(call.location, "{0} is a sub-network; add it with 'use {0}(...)'", call.name);
  }
  check_arguments(definition, expression);
  boost::container::small_vector<Scope, few> arguments(call.arguments.size());
  const Scope* inner = routine->scope;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = {inner, nullptr, definition.parameters[i].text, named(std::move(call.arguments[i]))};
    inner = &arguments[i];
  }
  return evaluate(definition.expressions[0], *inner, expected);
}

Value Evaluator::list(const Expression& expression, const Scope& scope, Expected expected) {
  List result{.is_set = expression.kind == Kind::Set};
  result.items.reserve(expression.has_clauses() ? few : expression.operands.size());
  const Expected inner = result.is_set || expected.or_node ? expected : Expected{};
  for_each_element(expression, 1, scope, [&](const Expression* element, const Scope& at) {
    if (result.items.size() == limits::list_length) exceed(expression.location, limits::list_length, "items in a list");
    result.items.push_back(evaluate(*element, at, inner));
  });
  if (result.is_set && expression.has_clauses()) {
    std::unordered_set<std::string> seen;
    std::erase_if(result.items, [&](const Value& item) {
      return is_constant_scalar(item) && !seen.insert(spelling_of(item)).second;
    });
  }
  return share(std::move(result), expression.location);
}

Value Evaluator::record(const Expression& expression, const Scope& scope, Expected expected) {
  Record result;
  const bool generated = expression.has_clauses();
  for_each_element(expression, 2, scope, [&](const Expression* entry, const Scope& at) {
    // A bare key is a field's name, unless this is a distribution or a loop makes the keys.
    const bool spelt = entry->kind == Kind::Name && !generated && expected.type == nullptr;
    Value key = spelt ? types_.constant(entry->text, entry->location) : evaluate(*entry, at, {expected.type});
    result.entries.push_back({spelling_of(key), std::move(key), evaluate(entry[1], at)});
  });
  std::unordered_set<std::string_view> seen;
  for (const Record::Entry& entry : result.entries) {
    if (!seen.insert(entry.spelling).second) fail(entry.key.location, "'{}' is listed twice", entry.spelling);
  }
  return share(std::move(result), expression.location);
}

template <class Element>
void Evaluator::for_each_element(const Expression& collection, std::size_t width, const Scope& scope, Element element) {
  const std::span operands = collection.operands;
  if (collection.has_clauses()) {
    run_clauses(operands.subspan(width), scope, [&](const Scope& inner) { element(operands.data(), inner); });
    return;
  }
  for (std::size_t i = 0; i < operands.size(); i += width) element(&operands[i], scope);
}

template <class Body>
void Evaluator::run_clauses(std::span<const Expression> clauses, const Scope& scope, const Body& body) {
  if (clauses.empty()) return body(scope);
  const auto level = descend(clauses[0].location);
  const Value subject = evaluate(clauses[0].operands[0], scope);
  if (clauses[0].kind == Kind::Filter) {
    if (to_truth(subject)) run_clauses(clauses.subspan(1), scope, body);
    return;
  }
  for_each_item(subject, [&](Value item) {
    run_clauses(clauses.subspan(1), {&scope, nullptr, clauses[0].text, std::move(item)}, body);
  });
}

}  // namespace qbn::elaborate
