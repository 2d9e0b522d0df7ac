// The Evaluator's part that gives names their meaning.
#include <algorithm>
#include <charconv>
#include <utility>

#include "compiler/front/elaborate/evaluator.h"
#include "compiler/front/elaborate/selection.h"
#include "compiler/front/elaborate/time.h"
#include "compiler/support/text.h"

namespace qbn::elaborate {
namespace {

using ast::Expression;
using Kind = Expression::Kind;

/// Appends one index with the bracket or comma before it.
void append_index(const Value& index, bool is_first, Spelling& text) {
  text.push_back(is_first ? '[' : ',');
  // Nearly every index is a name or a small whole number, and neither needs a string of its own.
  const auto* number = index.as<double>();
  if (number != nullptr && std::abs(*number) < 0x1p31 && *number == static_cast<std::int32_t>(*number)) {
    std::array<char, 16> digits{};
    const char* end = std::to_chars(digits.begin(), digits.end(), static_cast<std::int32_t>(*number)).ptr;
    for (const char* digit = digits.data(); digit != end; ++digit) text.push_back(*digit);
  } else if (const auto* symbol = index.as<Symbol>()) {
    for (const char letter : symbol->name) text.push_back(letter);
  } else {
    std::ranges::copy(spelling_of(index), std::back_inserter(text));
  }
}

bool shares_a_state(const Value& value, const StateType& type) {
  const auto* node = value.as<Formula>();
  return node != nullptr && node->type &&
         std::ranges::any_of(*node->type->codes, [&](double code) { return type.state_of(code) != unobserved; });
}

}  // namespace

const Value& Evaluator::force(Deferred& deferred) {
  using enum Progress;
  lists_read_ += deferred.lists_nodes ? 1 : 0;
  if (deferred.progress == Done) return deferred.value;
  if (deferred.progress == Failed) throw_reported();
  const Expression& expression = *deferred.expression;
  if (deferred.progress == Running) fail(expression.location, "'{}' is defined in terms of itself", deferred.name);
  deferred.progress = Running;
  const std::uint64_t lists_before = lists_read_;
  const bool outer = std::exchange(in_param_, deferred.kind == Deferred::Kind::Param);
  const bool was_in_constant = std::exchange(in_constant_, true);
  try {
    deferred.value = deferred.kind == Deferred::Kind::Type
                         ? Value{type(expression, *deferred.scope), expression.location}
                         : named(evaluate(expression, *deferred.scope));
  } catch (const Error&) {
    deferred.progress = Failed;
    in_param_ = outer;
    in_constant_ = was_in_constant;
    throw;
  }
  deferred.progress = Done;
  in_param_ = outer;
  in_constant_ = was_in_constant;
  deferred.lists_nodes = lists_read_ > lists_before && deferred.kind != Deferred::Kind::Type;
  if (deferred.lists_nodes) listing_nodes_.push_back(&deferred);
  return deferred.value;
}

void Evaluator::forget_lists_of_nodes() {
  for (Deferred* stale : std::exchange(listing_nodes_, {})) stale->progress = Progress::Waiting;
}

// In a set written in place, bare names are the new states: `{n, s, e, w}` whatever `n` may be.
// Only among numbers does a name stand for its value, as in `{0, n}`.
TypePtr Evaluator::type(const Expression& expression, const Scope& scope) {
  if (expression.kind != Kind::Set || expression.has_clauses()) {
    return types_.of(evaluate(expression, scope));
  }
  const auto is_spelt = [&](const Expression& each) {
    return each.kind == Kind::Name && !look_up(scope, each.text, each.location).local;
  };
  const auto is_number = [&](const Expression& each) {
    if (!is_spelt(each)) return evaluate(each, scope).is<double>();
    const Binding* binding = look_up(scope, each.text, each.location).binding;
    auto* constant = binding != nullptr ? binding->as<Deferred>() : nullptr;
    if (constant == nullptr || constant->kind == Deferred::Kind::Type || constant->progress == Progress::Running)
      return false;
    const Value& value = force(*constant);
    if (value.is<Open>() && value.as<Open>()->holder.source != nullptr) mismatch(value, {});
    return value.is<double>();
  };
  const bool numbers = std::ranges::all_of(expression.operands, is_number);
  List states;
  states.items.reserve(expression.operands.size());
  for (const Expression& each : expression.operands) {
    states.items.push_back(is_spelt(each) && !numbers ? types_.constant(each.text, each.location)
                                                      : evaluate(each, scope));
  }
  return types_.of(share(std::move(states), expression.location));
}

Value Evaluator::name(const Expression& expression, const Scope& scope, Expected expected) {
  const auto& [text, location] = std::tie(expression.text, expression.location);
  Found found = look_up(scope, text, location);
  if (found.variable != nullptr) {
    // A name keeps the place where it was written, which is where a misspelling must be mended.
    return {found.variable->data, found.variable->is<Symbol>() ? found.variable->location : location};
  }
  if (found.local) return meaning_of(*found.binding, location);
  const bool is_node = found.binding != nullptr && std::holds_alternative<Family*>(found.binding->meaning);
  if (found.binding != nullptr && (std::holds_alternative<Routine>(found.binding->meaning) || (is_node && in_param_))) {
    found = {};
  }
  if (expected.type != nullptr && expected.type->domain->find(text)) {
    if (is_node && found.binding != nullptr && expected.or_node) {
      Value node = meaning_of(*found.binding, location);
      if (shares_a_state(node, *expected.type)) return node;
    }
    if (!expression.quoted && !expected.or_node && (text == "uniform" || text == "any"))
      warn(location, fmt::format("here this is the state {0}, not the keyword; write \"{0}\" to say so", text));
    return types_.constant(text, location);
  }
  if (found.binding != nullptr) {
    const std::uint64_t lists_before = lists_read_;
    Value value = meaning_of(*found.binding, location);
    // The nodes that a library has yet to declare hide no name in what they are made from, as `left` in a grammar.
    if (!is_node || !in_constant_ || !value.is<List>() || length_of(value) > 0 || location.source->is_library ||
        !found.binding->location.source->is_library)
      return value;
    lists_read_ = lists_before;
  }
  if (!expression.quoted) {
    if (text == "any" || text == "_") return {Any{}, location};
    if (text == "uniform") return {Uniform{}, location};
    if (text == "bool") return {types_.boolean(), location};
  }
  Value constant = types_.constant(text, location);
  if (auto* symbol = std::get_if<Symbol>(&constant.data); symbol != nullptr && !is_node) {
    symbol->undeclared_in = &lasting_scope(scope);
  }
  return constant;
}

Value Evaluator::meaning_of(const Binding& binding, Location location) {
  if (auto* family = binding.as<Family>()) return whole_family(*family, location);
  const Value& value = force(*binding.as<Deferred>());
  return {value.data, value.is<Symbol>() ? value.location : location};
}

TypePtr Evaluator::type_of(Member& member) {
  if (member.type != nullptr) return member.type;
  const auto [statement, scope] = member.placed;
  // A Deferred is large, so a node has one only for this moment.
  Deferred type{Deferred::Kind::Type, statement->expressions.data(), scope, member.name, member.progress};
  member.progress = Progress::Running;
  try {
    return member.type = *force(type).as<TypePtr>();
  } catch (const Error&) {
    member.progress = type.progress;
    throw;
  }
}

Value Evaluator::value_of(Member& member, Location location) {
  if (member.kind == Member::Kind::Instance) return {Instance{member.placed.scope, member.name}, location};
  // A caption can only be named in a question, which finds it by this name.
  if (member.kind == Member::Kind::Caption) return types_.constant(member.name, location);
  if (!member.lookup) {
    member.lookup = make_lookup(member.node, type_of(member)->codes);
    charge_for(*member.lookup, location);
  }
  return {Formula{member.lookup, member.type->sort, member.type, member.name}, location};
}

void Evaluator::complete(Family& family) {
  if (family.pending.empty()) return;
  for (Task* task : std::exchange(family.pending, {})) run_task(*task);
}

Value Evaluator::whole_family(Family& family, Location location) {
  complete(family);
  if (family.incomplete) throw_reported();
  if (family.plain != nullptr) return value_of(*family.plain, location);
  ++lists_read_;
  if (!family.list) {
    List list{.family = &family};
    for (Member* each : family.members) list.items.push_back(value_of(*each, each->location));
    family.list = std::make_shared<const List>(std::move(list));
  }
  return {family.list, location};
}

Value Evaluator::member(Family& family, std::string_view indices, Location location) {
  if (const auto found = family.by_indices.find(indices); found != family.by_indices.end()) {
    return value_of(*found->second, location);
  }
  if (family.incomplete) throw_reported();
  const auto declared = family.plain != nullptr ? std::span(&family.plain, 1) : std::span(family.members);
  if (declared.empty()) fail(location, "there is no {0}{1}: no {0} is declared", family.name, indices);
  fail(location, "there is no {}{}: the declarations go from {} to {}", family.name, indices, declared.front()->name,
       declared.back()->name);
}

void Evaluator::spell_indices(std::span<const Expression> indices, const Scope& scope, Spelling& text) {
  for (const Expression& each : indices) append_index(evaluate(each, scope), &each == indices.data(), text);
  if (!indices.empty()) text.push_back(']');
}

// Finds indexed nodes without listing them, which matters while they are still being declared.
Family* Evaluator::family_at(const Expression& expression, const Scope& scope) {
  if (expression.kind != Kind::Name) return nullptr;
  const Binding* binding = look_up(scope, expression.text, expression.location).binding;
  Family* family = binding != nullptr ? binding->as<Family>() : nullptr;
  if (family != nullptr) complete(*family);
  return family;
}

Value Evaluator::index(const Expression& expression, const Scope& scope) {
  const auto indices = std::span(expression.operands).subspan(1);
  const Location location = expression.location;
  Family* family = family_at(expression.operands[0], scope);
  Value container = family != nullptr ? Value{} : evaluate(expression.operands[0], scope);
  const auto* list = container.as<List>();
  if (list != nullptr) family = list->family;
  if (family == nullptr) {
    for (const Expression& each : indices) {
      const Value key = evaluate(each, scope);
      const auto item = [&](const Value& own) { return subscript(container, own, location); };
      container = key.is<Formula>() && container.is<List>() ? pick_by_formula(key, item, location) : item(key);
    }
    return container;
  }
  const auto pick = [&](const Spelling& text) {
    Value found = member(*family, {text.data(), text.size()}, location);
    if (list != nullptr && list->is_earlier) found = previous(found, location);
    return found;
  };
  Spelling text;
  if (indices.size() > 1) {
    spell_indices(indices, scope, text);
    return pick(text);
  }
  const auto pick_by = [&](const Value& key) {
    text.clear();
    append_index(key, true, text);
    text.push_back(']');
    return pick(text);
  };
  const Value picker = evaluate(indices[0], scope);
  return picker.is<Formula>() ? pick_by_formula(picker, pick_by, location) : pick_by(picker);
}

Value Evaluator::pick_by_formula(const Value& index, const std::function<Value(const Value&)>& item,
                                 Location location) {
  const Formula& formula = *index.as<Formula>();
  std::optional<std::optional<std::vector<double>>> reachable;
  std::vector<std::optional<Value>> found;
  const std::vector<Value> keys = keys_of(index);
  for (const Value& key : keys) {
    try {
      found.emplace_back(item(key));
    } catch (const Error&) {
      if (!reachable) reachable = guards_.values_of(*formula.expr);
      if (!*reachable || (*reachable)->empty() || std::ranges::binary_search(**reachable, code_of(key))) throw;
      found.emplace_back();
    }
  }
  const auto some = std::ranges::find_if(found, &std::optional<Value>::has_value);
  std::vector<Value> options;
  for (const std::optional<Value>& each : found) options.push_back(each ? *each : some->value_or(Value{}));
  return choose_among(index, options, location);
}

Value Evaluator::field(const Expression& expression, const Scope& scope) {
  const Value owner = evaluate(expression.operands[0], scope);
  const auto* instance = owner.as<Instance>();
  if (instance == nullptr) return field_of(owner, expression.text, expression.location);
  auto& bindings = instance->scope->names->bindings;
  const auto found = bindings.find(expression.text);
  if (found == bindings.end() || std::holds_alternative<Routine>(found->second.meaning)) {
    std::vector<std::string> names;
    for (const auto& [name, binding] : bindings) names.emplace_back(name);
    std::ranges::sort(names);
    throw_if_broken(*instance->scope, expression.text);
    fail(expression.location, "{} has no '{}'; it has {}{}", instance->name, expression.text, listing(names),
         suggestion(expression.text, names));
  }
  return meaning_of(found->second, expression.location);
}

}  // namespace qbn::elaborate
