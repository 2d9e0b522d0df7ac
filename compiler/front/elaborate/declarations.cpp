#include "compiler/front/elaborate/declarations.h"

#include <algorithm>
#include <utility>

#include "compiler/front/syntax/parse.h"
#include "compiler/support/limits.h"

namespace qbn::elaborate {
namespace {

using ast::Statement;
using Kind = Statement::Kind;

bool binds_a_constant(const Statement& statement) {
  return statement.kind == Kind::Type || statement.kind == Kind::Param || statement.kind == Kind::Let ||
         statement.kind == Kind::Function || statement.kind == Kind::Network;
}

/// The sub-network that a `use` names, if any.
std::optional<Routine> network_of(const Statement& use, const Scope& scope) {
  const ast::Expression& call = use.expressions[0];
  const auto routine = call.kind == ast::Expression::Kind::Call ? find_routine(scope, call) : std::nullopt;
  return routine && routine->statement->kind == Kind::Network ? routine : std::nullopt;
}

bool declares_text(const Statement& node, const Scope& scope) {
  const ast::Expression& type = node.expressions[0];
  if (type.kind != ast::Expression::Kind::Name || type.text != "text" || !node.is_function) return false;
  const Found found = look_up(scope, type.text, type.location);
  return found.variable == nullptr &&
         (found.binding == nullptr || std::holds_alternative<Family*>(found.binding->meaning));
}

[[noreturn]] void declared_twice(std::string_view name, Location again, Location first) {
  if (again.source == first.source && again.offset == first.offset) {
    fail(again, "this declares '{}' more than once; give each its own index", name);
  }
  const Diagnostic earlier(Severity::Note, first, {});
  fail(again, "'{}' is declared twice; the other is at {}:{}", name, earlier.file, earlier.line);
}

}  // namespace

Declarations::Declarations(Evaluator& evaluator, Report& report, std::vector<Override>& overrides,
                           const Loading& loading)
    : evaluator_(evaluator), report_(report), overrides_(overrides), loading_(loading) {
  evaluator.run_task = [this](Task& task) { run(task); };
}

const Scope& Declarations::declare_main(SourcePtr source) {
  const ModulePath path = file_module(source->name);
  const Scope& scope = load(path, std::move(source), 0);
  run_in_turn(0);
  return scope;
}

const Scope& Declarations::load(const ModulePath& module, SourcePtr source, std::size_t depth) {
  ast::File& file = files_.emplace_back(parse_file(*sources.emplace_back(std::move(source)), report_));
  const Scope& scope = open_block(nullptr);
  scope.names->file = &file;
  modules_[module.identity] = &scope;
  for (const Statement& statement : file.statements) bind_constant(statement, scope);
  bool imports_failed = false;
  for (const Statement& statement : file.statements) {
    if (statement.kind != Kind::Import) continue;
    imports_failed |= !report_.attempt([&] {
      const ast::Expression& name = statement.expressions[0];
      if (name.kind != ast::Expression::Kind::Name)
        fail(name.location, "expected a module's name, or a path in double quotes");
      if (depth == limits::import_depth) exceed(name.location, limits::import_depth, "nested imports");
      const ModulePath path = resolve_import(name.text, name.quoted, name.location);
      if (depth == 0 && path.library == nullptr) source_map.imports.emplace_back(name.location, path.identity);
      const auto known = modules_.find(path.identity);
      Names* names = (known != modules_.end() ? *known->second : import(path, name.location, depth + 1)).names;
      if (std::ranges::count(scope.names->imports, names) == 0) scope.names->imports.push_back(names);
    });
  }
  // Without the module, every name from it would be one more error.
  if (imports_failed) report_.conclude();
  const Owner& owner = owners_.emplace_back(Owner{{}, scope.names});
  for (const Statement& statement : file.statements) schedule(statement, scope, owner);
  return scope;
}

const Scope& Declarations::import(const ModulePath& module, Location location, std::size_t depth) {
  SourcePtr source = read_module(module, location, loading_);
  std::optional<Network> foreign = read_foreign_module(module, source, location, report_);
  if (!foreign) return load(module, std::move(source), depth);
  sources.push_back(std::move(source));
  return *(modules_[module.identity] = &declare_foreign(std::move(*foreign), location));
}

const Scope& Declarations::declare_foreign(Network network, Location location) {
  if (network.is_dynamic() && !evaluator_.dynamic)
    fail(location, "this model is dynamic, so only a .dbn can import it");
  if (nodes.size() + network.nodes.size() > limits::nodes) exceed(location, limits::nodes, "nodes");
  const Scope& scope = open_block(nullptr);
  scope.names->file = &files_.emplace_back();
  const std::size_t first = nodes.size();
  for (const Node& node : network.nodes) {
    Family& family = families_.emplace_back(Family{node.name});
    scope.names->bind(family.name, Binding{&family, node.location});
    family.plain = &members_.emplace_back(Member{.name = family.name,
                                                 .location = node.location,
                                                 .node = NodeId(nodes.size() * (evaluator_.dynamic ? 2 : 1)),
                                                 .type = evaluator_.types().of(node)});
    nodes.push_back(family.plain);
  }
  foreign_models.push_back({std::move(network), first});
  return scope;
}

Scope& Declarations::open_block(const Scope* parent) {
  return scopes_.emplace_back(Scope{parent, &names_.emplace_back()});
}

void Declarations::bind(Names& names, const ast::Name& name, decltype(Binding::meaning) meaning) {
  if (name.text == "true" || name.text == "false" || name.text == "_")
    fail(name.location, "'{}' cannot be declared", name.text);
  const Binding binding{meaning, name.location};
  if (const Binding* other = names.bind(name.text, binding)) declared_twice(name.text, name.location, other->location);
  if (binding.as<Deferred>() != nullptr && names.file != nullptr) constants.push_back(binding.as<Deferred>());
}

void Declarations::bind_constant(const Statement& statement, const Scope& scope) {
  if (!binds_a_constant(statement)) return;
  report_.attempt([&] {
    if (statement.kind == Kind::Function || statement.kind == Kind::Network) {
      return bind(*scope.names, statement.name, Routine{&statement, &scope});
    }
    Deferred& deferred = deferred_.emplace_back(Deferred{statement.kind == Kind::Type    ? Deferred::Kind::Type
                                                         : statement.kind == Kind::Param ? Deferred::Kind::Param
                                                                                         : Deferred::Kind::Let,
                                                         statement.expressions.data(), &scope, statement.name.text});
    for (Override& given : overrides_) {
      if (statement.kind != Kind::Param || scope.parent != nullptr || given.name.text() != statement.name.text)
        continue;
      deferred.expression = &given.value;
      given.used = true;
      source_map.overrides.push_back({std::string(statement.name.text), statement.expressions[0].location,
                                      std::string(given.value.location.text())});
    }
    bind(*scope.names, statement.name, &deferred);
  });
}

// The names under which a statement may declare nodes, found without running it. A `use` with no
// name of its own declares those of its sub-network.
template <class Visit>
void Declarations::find_families(const Statement& statement, const Scope& scope, std::vector<const Statement*>& seen,
                                 const Visit& found) {
  if (statement.kind == Kind::Node || (statement.kind == Kind::Use && !statement.name.text.empty())) {
    found(statement.name);
  } else if (statement.kind == Kind::For || statement.kind == Kind::If) {
    for (const Statement& inner : statement.body) find_families(inner, scope, seen, found);
    for (const Statement& inner : statement.otherwise) find_families(inner, scope, seen, found);
  } else if (statement.kind == Kind::Use) {
    const std::optional<Routine> network = network_of(statement, scope);
    if (!network || std::ranges::count(seen, network->statement) > 0) return;
    const auto level = evaluator_.descend(statement.location);
    seen.push_back(network->statement);
    for (const Statement& inner : network->statement->body) find_families(inner, *network->scope, seen, found);
  }
}

Family& Declarations::family_in(const Owner& owner, const ast::Name& name) {
  const auto known = owner.names->bindings.find(name.text);
  if (known != owner.names->bindings.end() && std::holds_alternative<Family*>(known->second.meaning)) {
    return *std::get<Family*>(known->second.meaning);
  }
  Family& family = families_.emplace_back(Family{std::string(owner.prefix).append(name.text)});
  // The key is the family's own copy of the name, so that comparing it fetches the family into the cache as well.
  bind(*owner.names, {std::string_view(family.name).substr(owner.prefix.size()), name.location}, &family);
  return family;
}

void Declarations::schedule(const Statement& statement, const Scope& scope, const Owner& owner) {
  if (binds_a_constant(statement) || statement.kind == Kind::Import) return;
  Task& task = tasks_.emplace_back(Task{{&statement, &scope}, &owner});
  std::vector<const Statement*> seen;
  task.is_in_turn = report_.attempt([&] {
    find_families(statement, scope, seen, [&](const ast::Name& name) {
      Family& family = family_in(owner, name);
      family.pending.push_back(&task);
      if (scope.names != owner.names) scope.names->bind(name.text, Binding{&family, name.location});
    });
  });
}

void Declarations::run_in_turn(std::size_t first_task) {
  // The uses of sub-networks among them add tasks, and run those themselves.
  for (std::size_t task = first_task, end = tasks_.size(); task < end; ++task) {
    if (tasks_[task].is_in_turn) run(tasks_[task]);
  }
}

void Declarations::run(Task& task) {
  if (!std::exchange(task.started, true)) run_block({task.placed.statement, 1}, *task.placed.scope, *task.owner);
}

void Declarations::run_block(Statements statements, const Scope& scope, const Owner& owner) {
  const Scope* inner = &scope;
  if (std::ranges::any_of(statements, binds_a_constant)) {
    inner = &open_block(&scope);
    for (const Statement& statement : statements) bind_constant(statement, *inner);
  }
  for (const Statement& statement : statements) {
    if (report_.attempt([&] { run(statement, *inner, owner); })) continue;
    std::vector<const Statement*> seen;
    find_families(statement, *inner, seen, [&](const ast::Name& name) { family_in(owner, name).incomplete = true; });
  }
}

void Declarations::run(const Statement& statement, const Scope& scope, const Owner& owner) {
  const auto level = evaluator_.descend(statement.location);
  switch (statement.kind) {
    case Kind::Node: {
      if (nodes.size() == limits::nodes) exceed(statement.location, limits::nodes, "nodes");
      Member& member = add_member(statement, scope, owner);
      if (declares_text(statement, scope)) {
        if (evaluator_.dynamic) fail(statement.location, "text is for static networks, whose files end in .qbn");
        member.kind = Member::Kind::Caption;
        captions.emplace_back(&member, Placed{&statement, &scope});
        break;
      }
      member.node = NodeId(nodes.size() * (evaluator_.dynamic ? 2 : 1));
      nodes.push_back(&member);
      break;
    }
    case Kind::Observe:
      if (observations.size() == limits::list_length) exceed(statement.location, limits::list_length, "observations");
      observations.push_back({&statement, &scope});
      break;
    case Kind::Weigh:
      if (weights.size() == limits::list_length) exceed(statement.location, limits::list_length, "weights");
      weights.push_back({&statement, &scope});
      break;
    case Kind::Assert:
      if (evaluator_.dynamic) fail(statement.location, "assertions are for static networks, whose files end in .qbn");
      if (statement.location.source == sources[0].get()) assertions.push_back({&statement, &scope});
      break;
    case Kind::Query:
      if (statement.location.source == sources[0].get()) queries.push_back({&statement, &scope});
      break;
    case Kind::Agent:
      if (!evaluator_.dynamic) fail(statement.location, "an agent acts in time, so it belongs in a .dbn");
      if (!agents.empty()) fail(statement.location, "a model has only one agent");
      agents.push_back({&statement, &scope});
      break;
    case Kind::Fitted:
      fitted_blocks.push_back(&statement);
      break;
    case Kind::Use:
      use(statement, scope, owner);
      break;
    case Kind::For: {
      const Value items = evaluator_.evaluate(statement.expressions[0], scope);
      evaluator_.for_each_item(items, [&](Value item) {
        if (scopes_.size() > limits::list_length) exceed(items.location, limits::list_length, "rounds of loops");
        run_block(statement.body, scopes_.emplace_back(Scope{&scope, nullptr, statement.name.text, std::move(item)}),
                  owner);
      });
      break;
    }
    case Kind::If:
      run_block(to_truth(evaluator_.evaluate(statement.expressions[0], scope)) ? statement.body : statement.otherwise,
                scope, owner);
      break;
    case Kind::Import:
      fail(statement.location, "an import belongs at the top level of its file");
    default:
      break;
  }
}

void Declarations::use(const Statement& statement, const Scope& scope, const Owner& owner) {
  const ast::Expression& call = statement.expressions[0];
  const std::optional<Routine> network = network_of(statement, scope);
  if (!network) {
    if (call.kind == ast::Expression::Kind::Call && look_up(scope, call.text, call.location).binding == nullptr) {
      unknown_name(scope, call.text, call.location);
    }
    fail(call.location, "expected a sub-network with its arguments, as in 'use left = sensor(x)'");
  }
  const Statement& definition = *network->statement;
  check_arguments(definition, call);
  if (names_.size() > limits::nodes) exceed(statement.location, limits::nodes, "uses of sub-networks");
  const Scope& inner = open_block(network->scope);
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    bind(*inner.names, definition.parameters[i],
         &deferred_.emplace_back(
             Deferred{Deferred::Kind::Let, &call.operands[i], &scope, definition.parameters[i].text}));
  }
  const Owner* inner_owner = &owner;
  if (!statement.name.text.empty()) {
    Member& member = add_member(statement, scope, owner);
    member.kind = Member::Kind::Instance;
    member.placed.scope = &inner;
    inner_owner = &owners_.emplace_back(Owner{std::string(member.name) + ".", inner.names});
  }
  for (const Statement& each : definition.body) bind_constant(each, inner);
  const std::size_t first_task = tasks_.size();
  for (const Statement& each : definition.body) schedule(each, inner, *inner_owner);
  run_in_turn(first_task);
}

Member& Declarations::add_member(const Statement& statement, const Scope& scope, const Owner& owner) {
  Family& family = family_in(owner, statement.name);
  Spelling indices;
  evaluator_.spell_indices(statement.indices, scope, indices);
  const Location location = statement.name.location;
  if (indices.empty() ? !family.members.empty() : family.plain != nullptr)
    fail(location, "'{}' is declared both with and without indices", family.name);
  const std::string_view name =
      indices.empty() ? std::string_view(family.name) : keep(family.name, {indices.data(), indices.size()});
  Member& member = members_.emplace_back(Member{.name = name, .location = location, .placed = {&statement, &scope}});
  if (const Member* other = family.add(member, name.substr(family.name.size())))
    declared_twice(name, location, other->location);
  if (std::exchange(family.list, nullptr)) evaluator_.forget_lists_of_nodes();
  return member;
}

std::string_view Declarations::keep(std::string_view start, std::string_view end) {
  const std::size_t size = start.size() + end.size();
  char* const text = static_cast<char*>(arena_.allocate(size, 1));
  std::ranges::copy(end, std::ranges::copy(start, text).out);
  return {text, size};
}

}  // namespace qbn::elaborate
