// The Evaluator's part that gives names their meaning.
#include <algorithm>
#include <utility>

#include "compiler/front/elaborate/evaluator.h"
#include "compiler/front/elaborate/selection.h"
#include "compiler/front/elaborate/time.h"
#include "compiler/support/text.h"

namespace qbn::elaborate {
namespace {

using ast::Expression;
using Kind = Expression::Kind;

Family* family_of(const Binding* binding) {
  Family* const* family = binding != nullptr ? std::get_if<Family*>(&binding->meaning) : nullptr;
  if (family == nullptr) return nullptr;
  for (const auto& run : std::exchange((*family)->pending, {})) run();
  return *family;
}

bool shares_a_state(const Value& value, const StateType& type) {
  const auto* node = value.as<Formula>();
  return node != nullptr && node->type &&
         std::ranges::any_of(*node->type->codes, [&](double code) { return type.state_of(code) != unobserved; });
}

}  // namespace

const Value& Evaluator::force(Deferred& deferred) {
  using enum Deferred::Progress;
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
  for (Deferred* stale : std::exchange(listing_nodes_, {})) stale->progress = Deferred::Progress::Waiting;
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
    Binding* binding = look_up(scope, each.text, each.location).binding;
    auto* constant = binding != nullptr ? std::get_if<Deferred>(&binding->meaning) : nullptr;
    if (constant == nullptr || constant->kind == Deferred::Kind::Type ||
        constant->progress == Deferred::Progress::Running)
      return false;
    const Value& value = force(*constant);
    if (value.is<Open>() && value.as<Open>()->holder.source != nullptr) mismatch(value, {});
    return value.is<double>();
  };
  const bool numbers = std::ranges::all_of(expression.operands, is_number);
  List states;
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
      warnings[location.text().data()] = {
          location, fmt::format("here this is the state {0}, not the keyword; write \"{0}\" to say so", text)};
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

Value Evaluator::meaning_of(Binding& binding, Location location) {
  if (Family* family = family_of(&binding)) return whole_family(*family, location);
  const Value& value = force(std::get<Deferred>(binding.meaning));
  return {value.data, value.is<Symbol>() ? value.location : location};
}

Value Evaluator::value_of(Member& member, Location location) {
  if (!member.value) {
    TypePtr type = std::get<TypePtr>(force(member.type).data);
    member.value = paid_for({Formula{make_lookup(member.node, type->codes), type->sort, type, member.name}, location});
  }
  return {member.value->data, location};
}

Value Evaluator::whole_family(Family& family, Location location) {
  if (family.incomplete) throw_reported();
  if (const auto plain = family.by_indices.find({}); plain != family.by_indices.end())
    return value_of(*plain->second, location);
  ++lists_read_;
  if (!family.list) {
    List list{.family = &family};
    for (Member* each : family.members) list.items.push_back(value_of(*each, each->location));
    family.list = share(std::move(list), location);
  }
  return {family.list->data, location};
}

Value Evaluator::member(Family& family, const std::string& indices, Location location) {
  if (const auto found = family.by_indices.find(indices); found != family.by_indices.end()) {
    return value_of(*found->second, location);
  }
  if (family.incomplete) throw_reported();
  if (family.members.empty()) fail(location, "there is no {0}{1}: no {0} is declared", family.name, indices);
  fail(location, "there is no {}{}: the declarations go from {} to {}", family.name, indices,
       family.members.front()->name, family.members.back()->name);
}

std::string Evaluator::indices_text(std::span<const Expression> indices, const Scope& scope) {
  std::string text;
  for (const Expression& each : indices) text += (text.empty() ? "[" : ",") + spelling_of(evaluate(each, scope));
  return text.empty() ? text : text + "]";
}

// Finds indexed nodes without listing them, which matters while they are still being declared.
Family* Evaluator::family_at(const Expression& expression, const Scope& scope) {
  return expression.kind == Kind::Name ? family_of(look_up(scope, expression.text, expression.location).binding)
                                       : nullptr;
}

Value Evaluator::index(const Expression& expression, const Scope& scope) {
  const auto indices = std::span(expression.operands).subspan(1);
  const Location location = expression.location;
  Family* family = family_at(expression.operands[0], scope);
  Value container = family != nullptr ? Value{} : evaluate(expression.operands[0], scope);
  const auto* list = container.as<List>();
  if (list != nullptr) family = list->family;
  if (family == nullptr) {
    for (const Expression& each : indices) container = subscript(container, evaluate(each, scope), location);
    return container;
  }
  const auto pick = [&](const std::string& text) {
    const Value found = member(*family, text, location);
    return list != nullptr && list->is_earlier ? previous(found, location) : found;
  };
  if (indices.size() == 1) {
    // A node as the index picks among the members: `x[choice]`.
    const Value picker = evaluate(indices[0], scope);
    if (const auto* node = picker.as<Formula>(); node != nullptr && node->type) {
      Record options;
      for (const Value& state : items_of({node->type, picker.location})) {
        options.entries.push_back({spelling_of(state), state, pick("[" + spelling_of(state) + "]")});
      }
      return subscript(share(std::move(options), location), picker, location);
    }
    return pick("[" + spelling_of(picker) + "]");
  }
  return pick(indices_text(indices, scope));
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
