// Evaluates expressions to Values.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_map>

#include "compiler/front/elaborate/scope.h"
#include "compiler/front/elaborate/types.h"

namespace qbn::elaborate {

/// Where a state of a known type is expected, a state's name means that state, even if something
/// else is declared under it. Only a local variable comes first.
struct Expected {
  const StateType* type = nullptr;
  /// After `==` or `=`, a node that shares a state with the type comes first too.
  bool or_node = false;
};

class Evaluator {
 public:
  explicit Evaluator(bool dynamic, const std::set<Unlearnable>* pinned = nullptr) : dynamic(dynamic), pinned(pinned) {}

  const bool dynamic;                         ///< The model is a .dbn.
  const std::set<Unlearnable>* const pinned;  ///< See Loading::refit.
  std::vector<NamedUnknown> unknowns;
  std::map<const char*, std::pair<Location, std::string>> warnings;  ///< One for each place.

  Value evaluate(const ast::Expression& expression, const Scope& scope, Expected expected = {});
  const Value& force(Deferred& deferred);
  /// A Family has grown since it was listed, so the constants that came of such lists are worked out again.
  void forget_lists_of_nodes();
  /// The node or sub-network as a Value.
  Value value_of(Member& member, Location location);
  /// "[1,2]", or nothing for no indices.
  std::string indices_text(std::span<const ast::Expression> indices, const Scope& scope);

  /// Calls `body` with each item of a collection, within the limit on work.
  void for_each_item(const Value& collection, const std::function<void(Value)>& body);
  /// Counts work, and a level of nesting while the result lives.
  [[nodiscard]] auto descend(Location location) {
    enter(location);
    return std::unique_ptr<std::size_t, decltype([](std::size_t* depth) { --*depth; })>(&depth_);
  }

  Types& types() { return types_; }
  /// Table rows that no combination of parents reaches, in any use of their table.
  [[nodiscard]] std::vector<Location> unreached_rows() const;

 private:
  void enter(Location location);
  void spend(std::uint64_t steps, Location location);
  /// A formula on one node is worked out for each of its states.
  Value paid_for(Value value);

  // names.cpp
  Value name(const ast::Expression& expression, const Scope& scope, Expected expected);
  Value meaning_of(Binding& binding, Location location);
  Value index(const ast::Expression& expression, const Scope& scope);
  Value field(const ast::Expression& expression, const Scope& scope);
  Family* family_at(const ast::Expression& expression, const Scope& scope);

  Value member(Family& family, const std::string& indices, Location location);
  Value whole_family(Family& family, Location location);
  TypePtr type(const ast::Expression& expression, const Scope& scope);

  // evaluator.cpp
  Value chain(const ast::Expression& expression, const Scope& scope);
  Value comparison(ast::Operator op, const ast::Expression& left, const ast::Expression& right, const Scope& scope,
                   Location location);
  Value conditional(const ast::Expression& expression, const Scope& scope, Expected expected);
  Value call(const ast::Expression& expression, const Scope& scope, Expected expected);
  Value list(const ast::Expression& expression, const Scope& scope, Expected expected);
  Value record(const ast::Expression& expression, const Scope& scope, Expected expected);
  /// Calls `element` for each group of `width` operands, or for each round of the clauses.
  void for_each_element(const ast::Expression& collection, std::size_t width, const Scope& scope,
                        const std::function<void(const ast::Expression*, const Scope&)>& element);
  void run_clauses(std::span<const ast::Expression> clauses, const Scope& scope,
                   const std::function<void(const Scope&)>& body);

  // unknowns.cpp
  Value named(Value value);
  bool name_unknowns(Value& value, Location holder);

  // tables.cpp
  struct TableDraft;
  Value table(const ast::Expression& expression, const Scope& scope, Expected expected);
  void add_rows(const std::vector<ast::Statement>& rows, const Scope& scope, TableDraft& draft);
  void add_row(const ast::Statement& row, const Scope& scope, TableDraft& draft);

  Types types_;
  std::unordered_map<const ast::Statement*, bool> row_reached_;
  std::vector<Deferred*> listing_nodes_;
  std::uint64_t lists_read_ = 0;
  std::uint64_t steps_ = 0;
  std::size_t depth_ = 0;
  bool in_param_ = false;
  bool in_constant_ = false;  ///< Working out any Deferred.
  bool has_unknowns_ = false;
};

}  // namespace qbn::elaborate
