// Questions that need only some solutions, answered by the SAT solver CaDiCaL.
#pragma once

#include <functional>
#include <optional>

#include "compiler/infer/logic/encoding.h"

namespace qbn {

class SatSolver {
 public:
  /// Clauses for which `guard` gives a key hold only while that key is assumed.
  using Guard = std::function<std::optional<BitSink::Rule>(BitSink::Rule)>;

  explicit SatSolver(const FactorGraph& graph, const Guard& guard = nullptr);
  /// With no graph, and no clauses yet.
  explicit SatSolver(Bit bits);
  SatSolver(const SatSolver&) = delete;
  SatSolver& operator=(const SatSolver&) = delete;
  ~SatSolver();

  Bit add_bit();
  void require(std::span<const Bit> clause);
  /// For the next search alone.
  void assume(Bit bit);
  void prefer(Bit bit);
  /// In the solution that was just found.
  bool holds(Bit bit);
  /// To show that there is none.
  bool was_needed(Bit assumed);

  /// Nothing if so many dead ends leave it open; a negative number sets no limit.
  std::optional<bool> is_possible(int dead_ends = -1);
  /// A state for every variable.
  std::optional<std::vector<State>> solution();
  /// Fills in the `unobserved` states of some nodes. The others are those of some solution.
  void complete(std::span<const NodeId> nodes, std::span<State> states);
  /// Near a random assignment, which is far from uniform.
  std::optional<std::vector<State>> random_solution(std::uint64_t key);

  /// Gives `visit` each combination of the targets' states that some solution has, until it returns false.
  void for_each_solution(std::span<const NodeId> targets, const std::function<bool(std::span<const State>)>& visit);

  /// Nothing if the `effort` runs out first. A unit of it takes about as long as a few of a circuit's work.
  std::optional<bool> solve_within(std::optional<std::uint64_t>& effort);

  /// For each target and each of its states in turn, 0 if no solution has it and otherwise 1. Empty if there
  /// is no solution. Nothing if the `effort` runs out first; a later call with the same targets goes on from there.
  std::optional<std::vector<double>> possible_states(std::span<const NodeId> targets,
                                                     std::optional<std::uint64_t> effort = {});

  /// Keys, in order, that are impossible together though not without any one of them. Nothing if all
  /// are possible together, or if finding out passes the limit on `effort`.
  std::optional<std::vector<BitSink::Rule>> minimal_conflict(std::optional<std::uint64_t> effort = {});

 private:
  class Clauses;

  State state_of(Variable variable);

  std::unique_ptr<Clauses> clauses_;
  StateBits bits_;
  std::vector<double> seen_;  ///< What `possible_states` has found so far.
};

}  // namespace qbn
