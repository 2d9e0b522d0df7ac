// A plan for any sixteen rows that observe the same columns, one row in each lane.
#pragma once

#include <array>

#include "compiler/infer/elimination/reader.h"

namespace qbn::elimination {

class SharedPlan {
 public:
  SharedPlan(const Task& task, Plan made);

  /// Gives the machine each lane's cells, and flags the lanes that have a state that cannot occur.
  std::array<bool, vector_lanes> load(const std::array<const State*, vector_lanes>& rows, Machine& machine) const;

  Plan plan;
  Reader reader;

 private:
  /// By column, and then cell, from the last set up: its evidence word, or -1 if that state is impossible.
  std::vector<std::vector<std::int32_t>> words_;
};

}  // namespace qbn::elimination
