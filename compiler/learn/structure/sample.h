// Rows of states, kept by column, from which a structure is learnt.
#pragma once

#include "compiler/ir/network.h"

namespace qbn::learn {

struct Sample {
  /// So that a state, or a blank after the last, fits a byte.
  static constexpr State most_states = 250;

  struct Column {
    std::string name;
    DomainPtr domain;
    std::vector<std::uint8_t> cells;
    std::vector<double> centres;  ///< For numbers, the mean of those in each state. Otherwise empty.

    [[nodiscard]] State blank() const { return domain->size(); }
    [[nodiscard]] bool has_blanks() const { return std::ranges::count(cells, static_cast<std::uint8_t>(blank())) > 0; }
  };

  std::vector<Column> columns;
  std::vector<double> weights;  ///< By row, or empty.

  [[nodiscard]] std::size_t rows() const { return columns[0].cells.size(); }
  [[nodiscard]] double weight(std::size_t row) const { return weights.empty() ? 1 : weights[row]; }
  [[nodiscard]] double total_weight() const;
  [[nodiscard]] Sample select(std::span<const std::size_t> rows) const;
  /// Each row as often as a Poisson draw says, whose mean is its weight.
  [[nodiscard]] Sample resample(std::uint64_t seed) const;
  /// Column i is node i.
  [[nodiscard]] std::shared_ptr<CaseTable> cases() const;
};

/// The parents of each column, in rising order.
using Dag = std::vector<std::vector<NodeId>>;

}  // namespace qbn::learn
