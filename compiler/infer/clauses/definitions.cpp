#include "compiler/infer/clauses/definitions.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace qbn::clauses {
namespace {

class Eliminator {
 public:
  Eliminator(Formula& formula, Prover& prover)
      : formula_(formula),
        prover_(prover),
        clauses_(formula.clauses),
        uses_(2 * formula.size()),
        marks_(formula.size()) {
    for (std::size_t clause = 0; clause < clauses_.size(); ++clause) note(clause);
  }

  bool run() {
    std::deque<Var> waiting;
    std::vector<bool> is_waiting(formula_.size());
    const auto wake = [&](Var var) {
      if (is_waiting[var] || formula_.is_gone[var] || (formula_.has_leaf(var) && !formula_.may_hide)) return;
      is_waiting[waiting.emplace_back(var)] = true;
    };
    for (Var var = formula_.size(); var-- > 0;) wake(var);
    bool has_changed = false;
    for (; !waiting.empty() && !prover_.is_spent(); waiting.pop_front()) {
      is_waiting[waiting.front()] = false;
      if (!eliminate(waiting.front())) continue;
      has_changed = true;
      std::ranges::for_each(near_, wake);
    }
    std::erase_if(clauses_, [](const Clause& clause) { return clause.empty(); });
    return has_changed;
  }

 private:
  void note(std::size_t clause) {
    for (const Lit lit : clauses_[clause]) uses_[lit].push_back(clause);
  }

  /// A clause that has gone is empty.
  std::span<const std::uint32_t> uses_of(Lit lit) {
    std::erase_if(uses_[lit], [&](std::uint32_t clause) { return clauses_[clause].empty(); });
    prover_.learner.work += 1 + uses_[lit].size() / 4;
    return uses_[lit];
  }

  bool is_subsumed(const Clause& clause) {
    return std::ranges::any_of(clause, [&](Lit lit) {
      return std::ranges::any_of(uses_of(lit), [&](std::uint32_t other) {
        return clauses_[other][0] == lit && std::ranges::includes(clause, clauses_[other]);
      });
    });
  }

  /// Whether some clause has each pair of its variables already.
  bool is_linked(const Clause& clause) {
    for (std::size_t i = 1; i < clause.size(); ++i) {
      ++round_;
      for (const Lit lit : {clause[i], negation(clause[i])}) {
        for (const std::uint32_t other : uses_of(lit)) {
          for (const Lit each : clauses_[other]) marks_[var_of(each)] = round_;
        }
      }
      for (std::size_t j = 0; j < i; ++j) {
        if (marks_[var_of(clause[j])] != round_) return false;
      }
    }
    return true;
  }

  bool eliminate(Var var) {
    const std::size_t positive = uses_of(2 * var).size();
    const std::size_t all = positive + uses_of(2 * var + 1).size();
    constexpr std::size_t most_pairs = 400;
    if (positive * (all - positive) > most_pairs || all > most_pairs) return false;
    std::vector<Clause> rests;
    near_.clear();
    ++round_;
    for (const Lit own : {2 * var, 2 * var + 1}) {
      for (const std::uint32_t clause : uses_[own]) {
        Clause& rest = rests.emplace_back(clauses_[clause]);
        rest.erase(std::ranges::find(rest, own));
        for (const Lit lit : rest) {
          if (std::exchange(marks_[var_of(lit)], round_) != round_) near_.push_back(var_of(lit));
        }
      }
    }
    // What determines it must stay in sight wherever it was itself.
    const auto is_as_visible = [&](Var other) {
      return (formula_.is_outer[other] || !formula_.is_outer[var]) &&
             (formula_.has_leaf(other) || !formula_.has_leaf(var));
    };
    if (!std::ranges::all_of(near_, is_as_visible)) return false;

    std::vector<Clause> resolvents;
    for (std::size_t i = 0; i < positive; ++i) {
      for (std::size_t j = positive; j < all; ++j) {
        Clause both = rests[i];
        both.insert(both.end(), rests[j].begin(), rests[j].end());
        prover_.learner.work += 2 * both.size();
        if (!tidy(both) || std::ranges::count(resolvents, both) > 0 || is_subsumed(both)) continue;
        if (both.empty() || resolvents.size() == all || !is_linked(both)) return false;
        resolvents.push_back(std::move(both));
      }
    }
    // It could take either state exactly where the rest of every one of its clauses holds.
    const bool only_exists = !formula_.is_outer[var] && !formula_.is_weighted && !formula_.has_leaf(var);
    if (!only_exists && !prover_.contradicts(rests)) return false;

    for (const Lit own : {2 * var, 2 * var + 1}) {
      for (const std::uint32_t clause : uses_[own]) clauses_[clause].clear();
    }
    for (Clause& clause : resolvents) {
      clauses_.push_back(std::move(clause));
      note(clauses_.size() - 1);
    }
    formula_.has_hidden = formula_.has_hidden || formula_.has_leaf(var);
    formula_.is_gone[var] = true;
    return true;
  }

  Formula& formula_;
  Prover& prover_;
  std::vector<Clause>& clauses_;
  std::vector<std::vector<std::uint32_t>> uses_;  ///< By literal.
  std::vector<Var> near_;                         ///< The neighbours of the last variable that was tried.
  std::vector<std::uint64_t> marks_;
  std::uint64_t round_ = 0;
};

}  // namespace

bool eliminate_defined(Formula& formula, Prover& prover) { return Eliminator(formula, prover).run(); }

}  // namespace qbn::clauses
