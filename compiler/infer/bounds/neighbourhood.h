// Large neighbourhood search: all variables but a connected few keep their states, and branch and bound finds the best
// for those. It gets past the zeros and steep weights that stop any single variable from moving.
#pragma once

#include "compiler/infer/bounds/log_network.h"

namespace qbn::bounds {

class NeighbourhoodSearch {
 public:
  explicit NeighbourhoodSearch(const Task& task) : task_(task) {}

  /// Every variable is maximised over, and `states` get no worse. Returns the seconds that it took, counted as work.
  double improve(const LogNetwork& network, std::vector<State>& states);

 private:
  /// By variable: whether it may change.
  std::vector<std::uint8_t> pick(const LogNetwork& network);

  const Task& task_;
  double size_ = 30;  ///< It grows for as long as the neighbourhoods are quick to solve.
  std::uint64_t draws_ = 0;
};

}  // namespace qbn::bounds
