// Gives a node its Distribution from the Value after its `~` or `=`.
#pragma once

#include "compiler/front/elaborate/evaluator.h"
#include "compiler/ir/cell_budget.h"

namespace qbn::elaborate {

struct Definition {
  Network& network;  ///< Every node has its name and domain already.
  NodeId node;
  const StateType& type;
  Evaluator& evaluator;
  std::span<State> scratch;  ///< A place for every node.
  Report& report;
  CellBudget& cells;
};

void define_node(const Definition& definition, const Value& value, bool is_function);

}  // namespace qbn::elaborate
