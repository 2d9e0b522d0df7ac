// The first pass: binds names, runs loops, imports and sub-networks, and so learns which nodes,
// observations and queries exist. What they say is left for the second pass.
#pragma once

#include <functional>
#include <map>

#include "compiler/front/elaborate/elaborate.h"
#include "compiler/front/elaborate/evaluator.h"
#include "compiler/front/elaborate/foreign.h"
#include "compiler/front/elaborate/modules.h"

namespace qbn::elaborate {

/// A statement with the variables that it sees.
struct Placed {
  const ast::Statement* statement;
  const Scope* scope;
};

struct Override {
  Location name;
  ast::Expression value;
  bool used = false;
};

class Declarations {
 public:
  Declarations(Evaluator& evaluator, Report& report, std::vector<Override>& overrides, const Loading& loading)
      : evaluator_(evaluator), report_(report), overrides_(overrides), loading_(loading) {}

  /// Returns the scope at the top of the file.
  const Scope& declare_main(SourcePtr source);

  std::vector<SourcePtr> sources;
  std::vector<std::pair<Member*, Placed>> nodes;  ///< Those of foreign models have no statement.
  std::vector<ForeignModel> foreign_models;
  std::vector<std::pair<Member*, Placed>> captions;
  std::vector<Placed> observations;
  std::vector<Placed> weights;
  std::vector<Placed> assertions;
  std::vector<Placed> queries;
  std::vector<Placed> agents;
  std::vector<const ast::Statement*> fitted_blocks;
  SourceMap source_map;
  std::vector<Deferred*> constants;  ///< Those at the top of a file.

 private:
  using Statements = std::span<const ast::Statement>;

  /// A file or a named use of a sub-network: what nodes belong to.
  struct Owner {
    std::string prefix;
    Names* names;
  };

  const Scope& load(const ModulePath& module, SourcePtr source, std::size_t depth);
  const Scope& import(const ModulePath& module, Location location, std::size_t depth);
  const Scope& declare_foreign(Network network, Location location);
  Scope& open_block(const Scope* parent);
  void bind(Names& names, const ast::Name& name, std::variant<Deferred, Routine, Family*> meaning);
  void bind_constants(Statements statements, const Scope& scope);
  void find_families(const ast::Statement& statement, const Scope& scope, std::vector<const ast::Statement*>& seen,
                     const std::function<void(const ast::Name&)>& found);
  Family& family_in(const Owner& owner, const ast::Name& name);
  std::vector<std::function<void()>> schedule(Statements statements, const Scope& scope, const Owner& owner);
  void run(const ast::Statement& statement, const Scope& scope, const Owner& owner);
  void run_block(Statements statements, const Scope& scope, const Owner& owner);
  void use(const ast::Statement& statement, const Scope& scope, const Owner& owner);
  Member& add_member(const ast::Statement& statement, const Scope& scope, const Owner& owner);

  Evaluator& evaluator_;
  Report& report_;
  std::vector<Override>& overrides_;
  const Loading& loading_;
  std::map<std::string, const Scope*> modules_;
  std::vector<std::function<void()>> file_statements_;
  // Deques, because everything here is pointed to.
  std::deque<ast::File> files_;
  std::deque<Scope> scopes_;
  std::deque<Names> names_;
  std::deque<Family> families_;
  std::deque<Member> members_;
  std::deque<Owner> owners_;
};

}  // namespace qbn::elaborate
