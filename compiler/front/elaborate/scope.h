// What names mean. Declarations may come in any order, so a name is bound to something that has
// not been worked out yet, and the first use works it out.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <unordered_map>

#include "compiler/front/elaborate/value.h"
#include "compiler/front/syntax/ast.h"

namespace qbn::elaborate {

/// A `type`, `param`, `let`, sub-network argument or node's type.
struct Deferred {
  enum class Kind : std::uint8_t { Type, Param, Let };
  enum class Progress : std::uint8_t { Waiting, Running, Done, Failed };

  Kind kind = Kind::Let;
  const ast::Expression* expression = nullptr;
  const Scope* scope = nullptr;
  std::string_view name;
  Progress progress = Progress::Waiting;
  Value value;
  bool lists_nodes = false;  ///< The value depends on which members some Family has.
};

/// A `function`, `kind` or `network`.
struct Routine {
  const ast::Statement* statement;
  const Scope* scope;
};

/// A node or a use of a sub-network, once its statement has run.
struct Member {
  std::string name;
  Location location;
  NodeId node;
  Deferred type;
  std::optional<Value> value;
};

/// Everything declared under one name, with or without indices.
struct Family {
  std::string name;
  Location location;
  /// Each runs a statement that declares members, unless it has started already.
  std::vector<std::function<void()>> pending;
  std::vector<Member*> members;
  std::unordered_map<std::string, Member*> by_indices;  ///< "[1,2]", or empty.
  std::optional<Value> list;
  bool incomplete = false;  ///< A statement that declares members has failed.
};

struct Binding {
  std::variant<Deferred, Routine, Family*> meaning;
  Location location;
};

struct Names {
  std::unordered_map<std::string_view, Binding> bindings;
  std::vector<Names*> imports;
  const ast::File* file = nullptr;  ///< Set at the top level of a file.
};

/// Either a block's declarations or one variable. Scopes with `names` last as long as elaboration.
struct Scope {
  const Scope* parent = nullptr;
  Names* names = nullptr;
  std::string_view variable;
  Value value;
};

struct Found {
  const Value* variable = nullptr;
  Binding* binding = nullptr;
  bool local = false;  ///< A variable, or a constant declared inside a block.
};

Found look_up(const Scope& scope, std::string_view name, Location location);
const Scope& lasting_scope(const Scope& scope);
/// What a call names, or null. Variables hide no function: a loop over `max` can still call it.
const Routine* find_routine(const Scope& scope, const ast::Expression& call);
void check_arguments(const ast::Statement& routine, const ast::Expression& call);
std::vector<std::string_view> visible_names(const Scope& scope);

/// Stops without a message, because the cause has one already.
[[noreturn]] void throw_reported();
void throw_if_broken(const Scope& scope, std::string_view name);
[[noreturn]] void unknown_name(const Scope& scope, std::string_view name, Location location);

}  // namespace qbn::elaborate
