// Searches for the contraction tree and the cutset that answer one costly case soonest, for a share of that time.
#pragma once

#include "compiler/infer/elimination/contraction_tree.h"

namespace qbn::elimination {

struct TreeSearch {
  double memory;       ///< That a case may use.
  double bytes;        ///< That the schedule needs as it is, or 0 if that is not known.
  double allowed;      ///< A way that takes more seconds is of no use.
  double seconds = 0;  ///< The most to spend on annealing, counted as work.
  int threads = 1;
};

/// Gives `order` the merges of a better tree if it finds one.
Conditioning improve_tree(const Task& task, const Problem& problem, TreeSearch search, EliminationOrder& order);

}  // namespace qbn::elimination
