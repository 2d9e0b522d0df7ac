// Builds the chains of a FactorGraph. A Term is a value tabulated over a few variables. Combining
// terms widens the table; when it would grow too wide, a term's distinct values become the states
// of a helper variable, and the table starts again from that one variable.
#pragma once

#include <functional>
#include <limits>

#include "compiler/ir/factor_graph.h"

namespace qbn {

struct Term {
  std::vector<Variable> scope;
  std::vector<double> values;  ///< The last variable fastest.
};

class TermBuilder {
 public:
  explicit TermBuilder(FactorGraph& graph) : graph_(graph) {}

  /// Says what the coming factors belong to.
  void begin(Origin::Kind kind, std::size_t index, Location location);
  [[nodiscard]] Origin origin() const { return origin_; }

  static Term constant(double value) { return {{}, {value}}; }
  /// The variable's state as a number.
  [[nodiscard]] Term state_of(Variable variable) const;
  /// Values from `ceiling` on need not be told apart.
  Term of(const Expr& expr, double ceiling = std::numeric_limits<double>::infinity());
  Term combine(Term a, Term b, const std::function<double(double, double)>& operation);

  Variable add_helper(State size);
  /// Makes `child` the state that `state_for` gives for the term's value.
  void define(Variable child, Term term, const std::function<State(double)>& state_for);
  /// Gives `child` the probabilities that `fill_row` writes for the term's value.
  void distribute(Variable child, Term term, const std::function<void(double, std::span<double>)>& fill_row,
                  bool values_are_rows = false);
  /// Weighs each combination by the term's value.
  void weigh(Term term);

 private:
  using Operands = std::span<const double>;
  Term combine(std::span<Term> terms, const std::function<double(Operands)>& operation);
  /// Replaces the term by a helper, unless that would be no smaller.
  bool condense(Term& term);
  void add(Factor factor);
  void require_cells(double cells) const;

  FactorGraph& graph_;
  Origin origin_;
  Location location_;
  std::uint64_t cells_so_far_ = 0;
};

}  // namespace qbn
