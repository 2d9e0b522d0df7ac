#include "compiler/ir/terms.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "compiler/support/limits.h"

namespace qbn {
namespace {

// Up to this many cells, one table is cheaper than a helper.
constexpr double comfortable_cells = 16;

std::vector<Variable> joint_scope(std::span<const Term> terms) {
  std::vector<Variable> scope;
  for (const Term& term : terms) {
    for (const Variable variable : term.scope) {
      if (std::ranges::find(scope, variable) == scope.end()) scope.push_back(variable);
    }
  }
  return scope;
}

/// A total order in which every NaN is the same value.
bool before(double a, double b) { return a < b || (!std::isnan(a) && std::isnan(b)); }

}  // namespace

void TermBuilder::begin(Origin::Kind kind, std::size_t index, Location location) {
  origin_ = {kind, static_cast<std::uint32_t>(index)};
  location_ = location;
  cells_so_far_ = 0;
}

Term TermBuilder::state_of(Variable variable) const {
  Term term{{variable}, std::vector<double>(graph_.sizes[variable])};
  std::iota(term.values.begin(), term.values.end(), 0.0);
  return term;
}

Term TermBuilder::of(const Expr& expr, double ceiling) {
  const Operation operation = expr.operation;
  if (operation == Operation::Constant) return constant(expr.constant);
  if (operation == Operation::Lookup) return {{static_cast<Variable>(expr.node)}, *expr.values};
  if (operation == Operation::If) {
    std::array terms{of(*expr.operands[0]), of(*expr.operands[1]), of(*expr.operands[2])};
    return combine(terms, [](Operands x) { return x[0] != 0 ? x[1] : x[2]; });
  }
  // A count that is only compared with k needs no more than k + 2 states, however long it is.
  const bool counts = operation == Operation::AtMostOne;
  const bool rises = operation == Operation::Add &&
                     std::ranges::all_of(expr.operands, [](const ExprPtr& each) { return each->bounds.low >= 0; });
  const auto operand = [&](std::size_t i) {
    return operation >= Operation::Equal ? of(*expr.operands[i], expr.operands[1 - i]->bounds.high + 1)
                                         : of(*expr.operands[i]);
  };
  Term result = operand(0);
  for (std::size_t i = 1; i < expr.operands.size(); ++i) {
    result = combine(std::move(result), operand(i), [=](double a, double b) {
      return counts || rises ? std::min(apply(Operation::Add, a, b), counts ? 2 : ceiling) : apply(operation, a, b);
    });
  }
  if (counts || is_unary(operation)) {
    for (double& value : result.values) value = apply(counts ? Operation::LessEqual : operation, value, 1);
  }
  return result;
}

Term TermBuilder::combine(Term a, Term b, const std::function<double(double, double)>& operation) {
  std::array terms{std::move(a), std::move(b)};
  return combine(terms, [&](Operands x) { return operation(x[0], x[1]); });
}

Term TermBuilder::combine(std::span<Term> terms, const std::function<double(Operands)>& operation) {
  const auto cells = [&](std::span<const Variable> scope) {
    return std::accumulate(scope.begin(), scope.end(), 1.0, [&](double n, Variable v) { return n * graph_.sizes[v]; });
  };
  std::vector<Term*> largest_first;
  for (Term& term : terms) largest_first.push_back(&term);
  std::ranges::stable_sort(largest_first, std::greater{}, [](const Term* term) { return term->values.size(); });
  Term result{joint_scope(terms), {}};
  for (Term* term : largest_first) {
    if (cells(result.scope) <= std::max(comfortable_cells, cells(term->scope))) break;
    if (condense(*term)) result.scope = joint_scope(terms);
  }
  require_cells(cells(result.scope));

  // Each operand's cell for every cell of the result, built up one variable at a time.
  std::array<std::vector<std::uint32_t>, 3> cell_of;
  for (std::size_t t = 0; t < terms.size(); ++t) {
    const std::span<const Variable> own = terms[t].scope;
    auto& list = cell_of.at(t) = {0};
    for (auto variable = result.scope.rbegin(); variable != result.scope.rend(); ++variable) {
      const auto at = std::ranges::find(own, *variable);
      extend_offsets(list, graph_.sizes[*variable], at == own.end() ? 0 : graph_.cells({at + 1, own.end()}));
    }
  }
  result.values.resize(cell_of[0].size());
  std::array<double, 3> operands{};
  for (std::size_t cell = 0; cell < result.values.size(); ++cell) {
    for (std::size_t t = 0; t < terms.size(); ++t) operands[t] = terms[t].values[cell_of[t][cell]];
    result.values[cell] = operation(operands);
  }
  return result;
}

bool TermBuilder::condense(Term& term) {
  if (term.scope.size() < 2) return false;
  std::vector<double> distinct = term.values;
  std::ranges::sort(distinct, before);
  distinct.erase(std::unique(distinct.begin(), distinct.end(), std::not_fn(before)), distinct.end());
  if (distinct.size() == term.values.size()) return false;
  if (distinct.size() == 1) {
    term = constant(distinct[0]);
    return true;
  }
  const Variable helper = add_helper(static_cast<State>(distinct.size()));
  define(helper, std::move(term), [&](double value) {
    return static_cast<State>(std::ranges::lower_bound(distinct, value, before) - distinct.begin());
  });
  term = {{helper}, std::move(distinct)};
  return true;
}

Variable TermBuilder::add_helper(State size) {
  graph_.sizes.push_back(size);
  return static_cast<Variable>(graph_.sizes.size() - 1);
}

void TermBuilder::define(Variable child, Term term, const std::function<State(double)>& state_for) {
  Factor factor{.scope = std::move(term.scope), .conditional = true};
  factor.scope.push_back(child);
  factor.function.reserve(term.values.size());
  for (const double value : term.values) factor.function.push_back(state_for(value));
  add(std::move(factor));
}

void TermBuilder::distribute(Variable child, Term term, const std::function<void(double, std::span<double>)>& fill_row,
                             bool values_are_rows) {
  const std::size_t states = graph_.sizes[child];
  const auto cells = [&] { return static_cast<double>(term.values.size()) * static_cast<double>(states); };
  // A helper here costs a factor of its own and saves no later widening, so only a far larger table is worth it.
  if (cells() > comfortable_cells * comfortable_cells * comfortable_cells) condense(term);
  require_cells(cells());
  Factor factor{
      .scope = std::move(term.scope), .weights = std::vector<double>(term.values.size() * states), .conditional = true};
  factor.scope.push_back(child);
  for (std::size_t row = 0; row < term.values.size(); ++row) {
    if (values_are_rows) factor.table_rows.push_back(static_cast<std::int32_t>(term.values[row]));
    fill_row(term.values[row], std::span(factor.weights).subspan(row * states, states));
  }
  add(std::move(factor));
}

void TermBuilder::weigh(Term term) { add({.scope = std::move(term.scope), .weights = std::move(term.values)}); }

void TermBuilder::add(Factor factor) {
  factor.origin = origin_;

  cells_so_far_ += factor.weights.size() + factor.function.size();
  graph_.factors.push_back(std::move(factor));
}

void TermBuilder::require_cells(double cells) const {
  if (cells + static_cast<double>(cells_so_far_) > limits::table_cells) {
    exceed(location_, limits::table_cells, "cells in the tables that this needs");
  }
}

}  // namespace qbn
