#include "compiler/data/case_table.h"

#include <algorithm>
#include <optional>

#include "compiler/data/csv.h"
#include "compiler/support/text.h"

namespace qbn {

std::vector<std::size_t> edges_of(const CaseTable& table) {
  std::vector<std::size_t> all = table.starts.empty() && table.rows > 0 ? std::vector<std::size_t>{0} : table.starts;
  all.push_back(table.rows);
  return all;
}

std::optional<State> state_in_cell(const Domain& domain, std::string_view cell) {
  if (const auto exact = domain.find(cell)) return exact;
  const std::string_view text = unguarded(trim(cell));
  if (const auto loose = domain.find_loosely(text)) return loose;
  return text.empty() || text == "?" || fold_case(text) == "na" ? std::optional(unobserved) : std::nullopt;
}

void check_state(const Node& node, State state) {
  if (state < unobserved || state >= node.states())
    fail({}, "{} has no state number {}: its {} count from 0, and -1 is unobserved", node.name, state, node.states());
}

void check_table(const CaseTable& table, const Network& network) {
  const std::vector<std::size_t> edges = edges_of(table);
  if (table.cells.size() != table.rows * table.nodes.size() ||
      (!table.lines.empty() && table.lines.size() != table.rows))
    wrong_call("{} has {} cells for {} rows of {}", table.name, table.cells.size(), table.rows, table.nodes.size());
  if (edges[0] != 0 || std::ranges::adjacent_find(edges, std::greater_equal{}) != edges.end())
    wrong_call("the starts of the sequences in {} must rise from 0, below its rows", table.name);
  std::vector<bool> has_column(network.nodes.size());
  for (const NodeId node : table.nodes) {
    if (node >= has_column.size()) wrong_call("{} has a column for a node that the model lacks", table.name);
    if (has_column[node]) fail({}, "there are two columns for {}", network.nodes[node].name);
    has_column[node] = true;
  }
  for (std::size_t row = 0; row < table.rows; ++row) {
    for (std::size_t c = 0; c < table.nodes.size(); ++c) check_state(network.nodes[table.nodes[c]], table.row(row)[c]);
  }
}

}  // namespace qbn
