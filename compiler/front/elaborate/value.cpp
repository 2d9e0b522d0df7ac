#include "compiler/front/elaborate/value.h"

#include <algorithm>
#include <cmath>

#include "compiler/front/elaborate/scope.h"
#include "compiler/support/limits.h"
#include "compiler/support/overloaded.h"
#include "compiler/support/text.h"

namespace qbn::elaborate {
namespace {

/// An `or` or a `gate` without weights is plain logic.
ExprPtr logic_of(const Value& value, const Causes& causes) {
  if (causes.kind == NoisyMax::Kind::Max) mismatch(value, "a value");
  const bool is_gate = causes.kind == NoisyMax::Kind::Gate;
  std::vector<ExprPtr> operands;
  for (const auto& [parent, weight] : causes.inputs) {
    if (weight.is<Open>()) mismatch(weight, {});
    if (!weight.is<double>() || to_number(weight) != 1) {
      fail(weight.location, "a weight makes this a distribution, which goes after '~'");
    }
    const bool blocks = is_gate && operands.size() >= causes.upstreams;
    operands.push_back(blocks ? make_not(to_condition(parent)) : to_condition(parent));
  }
  return make_expr(is_gate ? Operation::And : Operation::Or, std::move(operands));
}

}  // namespace

void mismatch(const Value& value, std::string_view wanted) {
  if (const auto* symbol = value.as<Symbol>(); symbol != nullptr && symbol->undeclared_in != nullptr) {
    unknown_name(*symbol->undeclared_in, symbol->name, value.location);
  }
  if (const auto* open = value.as<Open>()) {
    if (open->holder.source != nullptr) throw Unlearnable(open->holder);
    fail(value.location,
         "a number to learn cannot stand here: it is a probability in a row, or a weight in a node's own or, gate or "
         "noisy_max, and only a named one can be combined with constants, as in '1 - p'");
  }
  fail(value.location, "expected {}, found {}", wanted, describe(value));
}

bool is_constant_scalar(const Value& value) { return value.is<double>() || value.is<bool>() || value.is<Symbol>(); }

bool is_collection(const Value& value) { return value.is<List>() || value.is<Range>() || value.is<TypePtr>(); }

std::string spelling_of(const Value& value) {
  if (const auto* number = value.as<double>()) return number_text(*number);
  if (const auto* truth = value.as<bool>()) return *truth ? "true" : "false";
  if (const auto* symbol = value.as<Symbol>()) return std::string(symbol->name);
  mismatch(value, "a constant number or name");
}

std::string describe(const Value& value) {
  return std::visit(
      Overloaded{[&](double) { return "the number " + spelling_of(value); }, [&](bool) { return spelling_of(value); },
                 [](const Symbol& symbol) { return fmt::format("the name '{}'", symbol.name); },
                 [](Any) -> std::string { return "'any'"; }, [](Range) -> std::string { return "a range"; },
                 [](const Formula& formula) -> std::string {
                   if (!formula.type)
                     return formula.sort == Sort::Truth ? "a condition on nodes" : "a value that depends on nodes";
                   return fmt::format("the node {}, whose states are {}", formula.name,
                                      listing(formula.type->domain->names()));
                 },
                 [](const Instance& instance) { return fmt::format("the sub-network {}", instance.name); },
                 [](TypePtr) -> std::string { return "a type"; },
                 [](const Shared<List>& list) -> std::string { return list->is_set ? "a set" : "a list"; },
                 [](const Shared<Open>&) -> std::string { return "a number to learn"; },
                 [](const Shared<Record>&) -> std::string { return "a record"; },
                 [](const Shared<Weighted>&) -> std::string { return "a weighted parent"; },
                 [](const auto&) -> std::string { return "a distribution"; }},
      value.data);
}

double code_of(const Value& value) { return value.is<Symbol>() ? value.as<Symbol>()->code : to_number(value); }

double to_number(const Value& value) {
  if (const auto* number = value.as<double>()) return *number;
  if (const auto* truth = value.as<bool>()) return *truth ? 1 : 0;
  mismatch(value, value.is<Formula>() ? "a constant" : "a number");
}

std::int64_t to_integer(const Value& value) {
  const double number = to_number(value);
  if (number != std::floor(number)) mismatch(value, "a whole number");
  if (std::abs(number) > 0x1p53) exceed(value.location, 1ULL << 53U, "on the size of a whole number");
  return static_cast<std::int64_t>(number);
}

bool to_truth(const Value& value) {
  if (const auto* truth = value.as<bool>()) return *truth;
  mismatch(value, "a constant true or false");
}

Formula to_formula(const Value& value) {
  if (const auto* formula = value.as<Formula>()) return *formula;
  if (const auto* symbol = value.as<Symbol>()) return {make_constant(symbol->code), Sort::Symbol};
  if (const auto* causes = value.as<Causes>()) return {logic_of(value, *causes), Sort::Truth};
  if (const auto* choice = value.as<Choice>()) {
    const Formula yes = to_formula(choice->yes);
    const Formula no = to_formula(choice->no);
    return {make_expr(Operation::If, {choice->condition, yes.expr, no.expr}), std::max(yes.sort, no.sort)};
  }
  if (!is_constant_scalar(value)) mismatch(value, "a single value");
  return {make_constant(to_number(value)), value.is<bool>() ? Sort::Truth : Sort::Number};
}

ExprPtr to_arithmetic(const Value& value) {
  Formula formula = to_formula(value);
  if (formula.sort == Sort::Symbol) mismatch(value, "a number");
  return std::move(formula.expr);
}

ExprPtr to_condition(const Value& value) {
  if (const auto* formula = value.as<Formula>(); formula != nullptr && formula->sort == Sort::Truth)
    return formula->expr;
  Formula formula = to_formula(value);
  if (formula.sort != Sort::Truth) mismatch(value, "true or false");
  return std::move(formula.expr);
}

Value from_expr(ExprPtr expr, Sort sort, Location location) {
  if (expr->depth > limits::formula_depth) exceed(location, limits::formula_depth, "levels in a formula");
  if (expr->size > limits::formula_size) exceed(location, limits::formula_size, "terms in a formula");
  if (expr->operation != Operation::Constant || sort == Sort::Symbol) return {Formula{std::move(expr), sort}, location};
  if (!std::isfinite(expr->constant)) fail(location, "this divides by zero or overflows");
  return sort == Sort::Truth ? Value{expr->constant != 0, location} : Value{expr->constant, location};
}

std::size_t length_of(const Value& collection) {
  if (const auto* list = collection.as<List>()) return list->items.size();
  if (const auto* type = collection.as<TypePtr>()) return (*type)->domain->size();
  const auto* range = collection.as<Range>();
  if (range == nullptr) mismatch(collection, "a list, a range or a type");
  return range->high < range->low ? 0 : range->high - range->low + 1;
}

Value item_of(const Value& collection, std::size_t position) {
  if (const auto* list = collection.as<List>()) return list->items[position];
  if (const auto* range = collection.as<Range>()) {
    return {static_cast<double>(range->low) + static_cast<double>(position), collection.location};
  }
  const StateType& type = **collection.as<TypePtr>();
  const std::string& name = type.domain->names()[position];
  const double code = (*type.codes)[position];
  if (code >= first_symbol_code) return {Symbol{name, code}, collection.location};
  return name == "true" || name == "false" ? Value{code != 0, collection.location} : Value{code, collection.location};
}

std::vector<Value> items_of(const Value& collection) {
  const std::size_t length = length_of(collection);
  if (length > limits::list_length) exceed(collection.location, limits::list_length, "items in a list");
  std::vector<Value> items;
  items.reserve(length);
  for (std::size_t i = 0; i < length; ++i) items.push_back(item_of(collection, i));
  return items;
}

void flatten(const Value& value, std::vector<Value>& items) {
  if (!is_collection(value)) {
    if (items.size() == limits::list_length) exceed(value.location, limits::list_length, "items in a list");
    items.push_back(value);
    return;
  }
  if (const auto* list = value.as<List>()) {
    for (const Value& item : list->items) flatten(item, items);
  } else {
    for (const Value& item : items_of(value)) flatten(item, items);
  }
}

State state_in(const StateType& type, const Value& value, std::string_view owner) {
  if (!is_constant_scalar(value)) mismatch(value, fmt::format("a state of {}", owner));
  const auto* symbol = value.as<Symbol>();
  const State state = type.state_of(code_of(value));
  if (state != unobserved) return state;
  if (const auto picked = value.is<double>() ? type.domain->interval_of(to_number(value)) : std::nullopt)
    return *picked;
  std::string message = type.domain->no_such_state(spelling_of(value), owner);
  if (symbol != nullptr && symbol->undeclared_in != nullptr) {
    throw_if_broken(*symbol->undeclared_in, symbol->name);
    if (!message.ends_with('?')) message += suggestion(symbol->name, visible_names(*symbol->undeclared_in));
  }
  throw Error(Status::Fault, value.location, std::move(message));
}

}  // namespace qbn::elaborate
