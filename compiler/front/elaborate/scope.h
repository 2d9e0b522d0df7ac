// What names mean. Declarations may come in any order, so a name is bound to something that has
// not been worked out yet, and the first use works it out.
#pragma once

#include <boost/container/small_vector.hpp>

#include <deque>
#include <optional>

#include "compiler/front/elaborate/value.h"
#include "compiler/front/syntax/ast.h"
#include "compiler/support/name_map.h"

namespace qbn::elaborate {

struct Names;

enum class Progress : std::uint8_t { Waiting, Running, Done, Failed };

/// A `type`, `param`, `let` or sub-network argument.
struct Deferred {
  enum class Kind : std::uint8_t { Type, Param, Let };

  Kind kind = Kind::Let;
  const ast::Expression* expression = nullptr;
  const Scope* scope = nullptr;
  std::string_view name;
  Progress progress = Progress::Waiting;
  bool lists_nodes = false;  ///< The value depends on which members some Family has.
  Value value;
};

/// A `function`, `kind` or `network`.
struct Routine {
  const ast::Statement* statement;
  const Scope* scope;
};

/// A statement with the variables that it sees.
struct Placed {
  const ast::Statement* statement;
  const Scope* scope;
};

/// A node or a use of a sub-network, once its statement has run.
struct Member {
  enum class Kind : std::uint8_t { Node, Caption, Instance };

  std::string_view name;
  Location location;
  NodeId node;
  Kind kind = Kind::Node;
  Progress progress = Progress::Waiting;  ///< Of working out a node's type.
  TypePtr type = nullptr;
  ExprPtr lookup;  ///< The node as a formula, once it has been asked for.
  /// A node of a foreign model has no statement. An Instance has the scope inside the sub-network.
  Placed placed{};
};

/// A file or a named use of a sub-network: what nodes belong to.
struct Owner {
  std::string prefix;
  Names* names;
};

/// A statement of a file or sub-network. It runs once: in its turn, or earlier if a name that it declares is needed.
struct Task {
  Placed placed;
  const Owner* owner;
  bool started = false;
  bool is_in_turn = true;  ///< False if a name that it declares is taken, so that it runs only when needed.
};

/// Everything declared under one name, with or without indices.
struct Family {
  std::string name;
  bool incomplete = false;                           ///< A statement that declares members has failed.
  Member* plain = nullptr;                           ///< The only member, if it has no indices.
  boost::container::small_vector<Task*, 1> pending;  ///< Those that may declare members.
  std::vector<Member*> members;                      ///< Those with indices.
  NameMap<Member*> by_indices;                       ///< By the end of the name, such as "[1,2]".
  Shared<List> list;

  /// `indices` is the end of the member's name, or empty. Returns any other member that is already there.
  Member* add(Member& member, std::string_view indices);
};

struct Binding {
  std::variant<Deferred*, Routine, Family*> meaning;
  Location location;

  /// Null if it is something else.
  template <class T>
  [[nodiscard]] T* as() const {
    T* const* found = std::get_if<T*>(&meaning);
    return found != nullptr ? *found : nullptr;
  }
};

struct Names {
  NameMap<Binding> bindings;  ///< Add to them by `bind`.
  std::vector<Names*> imports;
  const ast::File* file = nullptr;  ///< Set at the top level of a file.
  /// A bit for the first letter of each name. Most look-ups pass through several blocks, and this spares the hashing.
  std::uint64_t initials = 0;

  static std::uint64_t initial_of(std::string_view name) {
    return std::uint64_t{1} << (name.empty() ? 0 : name[0] & 63);
  }
  /// Returns the name's earlier binding instead, if it has one.
  const Binding* bind(std::string_view name, const Binding& binding);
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
  const Binding* binding = nullptr;  ///< Valid until another name is bound.
  bool local = false;                ///< A variable, or a constant declared inside a block.
};

Found look_up(const Scope& scope, std::string_view name, Location location);
const Scope& lasting_scope(const Scope& scope);
/// What a call names, if anything. Variables hide no function: a loop over `max` can still call it.
std::optional<Routine> find_routine(const Scope& scope, const ast::Expression& call);
void check_arguments(const ast::Statement& routine, const ast::Expression& call);
std::vector<std::string_view> visible_names(const Scope& scope);

/// Stops without a message, because the cause has one already.
[[noreturn]] void throw_reported();
void throw_if_broken(const Scope& scope, std::string_view name);
[[noreturn]] void unknown_name(const Scope& scope, std::string_view name, Location location);

}  // namespace qbn::elaborate
