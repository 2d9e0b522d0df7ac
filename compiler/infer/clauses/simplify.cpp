#include "compiler/infer/clauses/simplify.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/infer/clauses/definitions.h"

namespace qbn::clauses {
namespace {

class Simplifier {
 public:
  Simplifier(Formula& formula, Simplifications steps, double work, bool by_sat, circuit::Meter& meter)
      : formula_(formula), steps_(steps), work_(work), by_sat_(by_sat), meter_(meter), equals_(2 * formula.size()) {
    std::iota(equals_.begin(), equals_.end(), 0);
  }

  void run() {
    rewrite();
    for (int round = 0; round < 2; ++round) {
      bool has_changed = false;
      if (steps_.backbone || steps_.equivalences) has_changed |= step(&Simplifier::probe, false);
      if (by_sat_ && round == 0) has_changed |= step(&Simplifier::confirm, true);
      if (steps_.shortening) has_changed |= step(&Simplifier::shorten, false);
      if (steps_.subsumption) has_changed |= step(&Simplifier::drop_implied, false);
      if (steps_.definitions) has_changed |= step(&Simplifier::eliminate, by_sat_);
      if (!has_changed) break;
    }
  }

 private:
  bool step(bool (Simplifier::*action)(Prover&), bool by_sat) {
    if (formula_.is_impossible) return false;
    Prover prover(formula_, work_, by_sat, meter_);
    const bool has_changed = (this->*action)(prover);
    if (has_changed) rewrite();
    return has_changed;
  }

  Lit leader_of(Lit lit) {
    while (equals_[lit] != lit) lit = equals_[lit] = equals_[equals_[lit]];
    return lit;
  }

  /// False if they were merged already.
  bool merge(Lit a, Lit b) {
    std::tie(a, b) = std::minmax({leader_of(a), leader_of(b)});
    if (a == negation(b)) formula_.is_impossible = true;
    if (var_of(a) == var_of(b)) return false;
    for (const Lit side : {0, 1}) formula_.add_leaf(equals_[b ^ side] = a ^ side, formula_.leaves[b ^ side]);
    if (formula_.is_outer[var_of(b)]) formula_.is_outer[var_of(a)] = true;
    formula_.is_gone[var_of(b)] = true;
    return true;
  }

  /// Puts leaders for their equals, and takes out all that unit propagation settles.
  void rewrite() {
    Learner state(formula_.size());
    std::erase_if(formula_.clauses, [&](Clause& clause) {
      for (Lit& lit : clause) lit = leader_of(lit);
      return !tidy(clause);
    });
    for (const Clause& clause : formula_.clauses) state.add(clause);
    if (!state.propagate()) formula_.is_impossible = true;
    meter_.add(3 * static_cast<double>(state.work));
    if (formula_.is_impossible) return;
    for (const Lit lit : state.latest()) {
      formula_.certain.push_back(formula_.leaves[lit]);
      formula_.is_gone[var_of(lit)] = true;
    }
    std::erase_if(formula_.clauses, [&](Clause& clause) {
      clause.erase(std::remove_if(clause.begin(), clause.end(), [&](Lit lit) { return state.is_false(lit); }),
                   clause.end());
      return std::ranges::any_of(clause, [&](Lit lit) { return state.is_true(lit); });
    });
  }

  void fix(Prover& prover, Lit lit) {
    prover.learner.add(formula_.clauses.emplace_back(Clause{lit}));
    prover.learner.propagate();
  }

