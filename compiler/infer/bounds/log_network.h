// A Problem as a sum of tables of logarithms, which shrinks as states are ruled out and variables are settled.
//
// The variables are numbered in the order of elimination. Each one that goes leaves a record of how to choose its state
// from those that stayed, so an assignment of what is left extends to one of the Problem.
#pragma once

#include <memory>

#include "compiler/infer/bounds/log_table.h"

namespace qbn::bounds {

/// A variable of the Problem, with the states that it has left.
struct Axis {
  Variable variable;
  boost::container::small_vector<State, 4> states;
};

/// How the variables that have gone are chosen: the newest record first.
struct Trail {
  struct Record {
    std::vector<Axis> axes;    ///< Its own variable, and then those that it depends on.
    std::vector<double> logs;  ///< Empty if it has one state.
    bool is_summed = false;
  };
  std::vector<Record> records;
  std::shared_ptr<const Trail> earlier;
};

class LogNetwork {
 public:
  /// `order` has each free variable. The Problem has no wide functions.
  LogNetwork(const elimination::Problem& problem, std::span<const Role> roles, std::span<const Variable> order);

  std::vector<Axis> axes;
  std::vector<State> sizes;
  std::vector<std::uint8_t> is_summed;  ///< The others are maximised over.
  std::vector<Logs> unary;              ///< A state is ruled out by making it `impossible` here.
  std::vector<LogTable> tables;         ///< Each has two variables or more.
  double constant = 0;
  std::shared_ptr<const Trail> trail;

  struct Link {
    std::uint32_t table;
    std::uint32_t position;
    std::uint32_t stride;
  };
  /// The tables that have the variable.
  [[nodiscard]] std::span<const Link> links(Variable v) const {
    return {links_.data() + first_link_[v], links_.data() + first_link_[v + 1]};
  }

  [[nodiscard]] Variable size() const { return static_cast<Variable>(sizes.size()); }
  [[nodiscard]] bool has_sums() const { return std::ranges::count(is_summed, 1) > 0; }
  /// With a few more for each table and variable, so that it measures the time of a pass.
  [[nodiscard]] double cells() const;
  [[nodiscard]] double log_weight(std::span<const State> states) const;

  void keep_only(Variable v, State state);
  /// Keeps just that state, or with `holds` false, all but that one. Both numbers are the Problem's.
  void decide(Variable variable, State state, bool holds);

  /// Drops the states that are ruled out, and the variables that have one left. Then it eliminates each variable whose
  /// tables come to at most `most_cells` together, or to no more than they have apart. If some variable has no state,
  /// `constant` becomes impossible.
  void shrink(double most_cells);

 private:
  class Shrinker;
  void link();

  std::vector<Link> links_;
  std::vector<std::uint32_t> first_link_;
};

/// A complete order for a network that may be far too wide for any. `seconds` is what the search may take.
std::vector<Variable> order_for_bounds(const elimination::Problem& problem, double seconds);

}  // namespace qbn::bounds
