// A node's numbers as rows: those of its table, or one for each of its causes. A sparse table has none to show.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

std::size_t row_count(const Node& node);
/// A cause's row is by level, and a table's by state.
std::span<double> row_of(Node& node, std::size_t row);
std::span<const double> row_of(const Node& node, std::size_t row);
Location location_of_row(const Node& node, std::size_t row);
/// Null if the row has no `?`.
const OpenRow* open_row(const Node& node, std::size_t row);

/// Several states are possible, and nothing says how likely.
bool is_quasi_row(const Node& node, std::size_t row);

/// How many combinations of parents lead to each row of a table. Each cause counts as 1.
std::vector<double> row_coverage(const Network& slice, const Node& node);

bool has_sparse_table(const Network& network);
/// Makes a SparseTable a Table, for what needs all its cells, and leaves any other node as it is.
void spell_out(Node& node);

/// Gives a pattern table a row for each combination of parents, and returns the row that each came from.
std::vector<std::int32_t> spread_table(const Network& slice, Node& node);

/// What a `fitted` block calls each row: "a=x, b=y", the nodes of a cause, or "row 3" among patterns.
std::vector<std::string> row_labels(const Network& slice, const Node& node);

/// Whether a dynamic network's node has one distribution for both the first step and the later ones.
bool is_same_at_first(const Network& network, NodeId node);

}  // namespace qbn
