// A Schedule laid out in memory and written as the data that the kernels walk.
#pragma once

#include "compiler/infer/elimination/kernels.h"
#include "compiler/infer/elimination/schedule.h"
#include "runtime/memory.h"

namespace qbn::elimination {

/// Where a table's cells are.
struct Placement {
  using Strides = boost::container::small_vector<std::int32_t, 8>;

  bool constant = false;  ///< In a batch's constants, the same for every row.
  std::size_t offset = 0;
  std::size_t start = 0;  ///< Of its room, which has its header.
  Strides strides;        ///< In cells, along the table's scope.
  /// For a sparse table: the place of each cell, or -1 for one that is always zero.
  std::vector<std::int32_t> places;
  std::size_t stored = 0;  ///< Cells.
  /// For a function, as in the Problem. Its one stored cell is 1.
  std::vector<State> function;
  State child_states = 0;

  /// -1 for a cell that is always zero.
  [[nodiscard]] std::int32_t place_of(std::int32_t cell) const {
    if (child_states > 0) return function[cell / child_states] == cell % child_states ? 0 : -1;
    return places.empty() ? cell : places[cell];
  }
};

struct Plan {
  Problem problem;  ///< Without its values.
  Schedule schedule;
  Arithmetic arithmetic = Arithmetic::Scaled;
  int rows = 1;

  std::vector<Placement> placements;  ///< By table.
  std::vector<std::int32_t> steps;
  std::vector<std::size_t> large_steps;  ///< The first words of those that threads should share.
  std::vector<std::int32_t> lists;
  runtime::AlignedVector<double> constants;  ///< A single case's work must start with these.
  std::size_t work_size = 0;
  std::size_t answers_size = 0;
  double terms = 0;  ///< Products in one run.

  /// 0 if the table lacks the variable.
  [[nodiscard]] std::int32_t stride(TableId table, Variable variable) const;
};

/// What a schedule will take, before anything of that size is allocated.
struct Demand {
  double terms = 0;
  double cells = 0;  ///< In memory at once, for one row.
  double list_bytes = 0;
};
Demand demand_of(const Task& task, const Problem& problem, const Schedule& schedule);

Plan make_plan(const Task& task, Problem problem, Schedule schedule, Arithmetic arithmetic, int rows);

}  // namespace qbn::elimination
