#include "compiler/infer/clauses/prover.h"

#include <algorithm>
#include <utility>

#include "runtime/random.h"

namespace qbn::clauses {
namespace {

using Witnesses = Prover::Witnesses;
constexpr std::size_t words = std::tuple_size_v<Witnesses>;

void require(SatSolver& sat, const Clause& clause, Bit guard = 0) {
  std::vector<Bit> bits;
  for (const Lit lit : clause) bits.push_back(bit_of(lit));
  if (guard != 0) bits.push_back(-guard);
  sat.require(bits);
}

/// Tries each way to satisfy the first clause that is open. It may give up, and then says no.
bool is_unsatisfiable(Learner& state, std::span<const Clause> clauses, int& tries) {
  const Clause* shortest = nullptr;
  std::ptrdiff_t least = 0;
  for (const Clause& clause : clauses) {
    ++state.work;
    if (std::ranges::any_of(clause, [&](Lit lit) { return state.is_true(lit); })) continue;
    const auto open = std::ranges::count_if(clause, [&](Lit lit) { return state.is_open(lit); });
    if (shortest == nullptr || open < least) std::tie(shortest, least) = std::pair(&clause, open);
  }
  if (shortest == nullptr || (least > 1 && --tries < 0)) return false;
  return std::ranges::all_of(*shortest, [&](Lit lit) {
    if (!state.is_open(lit)) return true;
    state.decide(lit);
    const bool fails = !state.propagate() || is_unsatisfiable(state, clauses, tries);
    state.backtrack(state.level() - 1);
    return fails;
  });
}

}  // namespace

Prover::Prover(const Formula& formula, double work, bool by_sat, circuit::Meter& meter)
    : learner(formula.size()), formula_(formula), meter_(meter), until_(meter.work + work) {
  for (const Clause& clause : formula.clauses) refs.push_back(learner.add(clause));
  if (!by_sat) return;
  sat_ = std::make_unique<SatSolver>(static_cast<Bit>(formula.size()));
  witnesses_.resize(2 * formula.size());
  for (const Clause& clause : formula.clauses) require(*sat_, clause);
  for (Var var = 0; var < formula.size(); ++var)
    formula.is_gone[var] ? require(*sat_, {2 * var}) : live_.push_back(var);
  learner.work += 20 * formula.clauses.size();
}

bool Prover::is_spent() {
  meter_.add(static_cast<double>(std::exchange(learner.work, 0)));
  return meter_.work > until_;
}

std::optional<bool> Prover::solve() {
  const int dead_ends = solutions_ == 0 ? 20'000 : 300;
  const std::optional<bool> possible = sat_->is_possible(dead_ends);
  learner.work += 500 + 2 * live_.size() + (possible ? 0 : 2000 * dead_ends);
  if (possible != true) return possible;
  const std::size_t word = solutions_ / 64 % words;
  const std::uint64_t bit = std::uint64_t{1} << (solutions_++ % 64);
  for (const Var var : live_) {
    const Lit lit = 2 * var + (sat_->holds(bit_of(2 * var)) ? 0 : 1);
    witnesses_[lit][word] |= bit;
    witnesses_[negation(lit)][word] &= ~bit;
  }
  // Solutions that differ much answer more questions.
  for (const Var var : live_) sat_->prefer(bit_of(2 * var + runtime::derive_key(solutions_, var) % 2));
  learner.work += 15 * live_.size() + formula_.clauses.size();
  return true;
}

bool Prover::finds_solution() { return sat_ && solve() == true; }

bool Prover::refutes_by_propagation(std::span<const Lit> lits) {
  const bool fails = std::ranges::any_of(lits, [&](Lit lit) {
    if (!learner.is_open(lit)) return learner.is_false(lit);
    learner.decide(lit);
    return !learner.propagate();
  });
  learner.backtrack(0);
  return fails;
}

bool Prover::refutes(std::span<const Lit> lits) {
  if (sat_) {
    Witnesses all;
    all.fill(~std::uint64_t{0});
    for (const Lit lit : lits) std::ranges::transform(all, witnesses_[lit], all.begin(), std::bit_and{});
    learner.work += lits.size();
    if (all != Witnesses{}) return false;
  }
  if (refutes_by_propagation(lits)) return true;
  if (!sat_) return false;
  for (const Lit lit : lits) sat_->assume(bit_of(lit));
  return solve() == false;
}

bool Prover::contradicts(std::span<const Clause> more) {
  if (sat_) {
    Witnesses all;
    all.fill(~std::uint64_t{0});
    for (const Clause& clause : more) {
      Witnesses some{};
      for (const Lit lit : clause) std::ranges::transform(some, witnesses_[lit], some.begin(), std::bit_or{});
      std::ranges::transform(all, some, all.begin(), std::bit_and{});
    }
    if (all != Witnesses{}) return false;
  }
  int tries = 20;
  if (is_unsatisfiable(learner, more, tries)) return true;
  if (!sat_) return false;
  const Bit guard = sat_->add_bit();
  for (const Clause& clause : more) require(*sat_, clause, guard);
  sat_->assume(guard);
  const bool is_refuted = solve() == false;
  sat_->require({{-guard}});
  return is_refuted;
}

}  // namespace qbn::clauses
