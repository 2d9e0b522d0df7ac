// Seeded random models of plain tables, for tests of learning. Their numbers can be changed, and every
// probability comes from listing the assignments. Nothing here uses the compiler or the runtime.
#pragma once

#include <optional>
#include <random>

#include "tests/support/oracle.h"

namespace oracle {

/// A state for each node at each step, or -1 for a blank.
using Case = std::vector<int>;

struct Sketch {
  struct Table {
    int node;
    bool is_later;             ///< It is for the steps after the first. A node with no such table has one for all.
    std::vector<int> parents;  ///< Node i of the step before is i - size.
    std::vector<std::vector<Real>> rows;
    bool is_open;  ///< It is written as `?`.
  };
  /// The model's own evidence at every step: a weight for each state of a node, where some other is in state 0.
  struct Selection {
    int node;
    int other;
    std::vector<Real> weights;
  };

  bool is_dynamic;
  std::vector<int> sizes;
  std::vector<Table> tables;
  std::optional<Selection> selection;

  [[nodiscard]] std::string text() const;
  /// Every assignment of so many steps, with its probability given the selection.
  [[nodiscard]] Worlds worlds(int steps) const;
  [[nodiscard]] Real log_likelihood(const std::vector<Case>& cases) const;
  [[nodiscard]] Case draw(int steps, std::mt19937& random) const;
};

Sketch random_sketch(std::mt19937& random, bool is_dynamic, bool selects);
/// Of so many states, in whole hundredths.
std::vector<Real> random_row(std::mt19937& random, int states);

}  // namespace oracle
