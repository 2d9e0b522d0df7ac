// Searches for the graph with the best BIC by way of orders of its nodes (Teyssier and Koller, 2005). An order has a
// best graph, in which each node takes the best set of parents that come before it. A move puts one node in its best
// place. A kick moves a few neighbours at random, and is undone unless the moves that follow make up for it.
#pragma once

#include <functional>

#include "compiler/learn/structure/sample.h"
#include "runtime/interrupt.h"

namespace qbn::learn {

/// Each has an entry for every column.
struct Arcs {
  Dag required;  ///< With no cycle.
  Dag forbidden;
  Dag start;
};

struct Search {
  std::uint64_t seed = 0;
  int threads = 1;  ///< They do not change the result.
  runtime::Deadline deadline;
  std::function<void(double)> progress = [](double) {};
};

Dag search_orders(const Sample& sample, const Arcs& arcs, const Search& search);

}  // namespace qbn::learn