  /// Tries both states of each variable. What follows from both holds, and what follows each its own way is its equal.
  bool probe(Prover& prover) {
    Learner& state = prover.learner;
    const std::size_t before = formula_.clauses.size();
    std::vector<std::pair<Lit, Lit>> pairs;
    std::vector<Lit> follows_from(2 * formula_.size(), ~Lit{0});
    std::vector<bool> is_paired = formula_.is_gone;
    for (Var var = 0; var < formula_.size() && !prover.is_spent() && state.propagate(); ++var) {
      std::vector<Lit> certain;
      for (Lit own = 2 * var; own < 2 * var + 2 && certain.empty() && state.is_open(own) && !is_paired[var]; ++own) {
        state.decide(own);
        if (!state.propagate()) certain = {negation(own)};
        for (const Lit lit : certain.empty() ? state.latest().subspan(1) : std::span<const Lit>{}) {
          if (follows_from[lit] == negation(own)) certain.push_back(lit);
          if (follows_from[negation(lit)] == negation(own) && steps_.equivalences)
            is_paired[var_of(pairs.emplace_back(own, lit).second)] = true;
          follows_from[lit] = own;
        }
        state.backtrack(0);
      }
      for (const Lit lit : steps_.backbone ? certain : std::vector<Lit>{}) fix(prover, lit);
    }
    for (const auto& [a, b] : pairs) merge(a, b);
    return !pairs.empty() || formula_.clauses.size() > before;
  }

  /// The same by the SAT solver, for the literals that no solution so far speaks against.
  bool confirm(Prover& prover) {
    if (!prover.finds_solution()) return false;
    bool has_changed = false;
    for (Lit lit = 0; lit < 2 * formula_.size() && steps_.backbone && !prover.is_spent(); ++lit) {
      if (!formula_.is_gone[var_of(lit)] && prover.learner.is_open(lit) && prover.refutes({{lit}}))
        has_changed = true, fix(prover, negation(lit));
    }
    // Merging two that no clause joins would tie distant parts together.
    std::vector<std::pair<Lit, Lit>> pairs;
    for (const Clause& clause : steps_.equivalences ? std::span(formula_.clauses) : std::span<Clause>{}) {
      for (std::size_t i = 0; i < clause.size() && !prover.is_spent(); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
          const Lit a = clause[i];
          for (const Lit b : {clause[j], negation(clause[j])}) {
            if (prover.witnesses(a) == prover.witnesses(b) && leader_of(a) != leader_of(b) &&
                prover.learner.is_open(a) && prover.refutes({{a, negation(b)}}) && prover.refutes({{negation(a), b}}))
              has_changed |= merge(a, b);
          }
        }
        prover.learner.work += i;
      }
    }
    return has_changed;
  }

  bool shorten(Prover& prover) {
    bool has_changed = false;
    std::vector<Lit> others;
    for (Clause& clause : formula_.clauses) {
      for (std::size_t i = clause.size(); i-- > 0 && clause.size() > 2 && !prover.is_spent();) {
        others.clear();
        for (const Lit lit : clause) others.push_back(lit == clause[i] ? lit : negation(lit));
        if (!prover.refutes_by_propagation(others)) continue;
        clause.erase(clause.begin() + static_cast<std::ptrdiff_t>(i));
        has_changed = true;
      }
    }
    return has_changed;
  }

  /// The longest are tried first, since they join the most variables.
  bool drop_implied(Prover& prover) {
    std::vector<Clause>& clauses = formula_.clauses;
    std::vector<std::uint32_t> order(clauses.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](std::uint32_t i) { return clauses[i].size(); });
    std::vector<Lit> negated;
    for (const std::uint32_t i : order) {
      if (prover.is_spent()) break;
      prover.learner.remove(prover.refs[i]);
      negated.clear();
      for (const Lit lit : clauses[i]) negated.push_back(negation(lit));
      if (!prover.refutes_by_propagation(negated)) {
        prover.learner.add(clauses[i]);
        continue;
      }
      clauses[i].clear();
    }
    return std::erase_if(clauses, [](const Clause& clause) { return clause.empty(); }) > 0;
  }

  bool eliminate(Prover& prover) {
    for (int i = 0; i < 8 && prover.finds_solution(); ++i) {
    }
    return eliminate_defined(formula_, prover);
  }

  Formula& formula_;
  Simplifications steps_;
  double work_;
  bool by_sat_;
  circuit::Meter& meter_;
  std::vector<Lit> equals_;  ///< Disjoint sets of literals.
};

}  // namespace

void simplify(Formula& formula, Simplifications steps, double work, bool by_sat, circuit::Meter& meter) {
  Simplifier(formula, steps, work, by_sat, meter).run();
}

}  // namespace qbn::clauses
