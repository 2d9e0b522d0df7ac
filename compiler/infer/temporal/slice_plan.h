// The elimination of one part of one slice, in one direction.
#pragma once

#include <optional>

#include "compiler/infer/elimination/schedule.h"
#include "compiler/infer/temporal/parts.h"
#include "compiler/infer/temporal/step_program.h"

namespace qbn::temporal {

struct Pass {
  bool is_first;
  bool backward;
  bool complete;  ///< The row has no blanks, so its cells can pick slices of the tables.
};

struct SlicePlan {
  elimination::Problem problem;  ///< In the arithmetic of the Program.
  elimination::Schedule schedule;
  /// Where each of the Problem's columns comes from: a column of the data, or a node whose state at
  /// the step before it is.
  std::vector<std::variant<std::size_t, NodeId>> sources;
  /// The inputs that are messages and have no values in the Problem.
  std::optional<std::size_t> belief;
  std::optional<std::size_t> backward;
  std::optional<Scope> message;  ///< The variables of the one that it makes.
  double least_product = 1;
};

SlicePlan plan_slice(const Series& series, const Part& part, Pass pass, Arithmetic arithmetic);

}  // namespace qbn::temporal
