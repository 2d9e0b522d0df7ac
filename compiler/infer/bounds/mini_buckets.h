// Elimination within a limit on the size of tables (Dechter and Rish; Liu and Ihler).
//
// A variable whose tables are too many is eliminated from several groups of them apart. With maxima, or with sums whose
// powers add up to 1 (Hölder's inequality), that can only overrate the result, so it gives an upper bound. Passes in
// both directions then shift weight between the groups until they agree on the variable. The messages say what each
// partial assignment may still be worth, which guides the search for a best one and the drawing of likely ones.
#pragma once

#include "compiler/infer/bounds/log_network.h"

namespace qbn::bounds {

class MiniBuckets {
 public:
  struct Cluster {
    LogTable table;  ///< Its variable comes first. It is the sum of the next three.
    boost::container::small_vector<std::uint32_t, 4> tables;
    boost::container::small_vector<std::uint32_t, 4> children;
    Logs shift;
    LogTable up;
    LogTable down;  ///< What the rest of the network says of the variables of `up`. Empty until the first pass back.
    double weight = 0;  ///< Of its power sum.
    double next_weight = 0;
  };

  /// No table is made yet. One that the network has may be larger than `most_cells`. The network must outlive it.
  MiniBuckets(const LogNetwork& network, double most_cells);
  /// With the largest tables that come to no more than `all_cells`, or the smallest there are.
  static MiniBuckets within(const LogNetwork& network, double all_cells);
  static constexpr double bytes_per_cell = 2 * sizeof(double);
  /// For both passes with maxima. Sums take three times as long.
  static constexpr double seconds_per_cell = 8e-9;

  [[nodiscard]] double cells() const { return cells_; }
  [[nodiscard]] bool is_exact() const { return clusters_.size() == net_.sizes.size(); }
  [[nodiscard]] std::span<Cluster> bucket(Variable v) { return {&clusters_[first_[v]], first_[v + 1] - first_[v]}; }
  [[nodiscard]] std::span<const Cluster> clusters() const { return clusters_; }

  /// Returns an upper bound on the network's sum or maximum.
  double forward();
  /// For a network whose variables are all summed, or all maximised over.
  void backward();

  /// After `backward`. With maxima, how far below the bound the best with each state must be. With sums, the logarithm
  /// of an estimate of the posterior.
  [[nodiscard]] const Logs& belief(Variable v) const { return beliefs_[v]; }

  /// After `forward`: takes each variable's best state in turn, from the last.
  std::vector<State> decode();

 private:
  void split(Variable v, std::vector<std::uint32_t>& messages, double most_cells);
  void assemble(Cluster& cluster) const;
  /// The cluster's table with its message from the rest, in `scratch_`.
  void complete(const Cluster& cluster);
  void match(Variable v);
  void reweigh(Variable v, std::span<const double> entropies);

  const LogNetwork& net_;
  std::vector<Cluster> clusters_;
  std::vector<std::size_t> first_;  ///< By variable.
  double cells_ = 0;
  std::vector<Logs> beliefs_;
  std::vector<double> scratch_;
};

}  // namespace qbn::bounds
