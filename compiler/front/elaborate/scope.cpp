#include "compiler/front/elaborate/scope.h"

#include <algorithm>
#include <utility>

#include "compiler/support/text.h"

namespace qbn::elaborate {

Member* Family::add(Member& member, std::string_view indices) {
  if (indices.empty()) return plain != nullptr ? plain : std::exchange(plain, &member);
  const auto [entry, is_new] = by_indices.try_emplace(indices, &member);
  if (!is_new) return entry->second;
  members.push_back(&member);
  return nullptr;
}

const Binding* Names::bind(std::string_view name, const Binding& binding) {
  initials |= initial_of(name);
  const auto [entry, is_new] = bindings.try_emplace(name, binding);
  return is_new ? nullptr : &entry->second;
}

Found look_up(const Scope& scope, std::string_view name, Location location) {
  const std::uint64_t initial = Names::initial_of(name);
  const auto find_in = [&](const Names& names) -> const Binding* {
    if ((names.initials & initial) == 0) return nullptr;
    const auto found = names.bindings.find(name);
    return found != names.bindings.end() ? &found->second : nullptr;
  };
  for (const Scope* at = &scope; at != nullptr; at = at->parent) {
    if (at->names == nullptr) {
      // Variables are a letter or two long, for which a loop is quicker than a call to memcmp.
      if (std::ranges::equal(at->variable, name, std::equal_to{})) return {.variable = &at->value, .local = true};
      continue;
    }
    if (const Binding* own = find_in(*at->names))
      return {.binding = own, .local = at->names->file == nullptr && own->as<Deferred>() != nullptr};
    const Binding* imported = nullptr;
    for (const Names* module : at->names->imports) {
      const Binding* found = find_in(*module);
      if (found == nullptr) continue;
      if (imported != nullptr) {
        fail(location, "'{}' is ambiguous: both {} and {} declare it", name, imported->location.source->name,
             found->location.source->name);
      }
      imported = found;
    }
    if (imported != nullptr) return {.binding = imported};
  }
  return {};
}

const Scope& lasting_scope(const Scope& scope) { return scope.names != nullptr ? scope : lasting_scope(*scope.parent); }

std::optional<Routine> find_routine(const Scope& scope, const ast::Expression& call) {
  const Binding* binding = look_up(lasting_scope(scope), call.text, call.location).binding;
  const Routine* routine = binding != nullptr ? std::get_if<Routine>(&binding->meaning) : nullptr;
  return routine != nullptr ? std::optional(*routine) : std::nullopt;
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
