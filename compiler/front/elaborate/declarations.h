// The first pass: binds names, runs loops, imports and sub-networks, and so learns which nodes,
// observations and queries exist. What they say is left for the second pass.
#pragma once

#include <map>

#include "compiler/front/elaborate/elaborate.h"
#include "compiler/front/elaborate/evaluator.h"
#include "compiler/front/elaborate/foreign.h"
#include "compiler/front/elaborate/modules.h"

namespace qbn::elaborate {

struct Override {
  Location name;
  ast::Expression value;
  bool used = false;
};

class Declarations {
 public:
  Declarations(Evaluator& evaluator, Report& report, std::vector<Override>& overrides, const Loading& loading);

  /// Returns the scope at the top of the file.
  const Scope& declare_main(SourcePtr source);

  std::vector<SourcePtr> sources;
  std::vector<Member*> nodes;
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

  const Scope& load(const ModulePath& module, SourcePtr source, std::size_t depth);
  const Scope& import(const ModulePath& module, Location location, std::size_t depth);
  const Scope& declare_foreign(Network network, Location location);
  Scope& open_block(const Scope* parent);
  void bind(Names& names, const ast::Name& name, decltype(Binding::meaning) meaning);
  /// Does nothing unless the statement is a type, param, let, function, kind or network.
  void bind_constant(const ast::Statement& statement, const Scope& scope);
  template <class Visit>
  void find_families(const ast::Statement& statement, const Scope& scope, std::vector<const ast::Statement*>& seen,
                     const Visit& found);
  Family& family_in(const Owner& owner, const ast::Name& name);
  /// Adds a Task, if the statement needs one.
  void schedule(const ast::Statement& statement, const Scope& scope, const Owner& owner);
  void run_in_turn(std::size_t first_task);
  void run(Task& task);
  void run(const ast::Statement& statement, const Scope& scope, const Owner& owner);
  void run_block(Statements statements, const Scope& scope, const Owner& owner);
  void use(const ast::Statement& statement, const Scope& scope, const Owner& owner);
  Member& add_member(const ast::Statement& statement, const Scope& scope, const Owner& owner);
  /// A copy of the two texts joined, which lasts as long as this.
  std::string_view keep(std::string_view start, std::string_view end);

  Evaluator& evaluator_;
  Report& report_;
  std::vector<Override>& overrides_;
  const Loading& loading_;
  std::map<std::string, const Scope*> modules_;
  // Deques, because everything here is pointed to.
  ast::Arena arena_;
  std::deque<ast::File> files_;
  std::pmr::deque<Task> tasks_{&arena_};
  std::pmr::deque<Scope> scopes_{&arena_};
  std::pmr::deque<Names> names_{&arena_};
  std::pmr::deque<Deferred> deferred_{&arena_};
  std::pmr::deque<Family> families_{&arena_};
  std::pmr::deque<Member> members_{&arena_};
  std::pmr::deque<Owner> owners_{&arena_};
};

}  // namespace qbn::elaborate
