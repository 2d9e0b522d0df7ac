#include "compiler/infer/logic/sat_solver.h"

#include <cadical.hpp>

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "runtime/interrupt.h"
#include "runtime/random.h"

namespace qbn {

class SatSolver::Clauses final : public ClauseSink, CaDiCaL::Terminator {
 public:
  explicit Clauses(Guard guard) : guard_(std::move(guard)) {
    sat.set("quiet", 1);
    // Those trial assignments would ignore the phases that steer it.
    sat.set("lucky", 0);
    if (runtime::Interrupt::current() != nullptr) sat.connect_terminator(this);
  }

  CaDiCaL::Solver sat;
  std::map<Rule, Bit> keys;

  void require(std::span<const Bit> clause, std::optional<Rule> rule) override {
    if (const std::optional<Rule> key = rule && guard_ ? guard_(*rule) : std::nullopt) {
      Bit& bit = keys[*key];
      sat.add(bit != 0 ? -bit : -(bit = ++count));
    }
    for (const Bit bit : clause) sat.add(bit);
    sat.add(0);
  }

 private:
  bool terminate() override { return runtime::should_stop(); }

  Guard guard_;
};

SatSolver::SatSolver(const FactorGraph& graph, const Guard& guard)
    : clauses_(std::make_unique<Clauses>(guard)), bits_(encode(graph, *clauses_, guard != nullptr)) {
  clauses_->sat.reserve(clauses_->count);
}

SatSolver::SatSolver(Bit bits) : clauses_(std::make_unique<Clauses>(nullptr)) {
  // Every bit will be asked about, and so would have to be brought back.
  clauses_->sat.set("elim", 0);
  clauses_->sat.reserve(clauses_->count = bits);
}

SatSolver::~SatSolver() = default;

Bit SatSolver::add_bit() { return ++clauses_->count; }
void SatSolver::require(std::span<const Bit> clause) { clauses_->require(clause, std::nullopt); }
void SatSolver::assume(Bit bit) { clauses_->sat.assume(bit); }
void SatSolver::prefer(Bit bit) { clauses_->sat.phase(bit); }
bool SatSolver::holds(Bit bit) { return (clauses_->sat.val(std::abs(bit)) > 0) == (bit > 0); }
bool SatSolver::was_needed(Bit assumed) { return clauses_->sat.failed(assumed); }

void SatSolver::complete(std::span<const NodeId> nodes, std::span<State> states) {
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (states[i] != unobserved) assume(bits_[nodes[i]][states[i]]);
  }
  is_possible();
  for (std::size_t i = 0; i < nodes.size(); ++i) states[i] = state_of(static_cast<Variable>(nodes[i]));
}

std::optional<bool> SatSolver::is_possible(int dead_ends) {
  clauses_->sat.limit("conflicts", dead_ends);
  constexpr int satisfiable = 10;
  const int outcome = clauses_->sat.solve();
  runtime::poll();
  return outcome == 0 ? std::nullopt : std::optional(outcome == satisfiable);
}

std::optional<bool> SatSolver::solve_within(std::optional<std::uint64_t>& effort) {
  if (!effort) return is_possible();
  constexpr std::uint64_t a_dead_end = 500;
  const auto dead_ends = static_cast<int>(std::min<std::uint64_t>(*effort / a_dead_end + 1, 1'000'000'000));
  const std::optional<bool> possible = *effort > 0 ? is_possible(dead_ends) : std::nullopt;
  *effort -= possible ? std::min<std::uint64_t>(*effort, clauses_->count) : *effort;
  return possible;
}

State SatSolver::state_of(Variable variable) {
  const std::vector<Bit>& bits = bits_[variable];
  return static_cast<State>(std::ranges::find_if(bits, [&](Bit bit) { return holds(bit); }) - bits.begin());
}

std::optional<std::vector<State>> SatSolver::solution() {
  if (is_possible() != true) return std::nullopt;
  std::vector<State> states(bits_.size());
  for (Variable variable = 0; variable < std::ssize(states); ++variable) states[variable] = state_of(variable);
  return states;
}

std::optional<std::vector<State>> SatSolver::random_solution(std::uint64_t key) {
  for (std::size_t variable = 0; variable < bits_.size(); ++variable) {
    const std::vector<Bit>& bits = bits_[variable];
    for (std::size_t state = 0; state < bits.size(); ++state) {
      clauses_->sat.phase(state == runtime::derive_key(key, variable) % bits.size() ? bits[state] : -bits[state]);
    }
  }
  return solution();
}

void SatSolver::for_each_solution(std::span<const NodeId> targets,
                                  const std::function<bool(std::span<const State>)>& visit) {
  std::vector<State> states(targets.size());
  std::vector<Bit> another(targets.size());
  while (is_possible() == true) {
    for (std::size_t i = 0; i < targets.size(); ++i)
      another[i] = -bits_[targets[i]][states[i] = state_of(static_cast<Variable>(targets[i]))];
    if (!visit(states)) return;
    clauses_->require(another, std::nullopt);
  }
}

// Each solution witnesses a state of every target. The solver is asked for any state not yet seen,
// and is steered to as many as it can get at once.
std::optional<std::vector<double>> SatSolver::possible_states(std::span<const NodeId> targets,
                                                              std::optional<std::uint64_t> effort) {
  std::vector<Bit> all;
  for (const NodeId target : targets) all.insert(all.end(), bits_[target].begin(), bits_[target].end());
  for (;;) {
    const std::optional<bool> found = solve_within(effort);
    if (!found) return std::nullopt;
    if (!*found) return seen_;
    seen_.resize(all.size());
    std::size_t first = 0;
    for (const NodeId target : targets)
      seen_[std::exchange(first, first + bits_[target].size()) + state_of(static_cast<Variable>(target))] = 1;
    const Bit wanted = ++clauses_->count;
    std::vector<Bit> unseen{-wanted};
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (seen_[i] == 0) unseen.push_back(all[i]);
      if (seen_[i] != 0) clauses_->sat.unphase(all[i]);
    }
    for (const Bit bit : std::span(unseen).subspan(1)) clauses_->sat.phase(bit);
    clauses_->require(unseen, std::nullopt);
    clauses_->sat.assume(wanted);
  }
}

std::optional<std::vector<BitSink::Rule>> SatSolver::minimal_conflict(std::optional<std::uint64_t> effort) {
  std::vector<std::pair<BitSink::Rule, Bit>> open(clauses_->keys.begin(), clauses_->keys.end());
  std::vector<BitSink::Rule> needed;
  const auto try_open = [&] {
    for (const auto& [key, bit] : open) clauses_->sat.assume(bit);
    const std::optional<bool> possible = solve_within(effort);
    if (possible == false) std::erase_if(open, [&](const auto& entry) { return !clauses_->sat.failed(entry.second); });
    return possible;
  };
  if (try_open() != false) return std::nullopt;
  while (!open.empty()) {
    const auto [key, bit] = open.back();
    open.pop_back();
    const std::optional<bool> possible = try_open();
    if (!possible) return std::nullopt;
    if (*possible) needed.insert(needed.begin(), key);
    clauses_->require({{*possible ? bit : -bit}}, std::nullopt);
  }
  return needed;
}

}  // namespace qbn
