// Keeps the states that each variable may still take consistent with a graph's zeros and logic, and
// takes changes back. It never looks at the size of a weight, so nothing here can underflow.
#pragma once

#include <bit>

#include "compiler/infer/logic/relation.h"

namespace qbn {

class Propagator {
 public:
  using Mark = std::size_t;

  explicit Propagator(const FactorGraph& graph);

  /// False if the graph alone leaves some variable no state.
  [[nodiscard]] bool consistent() const { return consistent_; }

  [[nodiscard]] State size(Variable variable) const { return static_cast<State>(words_[place_[variable]]); }
  /// A bit for each state left.
  [[nodiscard]] std::span<const std::uint64_t> bits(Variable variable) const {
    return {&words_[place_[variable] + 1], word_count(variable)};
  }
  [[nodiscard]] bool has(Variable variable, State state) const {
    return ((bits(variable)[state / 64] >> (state % 64)) & 1U) != 0;
  }
  /// The lowest state left from `from` on, or `unobserved`.
  [[nodiscard]] State first(Variable variable, State from = 0) const;

  enum class Truth : std::uint8_t { False, Open, True };
  [[nodiscard]] Truth truth(Literal literal) const {
    return truth_in(words_[place_[literal.variable] + 1], literal.states);
  }

  /// Narrows a variable, without propagating yet. False if no state is left.
  bool fix(Variable variable, State state);
  bool exclude(Variable variable, State state);
  /// False on a contradiction, after which only `undo` makes sense.
  bool propagate();

  [[nodiscard]] Mark mark() const { return trail_.size(); }
  void undo(Mark mark);
  /// Makes the changes so far permanent, after `propagate`, and drops what they have decided from watches and scopes.
  void commit();

  /// A constraint on just two small variables. It has no more to say once either is fixed.
  struct Arc {
    Variable other;
    State most_conflicts;
    const std::uint64_t* partners;
  };
  /// Any other constraint on a variable. For Logic, `states` are those of its literal there.
  struct Watch {
    std::uint32_t constraint;
    bool is_input;
    std::uint64_t states;
  };
  [[nodiscard]] std::span<const Arc> arcs(Variable variable) const { return arcs_.of(variable); }
  [[nodiscard]] std::span<const Watch> watches(Variable variable) const { return watches_.of(variable); }
  [[nodiscard]] std::size_t constraint_count() const { return constraints_.size(); }
  /// False once it holds whatever else happens.
  [[nodiscard]] bool is_open(std::uint32_t constraint) const { return words_[first_live_ + constraint] != 0; }
  /// Logic has its inputs and then any output. In a table's scope, `states` are 0.
  [[nodiscard]] std::span<const Literal> scope(std::uint32_t constraint) const {
    return std::span(scopes_).subspan(constraints_[constraint].scope, constraints_[constraint].arity);
  }
  [[nodiscard]] bool is_table(std::uint32_t constraint) const { return constraints_[constraint].relation != nullptr; }

  std::uint64_t work = 0;  ///< Changes so far, as a measure of time.

 private:
  struct Constraint {
    const Relation* relation = nullptr;
    std::uint32_t scope = 0;  ///< Its start in `scopes_`.
    std::uint32_t arity = 0;
    std::uint32_t order = 0;  ///< Its start in `tuple_order_`, where the live tuples come first.
    bool at_most_one = false;
    bool has_output = false;
  };

  /// Whether to filter a constraint again. It is apart from Constraint because `narrow` reads little else.
  struct Wake {
    static constexpr Variable any = -1;
    /// As the watched literals of SAT solvers: while these inputs of an OR can hold, others may fail unnoticed.
    std::array<Variable, 2> watched{any, any};
    std::uint8_t queued = 0;
  };

  template <class T>
  struct ByVariable {
    std::vector<T> items;
    std::vector<std::uint32_t> starts;

    ByVariable() = default;
    ByVariable(std::size_t variables, const std::vector<std::pair<Variable, T>>& entries);
    [[nodiscard]] std::span<const T> of(Variable variable) const {
      return {items.data() + starts[variable], items.data() + starts[variable + 1]};
    }
  };

  static Truth truth_in(std::uint64_t left, std::uint64_t states) {
    return (left & states) == 0 ? Truth::False : (left & ~states) == 0 ? Truth::True : Truth::Open;
  }
  void set(std::uint32_t word, std::uint64_t value) {
    trail_.emplace_back(word, words_[word]);
    words_[word] = value;
  }
  bool close(std::uint32_t id);
  void wake(Variable variable, std::uint64_t before, std::uint32_t cause);
  /// Keeps the variable's states that are also in `kept`, which has as many words.
  bool narrow(Variable variable, const std::uint64_t* kept, std::uint32_t cause);
  bool make(Literal literal, bool holds, std::uint32_t cause);
  bool follow_arcs(Variable variable);
  bool filter_by_masks(std::uint32_t id);
  /// The range of tuples that agree with the fixed variables at the start of the scope.
  [[nodiscard]] std::pair<std::size_t, std::size_t> tuples_with_prefix(std::uint32_t id) const;
  bool filter_by_scan(std::uint32_t id);
  bool filter_any(std::uint32_t id, bool some_input_holds);
  bool filter_at_most_one(std::uint32_t id);
  [[nodiscard]] std::uint32_t word_count(Variable variable) const {
    return place_[variable + 1] - place_[variable] - 1;
  }

  std::shared_ptr<Relations> relations_;
  std::vector<Constraint> constraints_;
  std::vector<Literal> scopes_;
  std::vector<std::uint32_t> tuple_order_;
  ByVariable<Arc> arcs_;
  ByVariable<Watch> watches_;
  /// All that search changes. A variable has its number of states left, and then a bit for each.
  /// From `first_live_` on, each constraint has its live tuples, or 1 for open Logic.
  std::vector<std::uint64_t> words_;
  std::vector<std::uint32_t> place_;
  std::uint32_t first_live_ = 0;
  std::vector<std::pair<std::uint32_t, std::uint64_t>> trail_;
  std::vector<std::uint32_t> queue_;
  std::vector<Wake> wakes_;
  std::vector<Variable> changed_;  ///< Whose arcs have yet to be followed.
  std::vector<std::uint64_t> scratch_;
  bool consistent_ = true;
};

}  // namespace qbn
