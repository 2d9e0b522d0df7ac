// Finds good assignments without proving anything, by thermal cycling (Möbius and others, 1999).
//
// An assignment is heated and cooled again. The variables that have changed fall into groups that share no table, so
// each group can be kept or taken back by itself, and one cycle gains in many places at once. In the same way the best
// assignment takes what is better from others, which start afresh when they stall.
#pragma once

#include "compiler/infer/bounds/log_network.h"

namespace qbn::bounds {

class LocalSearch {
 public:
  /// Every variable is maximised over.
  LocalSearch(LogNetwork network, std::vector<State> start);

  /// Returns the seconds that it took, counted as work. `longest` is a hint at the most.
  double cycle(double longest);

  [[nodiscard]] const LogNetwork& network() const { return net_; }
  /// It may be impossible, and others may improve it.
  std::vector<State>& best() { return best_; }

 private:
  /// A table that a variable shares with another.
  struct Neighbour {
    const double* logs;
    std::uint32_t table;
    std::uint32_t own_stride;
    Variable other;
    std::uint32_t stride;
  };

  double uniform();
  void start_from(const std::vector<State>& states);
  void move(Variable v, State to);
  /// The cheapest, for a variable picked at random.
  double cost_of_a_move();
  /// Draws each variable given the others. Returns whether any moved.
  bool sweep(double temperature);
  /// Gives `states` each group of the present ones that is no worse, and returns the gain.
  double transcribe(std::vector<State>& states);

  LogNetwork net_;
  std::vector<LogTable> tables_;  ///< With a finite penalty for what is impossible.
  std::vector<double> unary_;     ///< Likewise; by variable and state.
  std::vector<std::size_t> first_state_;
  std::vector<Neighbour> neighbours_;
  std::vector<std::size_t> first_neighbour_;
  std::vector<double> noise_;  ///< Gumbel's: the largest of some logarithms plus this is a draw in proportion.

  std::vector<State> states_;
  std::vector<std::uint32_t> cells_;  ///< By table.
  std::vector<double> fields_;        ///< What each state of each variable is worth, given the others.

  std::vector<State> best_;
  std::vector<State> rival_;
  int stalls_ = 0;
  std::uint64_t random_ = 0;
  double work_ = 0;
};

}  // namespace qbn::bounds
