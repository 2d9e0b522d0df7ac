// Unit propagation by watched literals, and a learnt clause from each conflict, as in a SAT solver. The caller decides
// and backtracks. CaDiCaL cannot serve here, since counting must see and steer every step.
#pragma once

#include "compiler/infer/clauses/formula.h"

namespace qbn::clauses {

class Learner {
 public:
  using Ref = std::uint32_t;

  explicit Learner(Var variables);

  /// Before any decision. A clause of one literal is assigned, but not yet propagated.
  Ref add(const Clause& clause);
  /// Takes a clause of several literals out of use.
  void remove(Ref clause);

  [[nodiscard]] bool is_true(Lit lit) const { return values_[lit] > 0; }
  [[nodiscard]] bool is_false(Lit lit) const { return values_[lit] < 0; }
  [[nodiscard]] bool is_open(Lit lit) const { return values_[lit] == 0; }
  /// By literal: 1, -1 or 0.
  [[nodiscard]] const std::int8_t* values() const { return values_.data(); }
  [[nodiscard]] std::size_t level() const { return starts_.size(); }
  /// The literals that hold, from the latest decision on.
  [[nodiscard]] std::span<const Lit> latest() const {
    return std::span(trail_).subspan(level() > 0 ? starts_.back() : 0);
  }

  /// The literal is open.
  void decide(Lit lit);
  /// False on a conflict.
  bool propagate();
  void backtrack(std::size_t to);

  /// After a conflict.
  void learn();
  /// After a decision: assigns what the clauses that were learnt further down have forced all along.
  void recall();

  std::vector<float> activity;  ///< By variable: how often it was in recent conflicts.
  std::uint64_t work = 0;

 private:
  static constexpr Ref none = 0;
  /// A clause in the arena has its size, its glue (0 unless it is learnt) and then its literals.
  static constexpr Ref header = 2;
  struct Watch {
    Lit other;  ///< If this holds, the clause need not be read.
    Ref clause : 31;
    Ref is_binary : 1;
  };

  std::span<Lit> literals(Ref clause) { return {&arena_[clause + header], arena_[clause]}; }
  Ref store(std::span<const Lit> clause, std::uint32_t glue);
  void watch(Ref clause);
  void assign(Lit lit, Ref reason);
  /// Whether the other literals of the clause that is being learnt imply this one.
  bool is_redundant(Lit lit, int depth);
  /// Drops the less useful half of the learnt clauses.
  void forget();

  std::vector<std::uint32_t> arena_{0};
  std::vector<std::vector<Watch>> watches_;  ///< By the literal whose falsity wakes them.
  std::vector<std::int8_t> values_;
  std::vector<std::uint32_t> levels_;
  std::vector<Ref> reasons_;
  std::vector<Lit> trail_;
  std::vector<std::size_t> starts_;
  std::size_t propagated_ = 0;
  Ref conflict_ = none;

  std::vector<Ref> learnt_;
  std::vector<Ref> asserting_;
  std::size_t most_learnt_ = 4000;
  std::vector<std::uint8_t> seen_;
  std::vector<Var> touched_;
  std::vector<Lit> draft_;
};

}  // namespace qbn::clauses
