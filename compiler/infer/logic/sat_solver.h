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
  SatSolver(const SatSolver&) = delete;
  SatSolver& operator=(const SatSolver&) = delete;
  ~SatSolver();

  /// Nothing if so many dead ends leave it open; a negative number sets no limit.
  std::optional<bool> is_possible(int dead_ends = -1);
  /// A state for every variable.
  std::optional<std::vector<State>> solution();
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
