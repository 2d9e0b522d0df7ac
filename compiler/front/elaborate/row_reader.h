// Reads one row of probabilities from a Value, and notes on the node what it leaves open.
#pragma once

#include <optional>

#include "compiler/front/elaborate/distribution.h"

namespace qbn::elaborate {

class RowReader {
 public:
  explicit RowReader(const Definition& definition)
      : in_(definition), node_(definition.network.nodes[definition.node]), states_(node_.states()) {}

  /// What the value comes to with the parents in their present states.
  [[nodiscard]] Value resolve(const Value& value) const;
  /// Fills a row of zeros, which is the node's row number `position`.
  void read(const Value& outcome, std::span<double> row, std::size_t position);
  /// Appends the possible states of a row that is one state, or a record of numbers.
  void read_sparse(const Value& outcome, std::vector<SparseTable::Entry>& entries);
  /// Unless it is the node's `own` distribution, it can have nothing to learn.
  NoisyMax noisy_max(const Causes& causes, Location location, bool own);

 private:
  /// Returns whether the row is quasi.
  bool fill(const Value& outcome, std::span<double> row);
  void fill_unknown(const Value& outcome, std::span<double> row);
  double probability(const Value& value, State state);
  void fill_pair(const Value& value, State yes, std::span<double> row);
  void finish(std::span<double> row, Location location);
  void keep_open_cells(std::size_t position);
  [[nodiscard]] State truth_state(bool truth, Location location) const;

  const Definition& in_;
  Node& node_;
  std::size_t states_;
  std::vector<OpenCell> cells_;   ///< Of the row in hand.
  std::optional<Value> unknown_;  ///< One of its numbers that has a name or is a `?`.
};

}  // namespace qbn::elaborate
