// Turns "the first row that matches wins" into a decision diagram, whose size follows the rows
// and not the number of parent combinations. Building it finds missing and unreachable rows.
#pragma once

#include <boost/container/small_vector.hpp>

#include <optional>

#include "compiler/ir/network.h"

namespace qbn {

/// The states of one parent that a row matches, in order; nothing stands for all of them.
using Pattern = std::optional<boost::container::small_vector<State, 2>>;

/// The patterns of all rows, packed, since a written table may have millions.
class RowPatterns {
 public:
  /// Every row has a pattern for each parent.
  void add_row(std::span<const Pattern> patterns);

  [[nodiscard]] std::size_t rows() const { return tails_.size(); }
  /// As a Pattern.
  [[nodiscard]] std::optional<std::span<const State>> at(std::size_t row, std::size_t parent) const;
  /// The first parent from which on the row matches everything.
  [[nodiscard]] std::size_t open_tail(std::size_t row) const { return tails_[row]; }

 private:
  std::size_t parents_ = 0;
  std::vector<State> states_;      ///< Of each pattern in turn. One that matches all has the state `unobserved`.
  std::vector<std::size_t> ends_;  ///< Of each pattern in `states_`.
  std::vector<std::size_t> tails_;
};

struct RowDiagram {
  std::vector<std::vector<std::int32_t>> layers;  ///< As in Table.
  std::vector<bool> reached;                      ///< By row.
  std::optional<std::vector<State>> missing;      ///< A combination that no row matches.
};

/// Parent p has `sizes[p]` states.
RowDiagram build_row_diagram(const RowPatterns& rows, std::span<const State> sizes, Location location);

}  // namespace qbn
