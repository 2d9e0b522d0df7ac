// A question for exact inference, in terms of a FactorGraph, and its answer.
#pragma once

#include <functional>
#include <limits>
#include <optional>

#include "compiler/ir/factor_graph.h"

namespace qbn {

/// Counts are the posteriors of the cells that are being learnt.
enum class Goal : std::uint8_t { Evidence, Marginals, Joint, Best, Samples, Counts };

/// What elimination does with a variable, in the order in which that must happen.
enum class Role : std::uint8_t { Summed, Maximised, Kept };

struct Task {
  /// For Goal::Best, `maximised` are the nodes to maximise over; the others are summed out.
  Task(FactorGraph graph, Goal goal, std::vector<NodeId> targets, std::vector<NodeId> maximised = {});

  FactorGraph graph;
  Goal goal;
  std::vector<NodeId> targets;
  std::vector<NodeId> maximised;
  std::vector<Role> roles;  ///< By variable.
  std::uint64_t count = 1;  ///< Of best assignments, or of samples.
  std::uint64_t seed = 0;
  double memory = 0;                     ///< Bytes that one plan may use.
  int threads = 1;                       ///< For one large case.
  std::function<void(double)> progress;  ///< It may hear what share of such a case is done.

  /// Widens some flagged variables to all that the evidence and they depend on. A conditional factor
  /// whose child is not among those sums to 1.
  template <class Flags>
  void add_ancestors(Flags& needed) const {
    for (auto factor = graph.factors.rbegin(); factor != graph.factors.rend(); ++factor) {
      if (factor->conditional && !needed[factor->scope.back()]) continue;
      for (const Variable variable : factor->scope) needed[variable] = true;
    }
  }

  /// False if some variables must be summed out before others are maximised over.
  [[nodiscard]] bool eliminates_freely() const;
  /// The length of a case's marginals, or of its joint distribution.
  [[nodiscard]] std::size_t value_count() const;
  /// What else might answer it, to end a refusal with.
  [[nodiscard]] std::string_view way_out() const;
};

struct Result {
  double log_evidence = -std::numeric_limits<double>::infinity();  ///< Of the best one, for Goal::Best.
  std::vector<double> values;                                      ///< Marginals, the joint distribution, or counts.
  std::vector<std::int32_t> places;                                ///< Of each count. They may repeat.
  std::vector<State> assignments;                                  ///< Of the targets, one after another.
  std::vector<double> log_probabilities;                           ///< Of the best assignments.

  /// For an answer that is not proved. They always hold: for `log_evidence`, or with Goal::Best for the best there is.
  struct Bounds {
    double lower;
    double upper;
  };
  std::optional<Bounds> bounds;

  /// Room for the Reader, kept here so that a row allocates nothing.
  std::vector<State> traced_states;
  std::vector<double> scores;
  std::vector<std::uint8_t> needed;

  /// Makes it the exact answer that the case is impossible.
  void reset() {
    log_evidence = -std::numeric_limits<double>::infinity();
    bounds.reset();
  }
  [[nodiscard]] bool impossible() const { return log_evidence == -std::numeric_limits<double>::infinity(); }
};

/// Which samples to draw. They go to `take` if it is set, and otherwise into the Result.
struct Draws {
  std::uint64_t count = 0;
  std::uint64_t key = 0;
  std::function<void(std::span<const State>)> take;

  /// After a sample has been appended to the result.
  void hand_on(Result& result) const {
    if (!take) return;
    take(result.assignments);
    result.assignments.clear();
  }
};

/// What a problem's zeros would leave, were those of its tables independent.
struct Sparsity {
  double density = 1;  ///< As a share of all assignments.
  double solutions = std::numeric_limits<double>::infinity();
};

/// What is known of the cost of eliminating for one case. A first estimate is by one greedy order, and may be far too
/// high.
struct Estimate {
  double seconds;
  bool is_final;
  Sparsity sparsity;
};

}  // namespace qbn
