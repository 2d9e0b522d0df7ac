#include "compiler/front/elaborate/scope.h"

#include <algorithm>

#include "compiler/support/text.h"

namespace qbn::elaborate {

Found look_up(const Scope& scope, std::string_view name, Location location) {
  for (const Scope* at = &scope; at != nullptr; at = at->parent) {
    if (at->names == nullptr) {
      if (at->variable == name) return {.variable = &at->value, .local = true};
      continue;
    }
    if (const auto own = at->names->bindings.find(name); own != at->names->bindings.end()) {
      return {.binding = &own->second,
              .local = at->names->file == nullptr && std::holds_alternative<Deferred>(own->second.meaning)};
    }
    Binding* imported = nullptr;
    for (Names* module : at->names->imports) {
      const auto found = module->bindings.find(name);
      if (found == module->bindings.end()) continue;
      if (imported != nullptr) {
        fail(location, "'{}' is ambiguous: both {} and {} declare it", name, imported->location.source->name,
             found->second.location.source->name);
      }
      imported = &found->second;
    }
    if (imported != nullptr) return {.binding = imported};
  }
  return {};
}

const Scope& lasting_scope(const Scope& scope) { return scope.names != nullptr ? scope : lasting_scope(*scope.parent); }

const Routine* find_routine(const Scope& scope, const ast::Expression& call) {
  const Binding* binding = look_up(lasting_scope(scope), call.text, call.location).binding;
  return binding != nullptr ? std::get_if<Routine>(&binding->meaning) : nullptr;
}

void check_arguments(const ast::Statement& routine, const ast::Expression& call) {
  if (routine.parameters.size() != call.operands.size())
    fail(call.location, "{} takes {} arguments, not {}", call.text, routine.parameters.size(), call.operands.size());
}

std::vector<std::string_view> visible_names(const Scope& scope) {
  std::vector<std::string_view> names{"bool", "true", "false", "any", "uniform"};
  const auto add = [&](const Names& block) {
    for (const auto& [name, binding] : block.bindings) names.push_back(name);
  };
  for (const Scope* at = &scope; at != nullptr; at = at->parent) {
    if (at->names == nullptr) continue;
    add(*at->names);
    for (const Names* module : at->names->imports) add(*module);
  }
  std::ranges::sort(names);
  return names;
}

void throw_reported() { throw Error(Status::Fault, {}); }

void throw_if_broken(const Scope& scope, std::string_view name) {
  const Scope* top = &scope;
  while (top->parent != nullptr) top = top->parent;
  const auto check = [&](const Names& names) {
    if (std::ranges::count(names.file->broken_names, name) > 0) throw_reported();
  };
  check(*top->names);
  for (const Names* module : top->names->imports) check(*module);
}

void unknown_name(const Scope& scope, std::string_view name, Location location) {
  throw_if_broken(scope, name);
  fail(location, "unknown name '{}'{}", name, suggestion(name, visible_names(scope)));
}

}  // namespace qbn::elaborate
