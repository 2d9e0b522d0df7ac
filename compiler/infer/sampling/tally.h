// Sums of weights by node and state: the code that takes them from a batch, and their totals.
#pragma once

#include "compiler/infer/sampling/layout.h"
#include "compiler/infer/sampling/model.h"

namespace qbn::sampling {

/// Cell 0 is for all attempts; then each free target has a cell for each state. In the `sums`
/// buffer a cell is `sum_lanes` sums of weights, and then as many of their squares.
struct TallyLayout {
  TallyLayout(const Model& model, std::span<const NodeId> targets, bool weighted);

  struct Counted {
    std::size_t column;
    State states;
    std::size_t first_cell;
  };
  std::vector<Counted> counted;
  std::size_t cells = 0;
  bool weighted;  ///< Otherwise every weight is 0 or 1.
};

constexpr std::size_t cell_size = 2 * std::size_t{sum_lanes};

/// Adds `summarise`, which finds the batch's largest log weight and kept count, and `tally`.
/// The batch has two columns after those of the nodes: one of zeros, and one for the kept flags.
void write_tally(Builder& b, const Buffers& buffers, Tables& tables, const TallyLayout& layout, int lanes);

struct Tally {
  std::uint64_t attempts = 0;
  std::uint64_t kept = 0;
  double shift = minus_infinity;  ///< True weights are those here times exp(shift).
  std::vector<double> sums;       ///< By cell.
  std::vector<double> squares;

  void add(const Tally& other);
};

}  // namespace qbn::sampling
