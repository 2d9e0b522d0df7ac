// What is left of a Task once the evidence is in. Impossible states are gone, a variable with one
// state left is in no table, and a table has no variable that makes no difference to it.
#pragma once

#include <boost/container/small_vector.hpp>

#include <algorithm>

#include "compiler/infer/logic/propagator.h"
#include "compiler/infer/task.h"

namespace qbn::elimination {

using Scope = boost::container::small_vector<Variable, 8>;

/// A node whose state comes with each row of a batch.
struct Column {
  Variable variable;
  bool may_be_blank = false;
  friend bool operator==(const Column&, const Column&) = default;
};

struct Problem {
  struct Input {
    Scope scope;        ///< The last variable fastest.
    std::size_t first;  ///< In `values`.
    /// In place of values, for a wide function: the last variable's state at each combination of the
    /// others, or `unobserved`. That cell is 1, and the rest are 0.
    std::vector<State> function;
    /// The same in every Problem of a Task: its factor's position, or past those, the variable that it stands in for.
    std::size_t name = 0;
  };

  /// A factor with cells that are being learnt.
  struct Counted {
    Variable child;
    std::int32_t input;  ///< -1 if only one cell is left.
    std::size_t first;   ///< In `places`.
  };

  std::vector<State> sizes;  ///< States left, by variable; 1 if it does not matter.
  /// The states that are left, with each variable's starting at its `first_state`.
  std::vector<State> states;
  std::vector<std::uint32_t> first_state;
  std::vector<Input> inputs;
  std::vector<double> values;
  double log_constant = 0;  ///< Of the tables that came down to one number.
  std::vector<Counted> counted;
  std::vector<std::int32_t> places;  ///< Each of their cells' place among the counts, or -1.
  std::vector<Column> columns;
  StateSets sets;  ///< Those that the columns with blanks can take.
  /// By variable: the column that always gives its state, or -1. Those are never eliminated.
  std::vector<std::int32_t> given_by;

  [[nodiscard]] State original(Variable variable, State state) const { return states[first_state[variable] + state]; }
  [[nodiscard]] bool is_free(Variable variable) const { return sizes[variable] > 1 && given_by[variable] < 0; }
  [[nodiscard]] std::size_t cells(const Scope& scope) const;
  [[nodiscard]] bool has_wide_function() const {
    return std::ranges::any_of(inputs, [](const Input& input) { return !input.function.empty(); });
  }
  /// 0 if the input lacks the variable.
  [[nodiscard]] std::int32_t stride(const Input& input, Variable variable) const;
};

enum class Reduction : std::uint8_t {
  Tables,
  WholeDomains,   ///< A variable keeps either one state or all of them.
  WideFunctions,  ///< Those stay functions, which only a plan for a single case can take.
};

/// `state` is consistent, and `observed` are the variables that have been fixed in it by hand.
Problem reduce(const Task& task, const Propagator& state, std::span<const Variable> observed,
               std::vector<Column> columns, Reduction how = Reduction::Tables);

/// Nothing is propagated, so every state keeps its number. Code that is written ahead of its data needs that.
Problem reduce_in_place(const Task& task, std::span<const Variable> observed, std::vector<Column> columns,
                        Reduction how = Reduction::Tables);

}  // namespace qbn::elimination
