// Depth-first branch and bound over a LogNetwork, a node at a time.
//
// Each node shrinks a network of its own: it shifts costs, drops the states that cannot win, and eliminates the
// variables that have become cheap. Where mini-buckets have been worth their time, they then tighten the bound and
// propose an assignment.
#pragma once

#include <optional>

#include "compiler/infer/bounds/incumbents.h"

namespace qbn::bounds {

class BranchAndBound {
 public:
  /// Offers the incumbents a network in which only sums are left, and returns the seconds that it took.
  using ScoreSums = std::function<double(const LogNetwork&)>;

  BranchAndBound(const Task& task, Incumbents& incumbents, ScoreSums score_sums);

  /// Seconds so far, counted as work.
  double spent = 0;
  /// It looks for nothing at or below this, whatever the incumbents.
  double aspiration = impossible;

  /// What `tighten` leaves open.
  struct Open {
    double bound;
    std::vector<Logs> reaches;  ///< By variable and state: a bound with that state.
    std::vector<State> proposal;
  };
  struct Effort {
    int sweeps;
    double cells;  ///< Of the mini-buckets.
    int passes;
  };
  /// Nothing if the network has no more to offer.
  std::optional<Open> tighten(LogNetwork& network, Effort effort);
  /// Offers the network with its maximised variables in those states.
  void score(LogNetwork network, std::span<const State> states);

  void start(LogNetwork root, double bound);
  [[nodiscard]] bool is_exhausted() const { return open_.empty(); }
  void expand();

 private:
  struct Decision {
    Variable variable;
    State state;
    bool holds;
  };
  /// A part of the search that is still to do.
  struct Node {
    std::shared_ptr<const LogNetwork> base;
    std::vector<Decision> decisions;
    double bound;
    double bytes;  ///< Of the bases that it and its ancestors hold.
  };

  [[nodiscard]] double threshold() const { return std::max(aspiration, incumbents_.threshold()); }
  /// Returns the share of the states that are now ruled out.
  double drop_hopeless(LogNetwork& network, const Open& open) const;
  bool bound_by_buckets(const LogNetwork& network, Effort effort, Open& open);
  [[nodiscard]] Variable choose_variable(const LogNetwork& network, const Open& open) const;

  const Task& task_;
  Incumbents& incumbents_;
  ScoreSums score_sums_;
  std::vector<Node> open_;
  std::vector<double> failures_;  ///< By variable of the Problem: how often a decision on it led nowhere at once.
  double credit_ = 0;             ///< Seconds that mini-buckets may still use in nodes.
};

}  // namespace qbn::bounds
