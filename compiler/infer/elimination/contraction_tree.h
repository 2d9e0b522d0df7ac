// A costly schedule as a tree of contractions, in the manner of tensor networks (Kalachev, Panteleev and Yung, 2021).
//
// A rotation turns (x y) z into (x z) y, and changes only the table in between. Simulated annealing over rotations
// finds trees that no elimination order gives: small tables are multiplied first, and meet a large one in a single
// matrix product. The same tree shows which variables to condition on, so that each case fits the cache or the memory.
#pragma once

#include <bit>
#include <memory>

#include "compiler/infer/elimination/schedule.h"

namespace qbn::elimination {

/// A plan for each combination of states of the cutset, all in the same order.
struct Conditioning {
  std::vector<Variable> cutset;
  double seconds = 0;        ///< For all cases on one core; infinite if no cutset makes them fit.
  double bytes = 0;          ///< For one.
  bool plans_again = false;  ///< Each case looks for an order of its own.
};

/// The contractions that are worth moving, with each scope as a set of bits. All bits of a word have the same size.
class ContractionTree {
 public:
  ContractionTree(const Task& task, const Problem& problem, const EliminationOrder& order);

  [[nodiscard]] double sweep_seconds() const;

  /// What annealing lowers.
  [[nodiscard]] double cost() const;

  /// Cools from the given temperature, which is in units of the logarithm of two contractions' cost.
  void anneal(double hottest, double sweeps, std::uint64_t key);

  /// Conditions on the variable that adds the least work for the memory that it saves. False if there is none.
  bool cut();

  /// `planning` is the time that each case takes whatever its tables.
  [[nodiscard]] Conditioning conditioning(double planning) const;

  /// Each table's operands, by TableId, with the schedule's own where this has not changed them.
  void write_merges(EliminationOrder& order) const;

 private:
  struct Node {
    TableId table;
    std::array<std::int32_t, 2> children{-1, -1};
    double cells = 0;
    double terms = 0;
  };

  std::int32_t add_node(Node node);

  [[nodiscard]] const std::uint64_t* set(std::int32_t node) const { return &sets_[node * words_]; }

  void number_bits(const Schedule& schedule);

  [[nodiscard]] double power(std::size_t word, std::uint64_t bits) const {
    return powers_[65 * word + std::popcount(bits)];
  }

  void measure();

  /// Makes `top` (x y) z into (x z) y, unless that multiplies the cost of the two by more than is `tolerated`.
  void rotate(std::int32_t top, std::size_t side, std::size_t stays, double tolerated);

  const Task* task_;
  const Problem* problem_;
  std::shared_ptr<const Schedule> schedule_;
  std::vector<Node> nodes_;
  std::vector<std::int32_t> inner_;
  std::size_t words_ = 0;
  std::vector<std::uint64_t> sets_;  ///< By node and then word.
  std::vector<double> powers_;       ///< By word, and then how many of its bits are set.
  std::vector<Variable> variables_;  ///< By bit.
  double slight_terms_ = 0;          ///< Of the contractions that stay where they are.
  double slight_cells_ = 0;
  std::vector<Variable> cutset_;
  double cases_ = 1;
};

}  // namespace qbn::elimination
