#include "compiler/front/elaborate/selection.h"

#include <algorithm>
#include <numeric>

#include "compiler/support/limits.h"
#include "compiler/support/text.h"

namespace qbn::elaborate {
namespace {

/// Chooses among `options`, one for each state of the node that `states` numbers.
Value choose_by_state(const ExprPtr& states, std::span<const Value> options, std::size_t first, Location location) {
  if (options.size() == 1) return options[0];
  const std::size_t half = options.size() / 2;
  return choose(make_expr(Operation::Less, {states, make_constant(static_cast<double>(first + half))}),
                choose_by_state(states, options.first(half), first, location),
                choose_by_state(states, options.subspan(half), first + half, location), location);
}

}  // namespace

std::vector<Value> keys_of(const Value& index) {
  const Formula& formula = *index.as<Formula>();
  if (formula.type) return items_of({formula.type, index.location});
  const auto [low, high, whole] = formula.expr->bounds;
  if (!whole || formula.sort != Sort::Number) mismatch(index, "a node or a whole number");
  return items_of({Range{to_integer({low, index.location}), to_integer({high, index.location})}, index.location});
}

Value choose_among(const Value& index, std::span<const Value> options, Location location) {
  const Formula& formula = *index.as<Formula>();
  if (!formula.type) {
    return choose_by_state(make_expr(Operation::Subtract, {formula.expr, make_constant(formula.expr->bounds.low)}),
                           options, 0, location);
  }
  auto positions = std::make_shared<std::vector<double>>(options.size());
  const bool are_truths = std::ranges::all_of(options, &Value::is<bool>);
  if (options.size() > 1 && (are_truths || std::ranges::all_of(options, &Value::is<double>))) {
    std::ranges::transform(options, positions->begin(), to_number);
    return from_expr(make_lookup(formula.expr->node, positions), are_truths ? Sort::Truth : Sort::Number, location);
  }
  // Each branch of the tree has a test with a cell for every state.
  if (options.size() * options.size() > limits::all_cells)
    exceed(location, limits::all_cells, "cells in the tests that this choice needs");
  std::iota(positions->begin(), positions->end(), 0.0);
  return choose_by_state(make_lookup(formula.expr->node, positions), options, 0, location);
}

Value choose(const ExprPtr& condition, Value yes, Value no, Location location) {
  const auto is_plain = [](const Value& value) { return is_constant_scalar(value) || value.is<Formula>(); };
  const auto sort_of = [](const Value& value) { return to_formula(value).sort; };
  // A name is not turned into a number until the node's type is known, so that a misspelt one is reported as such.
  if (!is_plain(yes) || !is_plain(no) || yes.is<Symbol>() || no.is<Symbol>()) {
    const auto size_of = [](const Value& value) { return value.is<Choice>() ? value.as<Choice>()->size : 1; };
    const std::uint64_t size = condition->size + size_of(yes) + size_of(no);
    if (size > limits::formula_size) exceed(location, limits::formula_size, "terms in a formula");
    return share(Choice{condition, std::move(yes), std::move(no), size}, location);
  }
  return from_expr(make_expr(Operation::If, {condition, to_formula(yes).expr, to_formula(no).expr}),
                   std::max(sort_of(yes), sort_of(no)), location);
}

Value subscript(const Value& container, const Value& index, Location location) {
  if (index.is<Formula>()) {
    std::vector<Value> options = keys_of(index);
    for (Value& key : options) key = subscript(container, key, location);
    return choose_among(index, options, location);
  }
  if (const auto* choice = container.as<Choice>())
    return choose(choice->condition, subscript(choice->yes, index, location), subscript(choice->no, index, location),
                  location);
  if (container.is<Record>()) return field_of(container, spelling_of(index), index.location);
  const auto length = static_cast<std::int64_t>(length_of(container));
  const std::int64_t position = to_integer(index);
  if (position < 1 || position > length) {
    fail(index.location, "there is no item {} in a list of {}; items count from 1", position, length);
  }
  return item_of(container, position - 1);
}

Value field_of(const Value& record, std::string_view name, Location location) {
  if (const auto* choice = record.as<Choice>()) {
    return choose(choice->condition, field_of(choice->yes, name, location), field_of(choice->no, name, location),
                  location);
  }
  if (!record.is<Record>()) mismatch(record, "a record or a sub-network");
  const Record& own = *record.as<Record>();
  if (!own.fields) {
    std::vector<std::string> spellings(own.entries.size());
    std::ranges::transform(own.entries, spellings.begin(), &Record::Entry::spelling);
    own.fields = std::make_shared<const Domain>(std::move(spellings));
  }
  if (const auto position = own.fields->find(name)) return own.entries[*position].value;
  const std::vector<std::string>& keys = own.fields->names();
  fail(location, "'{}' is not in this record, which has {}{}", name, listing(keys), suggestion(name, keys));
}

}  // namespace qbn::elaborate
