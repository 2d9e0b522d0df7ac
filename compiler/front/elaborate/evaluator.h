// Evaluates expressions to Values.
#pragma once

#include <functional>
#include <set>

#include "compiler/front/elaborate/guards.h"
#include "compiler/front/elaborate/scope.h"
#include "compiler/front/elaborate/types.h"
#include "compiler/ir/negations.h"
#include "compiler/support/limits.h"

namespace qbn::elaborate {

/// Where a state of a known type is expected, a state's name means that state, even if something
/// else is declared under it. Only a local variable comes first.
struct Expected {
  const StateType* type = nullptr;
  /// After `==` or `=`, a node that shares a state with the type comes first too.
  bool or_node = false;
};

/// Room for a name, which seldom needs the heap.
using Spelling = boost::container::small_vector<char, 64>;

class Evaluator {
 public:
  Evaluator(bool dynamic, Report& report, const std::set<Unlearnable>* pinned = nullptr)
      : dynamic(dynamic), pinned(pinned), report_(report) {}

  const bool dynamic;                         ///< The model is a .dbn.
  const std::set<Unlearnable>* const pinned;  ///< See Loading::refit.
  std::vector<NamedUnknown> unknowns;
  Negations negations;
  std::function<void(Task&)> run_task;  ///< How to run what is pending when a Family is needed.

  Value evaluate(const ast::Expression& expression, const Scope& scope, Expected expected = {});
  const Value& force(Deferred& deferred);
  /// A Family has grown since it was listed, so the constants that came of such lists are worked out again.
  void forget_lists_of_nodes();
  /// The node or sub-network as a Value.
  Value value_of(Member& member, Location location);
  /// Appends "[1,2]", or nothing for no indices.
  void spell_indices(std::span<const ast::Expression> indices, const Scope& scope, Spelling& text);

  /// Calls `body` with each item of a collection, within the limit on work.
  template <class Body>
  void for_each_item(const Value& collection, Body body) {
    const std::size_t length = length_of(collection);
    spend(length, collection.location);
    for (std::size_t i = 0; i < length; ++i) body(named(item_of(collection, i)));
  }
  /// Counts work, and a level of nesting while the result lives.
  [[nodiscard]] auto descend(Location location) {
    enter(location);
    return std::unique_ptr<std::size_t, decltype([](std::size_t* depth) { --*depth; })>(&depth_);
  }

  Types& types() { return types_; }
  /// Of table rows that no combination of parents reaches, in any use of their table.
  void warn_of_unreached_rows();

 private:
  void enter(Location location) {
    spend(1, location);
    if (depth_++ == limits::evaluation_depth) too_deep(location);
  }
  void spend(std::uint64_t steps, Location location) {
    steps_ += steps;
    if (steps_ > next_check_) check_steps(location);
  }
  void check_steps(Location location);
  [[noreturn]] static void too_deep(Location location);
  /// Counts the steps of making a formula on one node, which is worked out for each of that node's states.
  void charge_for(const Expr& expr, Location location);
  Value charged(Value value);
  /// Says nothing about the standard library, which the user cannot mend.
  void warn(Location location, std::string message);

  // names.cpp
  Value name(const ast::Expression& expression, const Scope& scope, Expected expected);
  Value meaning_of(const Binding& binding, Location location);
  Value index(const ast::Expression& expression, const Scope& scope);
  /// `item` gives what one value of the index picks. It may fail for a value that the guards rule out.
  Value pick_by_formula(const Value& index, const std::function<Value(const Value&)>& item, Location location);
  Value field(const ast::Expression& expression, const Scope& scope);
  Family* family_at(const ast::Expression& expression, const Scope& scope);
  /// Runs the statements that may declare its members.
  void complete(Family& family);
  Value member(Family& family, std::string_view indices, Location location);
  Value whole_family(Family& family, Location location);
  TypePtr type_of(Member& member);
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
  template <class Element>
  void for_each_element(const ast::Expression& collection, std::size_t width, const Scope& scope, Element element);
  template <class Body>
  void run_clauses(std::span<const ast::Expression> clauses, const Scope& scope, const Body& body);

  // unknowns.cpp
  Value named(Value value);
  bool name_unknowns(Value& value, Location holder);

  // tables.cpp
  struct TableDraft;
  Value table(const ast::Expression& expression, const Scope& scope, Expected expected);
  void add_rows(std::span<const ast::Statement> rows, const Scope& scope, TableDraft& draft);
  void add_row(const ast::Statement& row, const Scope& scope, TableDraft& draft);

  Report& report_;
  Types types_;
  Guards guards_;
  std::vector<const ast::Statement*> once_unreached_;  ///< Rows that the first use of their table did not reach.
  std::vector<Deferred*> listing_nodes_;
  std::uint64_t lists_read_ = 0;
  std::uint64_t steps_ = 0;
  std::uint64_t next_check_ = 0;
  std::size_t depth_ = 0;
  bool in_param_ = false;
  bool in_constant_ = false;  ///< Working out any Deferred.
  bool has_unknowns_ = false;
};

}  // namespace qbn::elaborate
