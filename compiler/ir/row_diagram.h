// Turns "the first row that matches wins" into a decision diagram, whose size follows the rows
// and not the number of parent combinations. Building it finds missing and unreachable rows.
#pragma once

#include <optional>

#include "compiler/ir/network.h"

namespace qbn {

/// The states of one parent that a row matches, in order; nothing stands for all of them.
using Pattern = std::optional<std::vector<State>>;

struct RowDiagram {
  std::vector<std::vector<std::int32_t>> layers;  ///< As in Table.
  std::vector<bool> reached;                      ///< By row.
  std::optional<std::vector<State>> missing;      ///< A combination that no row matches.
};

/// `rows[r][p]` is row r's pattern for parent p, which has `sizes[p]` states.
RowDiagram build_row_diagram(const std::vector<std::vector<Pattern>>& rows, std::span<const State> sizes,
                             Location location);

}  // namespace qbn
