// Cases that are in memory, and their cells.
#pragma once

#include <optional>

#include "compiler/ir/network.h"

namespace qbn {

inline double weight_of(const CaseTable& table, std::size_t row) {
  return table.weights.empty() ? 1 : table.weights[row];
}
double total_weight(const CaseTable& table);
/// The file and the line are for the Error.
double parse_weight(std::string_view cell, const std::string& file, std::size_t line);

/// Whether it is empty, or says "NA" or the like.
bool is_blank_cell(std::string_view cell);

inline std::size_t line_of(const CaseTable& table, std::size_t row) {
  return table.lines.empty() ? table.first_row + row + 1 : table.lines[row];
}

/// The first row of each sequence, and then the end.
std::vector<std::size_t> edges_of(const CaseTable& table);

/// `unobserved` for a blank, and nothing if it is no state.
std::optional<State> state_in_cell(const Domain& domain, std::string_view cell);

/// The states of a cell such as "LOW|NORMAL", in rising order. Empty if some part of it is no state.
std::vector<State> states_in_cell(const Domain& domain, std::string_view cell);
/// The message for a cell that is none of these.
std::string no_such_states(const Node& node, std::string_view cell);

/// It may come from a user's program.
void check_table(const CaseTable& table, const Network& network);
void check_state(const Node& node, State state);

}  // namespace qbn
