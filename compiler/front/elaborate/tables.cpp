// The Evaluator's part that reads `table(parents) { patterns -> outcome }`.
#include <boost/container/flat_map.hpp>

#include <algorithm>

#include "compiler/front/elaborate/evaluator.h"
#include "compiler/front/elaborate/time.h"
#include "compiler/ir/row_diagram.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"

namespace qbn::elaborate {
namespace {

Pattern to_pattern(const Value& value, const Formula& parent) {
  if (value.is<Any>()) return std::nullopt;
  if (!is_collection(value)) return Pattern(std::in_place, 1, state_in(*parent.type, value, parent.name));
  std::vector<Value> items;
  flatten(value, items);
  Pattern::value_type states;
  for (const Value& item : items) states.push_back(state_in(*parent.type, item, parent.name));
  std::ranges::sort(states);
  states.erase(std::unique(states.begin(), states.end()), states.end());
  return states;
}

/// A parent that is listed twice must match both of its patterns.
void narrow(Pattern& pattern, Pattern other) {
  if (!pattern) {
    pattern = std::move(other);
  } else if (other) {
    const auto is_lost = [&](State state) { return !std::ranges::binary_search(*other, state); };
    pattern->erase(std::remove_if(pattern->begin(), pattern->end(), is_lost), pattern->end());
  }
}

}  // namespace

struct Evaluator::TableDraft {
  /// What stands between two commas of the heading: a node, or a list of them.
  struct Column {
    bool is_list = false;
    boost::container::small_vector<std::size_t, 1> parents;
  };

  Expected expected;
  std::vector<Formula> parents;
  boost::container::flat_map<std::uint32_t, std::size_t> positions;  ///< Of the parents, by node.
  std::vector<Column> columns;
  RowPatterns patterns;
  std::vector<Pattern> row_in_hand;
  std::vector<const ast::Statement*> rows;
  std::vector<Value> outcomes;

  void add_column(const Value& heading) {
    Column& column = columns.emplace_back(Column{heading.is<List>()});
    std::vector<Value> nodes;
    flatten(heading, nodes);
    for (const Value& node : nodes) {
      const auto* formula = node.as<Formula>();
      if (formula == nullptr || !formula->type) mismatch(node, "a node");
      const auto [known, is_new] = positions.try_emplace(formula->expr->node, parents.size());
      column.parents.push_back(known->second);
      if (is_new) parents.push_back(*formula);
    }
  }
};

Value Evaluator::table(const ast::Expression& expression, const Scope& scope, Expected expected) {
  TableDraft draft{expected};
  try_each(expression.operands, [&](const ast::Expression& heading) { draft.add_column(evaluate(heading, scope)); });
  draft.rows.reserve(expression.table->body.size());
  draft.outcomes.reserve(expression.table->body.size());
  add_rows(expression.table->body, scope, draft);

  PatternTable result{.outcomes = std::move(draft.outcomes)};
  std::vector<State> sizes;
  for (const Formula& parent : draft.parents) {
    result.parents.push_back(parent.expr->node);
    sizes.push_back(parent.type->domain->size());
  }
  RowDiagram diagram = build_row_diagram(draft.patterns, sizes, expression.location);
  if (diagram.missing) {
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      parts.push_back(fmt::format("{}{}={}", dynamic && is_earlier(result.parents[i]) ? "prev " : "",
                                  draft.parents[i].name, draft.parents[i].type->domain->name((*diagram.missing)[i])));
    }
    fail(expression.location, "this table has no row for {}", listing(parts));
  }
  for (std::size_t row = 0; row < draft.rows.size(); ++row) {
    using enum ast::Statement::Reach;
    auto& reach = draft.rows[row]->reach;
    if (reach == NotRun && !diagram.reached[row]) once_unreached_.push_back(draft.rows[row]);
    reach = std::max(reach, diagram.reached[row] ? Reached : Unreached);
  }
  if (draft.columns.size() == sizes.size() && std::ranges::none_of(draft.columns, &TableDraft::Column::is_list)) {
    result.statements.reserve(draft.rows.size());
    for (const ast::Statement* row : draft.rows) result.statements.push_back(row->location);
  }
  result.layers = std::move(diagram.layers);
  // With no layers to choose among them, only the first row may stay.
  if (sizes.empty()) result.outcomes.resize(1);
  result.statements.resize(std::min(result.statements.size(), result.outcomes.size()));
  return share(std::move(result), expression.location);
}

void Evaluator::add_rows(std::span<const ast::Statement> rows, const Scope& scope, TableDraft& draft) {
  using enum ast::Statement::Kind;
  try_each(rows, [&](const ast::Statement& row) {
    if (row.kind == Broken) throw_reported();
    if (row.kind == Row) {
      add_row(row, scope, draft);
    } else if (row.kind == If) {
      add_rows(to_truth(evaluate(row.expressions[0], scope)) ? row.body : row.otherwise, scope, draft);
    } else {
      for_each_item(evaluate(row.expressions[0], scope),
                    [&](Value item) { add_rows(row.body, {&scope, nullptr, row.name.text, std::move(item)}, draft); });
    }
  });
}

void Evaluator::add_row(const ast::Statement& row, const Scope& scope, TableDraft& draft) {
  const std::size_t count = row.expressions.size() - 1;
  const ast::Expression& first = row.expressions[0];
  const bool catch_all = count == 1 && first.kind == ast::Expression::Kind::Name && first.text == "_" && !first.quoted;
  if (count != draft.columns.size() && !catch_all) {
    fail(row.location, "this row has {} patterns, but the table has {} parents", count, draft.columns.size());
  }
  if (draft.rows.size() == limits::list_length) exceed(row.location, limits::list_length, "rows in a table");
  spend(draft.parents.size(), row.location);
  std::vector<Pattern>& patterns = draft.row_in_hand;
  patterns.assign(draft.parents.size(), std::nullopt);
  for (std::size_t i = 0; i < count && !catch_all; ++i) {
    const auto& [is_list, parents] = draft.columns[i];
    const Value written = evaluate(row.expressions[i], scope, {is_list ? nullptr : draft.parents[parents[0]].type});
    if (written.is<Any>()) continue;
    if (is_list && length_of(written) != parents.size()) {
      fail(written.location, "expected a list of {} patterns, one for each parent in the list", parents.size());
    }
    for (std::size_t k = 0; k < parents.size(); ++k) {
      const Formula& parent = draft.parents[parents[k]];
      narrow(patterns[parents[k]], is_list ? to_pattern(item_of(written, k), parent) : to_pattern(written, parent));
    }
  }
  Guards::Scope guards(guards_);
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    if (const Pattern& pattern = patterns[i])
      guards.add(draft.parents[i].expr->node, {pattern->data(), pattern->size()});
  }
  draft.outcomes.push_back(evaluate(row.expressions.back(), scope, draft.expected));
  draft.patterns.add_row(patterns);
  draft.rows.push_back(&row);
}

void Evaluator::warn_of_unreached_rows() {
  for (const ast::Statement* row : once_unreached_) {
    if (row->reach == ast::Statement::Reach::Unreached)
      warn(row->location, "this row is never reached: the rows above it match all that it does");
  }
}

}  // namespace qbn::elaborate
