// Bounds on the value of every belief, block by block.
//
// The lower one is the best of some alpha vectors, each the value by state of one plan. They are stored state by state,
// so that a sparse belief reads whole rows. The upper one is the informed value, less what is known of the beliefs
// nearby: since the value is convex, a belief gains at least its share of another's gain (Hauskrecht's sawtooth).
#pragma once

#include "compiler/infer/decision/state_values.h"

namespace qbn::decision {

class ValueFunction {
 public:
  /// `start` is checked as for `informed_values`.
  ValueFunction(const Pomdp& pomdp, Blocks blocks, std::span<const Belief> start);

  const Blocks blocks;

  struct Best {
    std::size_t vector;
    double value;
  };
  /// Beliefs need not be normalised. For one that lies across blocks, as after a blank in a history, the value is
  /// a guide and no bound: it takes the block to be known.
  [[nodiscard]] Best lower(const Belief& belief) const;
  /// `dense` is room for the largest block, all zeros before and after. `work` grows by the cells that it read.
  [[nodiscard]] double upper(const Belief& belief, std::span<double> dense, double& work) const;

  [[nodiscard]] double at(std::size_t vector, std::int32_t state) const;
  /// The first action of that plan.
  [[nodiscard]] State action(std::size_t vector, std::int32_t state) const;
  /// One that does fairly well throughout the block.
  [[nodiscard]] std::size_t all_round(std::int32_t block) const {
    return stores_[block] ? stores_[block]->all_round : all_round_;
  }
  [[nodiscard]] std::size_t vectors(std::int32_t block) const {
    return stores_[block] ? stores_[block]->actions.size() : simple_.size();
  }
  /// How many are the block's own, and not simple plans that stand in for them.
  [[nodiscard]] std::size_t own_vectors(std::int32_t block) const { return stores_[block] ? vectors(block) : 0; }

  /// `values` are by position in the block.
  void add_vector(std::int32_t block, State action, std::span<const double> values);
  /// Keeps the simple plans, and the vectors that are the best at some point or all round.
  void prune(std::int32_t block);
  void clear_vectors(std::int32_t block);

  /// A belief within a block at which the bounds have been worked on.
  struct Point {
    Belief belief;  ///< The likeliest states first.
    double informed;
    double upper;
    std::uint64_t support;  ///< A bit for each state, modulo 64.
  };
  /// Returns its position.
  std::size_t add_point(Belief belief);
  std::span<Point> points(std::int32_t block) { return stores_[block] ? stores_[block]->points : std::span<Point>{}; }
  [[nodiscard]] std::span<const Point> points(std::int32_t block) const {
    return stores_[block] ? stores_[block]->points : std::span<const Point>{};
  }

  [[nodiscard]] double informed(const Belief& belief) const;

 private:
  struct Store {
    std::size_t capacity = 0;
    std::vector<double> values;  ///< By position and then vector.
    std::vector<State> actions;
    std::size_t all_round = 0;
    double all_round_sum = 0;
    std::vector<Point> points;
  };

  /// It starts with the simple plans.
  Store& store_for(std::int32_t block);

  std::vector<double> informed_;
  std::vector<SimplePlan> simple_;
  std::size_t all_round_ = 0;
  std::vector<std::unique_ptr<Store>> stores_;  ///< By block; null until the search gets there.
};

}  // namespace qbn::decision
