// Holds the tables of one model to the limits on cells. A few words can stand for a vast table, so a front end counts
// each one before it makes it.
#pragma once

#include "compiler/support/error.h"
#include "compiler/support/limits.h"

namespace qbn {

class CellBudget {
 public:
  /// The format says what is counted, as for `exceed`. `cells` is a real because it can be astronomic.
  template <class... Args>
  void spend(double cells, Location location, fmt::format_string<Args...> format, Args&&... args) {
    if (cells > limits::table_cells) exceed(location, limits::table_cells, format, std::forward<Args>(args)...);
    spent_ += cells;
    if (spent_ > limits::all_cells) exceed(location, limits::all_cells, "cells in all tables");
  }

 private:
  double spent_ = 0;
};

}  // namespace qbn
