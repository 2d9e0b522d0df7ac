#include "compiler/front/data/case_table.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <ranges>

#include "compiler/front/data/csv.h"
#include "compiler/support/text.h"

namespace qbn {

namespace {

bool is_among(const std::string& word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

/// The other ways to write the states of a node that is true or false.
std::optional<State> truth_in(const Domain& domain, const std::string& word) {
  if (domain.size() != 2 || !domain.find_loosely("true") || !domain.find_loosely("false")) return std::nullopt;
  if (is_among(word, {"yes", "y", "t"}) || parse_number(word) == 1) return domain.find_loosely("true");
  if (is_among(word, {"no", "n", "f"}) || parse_number(word) == 0) return domain.find_loosely("false");
  return std::nullopt;
}

std::vector<std::string_view> alternatives_in(std::string_view cell) {
  std::vector<std::string_view> parts;
  for (const auto& part : std::views::split(cell, '|'))
    parts.push_back(without_quotes(trim({part.begin(), part.end()})));
  return parts;
}

}  // namespace

std::vector<std::size_t> edges_of(const CaseTable& table) {
  std::vector<std::size_t> all = table.starts.empty() && table.rows > 0 ? std::vector<std::size_t>{0} : table.starts;
  all.push_back(table.rows);
  return all;
}

double total_weight(const CaseTable& table) {
  return table.weights.empty() ? static_cast<double>(table.rows)
                               : std::accumulate(table.weights.begin(), table.weights.end(), 0.0);
}

double parse_weight(std::string_view cell, const std::string& file, std::size_t line) {
  const double weight = parse_number(trim(cell)).value_or(-1);
  if (weight < 0) fail(whole({file, {}, line}), "a weight is a number of 0 or more, and '{}' is not", printable(cell));
  return weight;
}

bool is_blank_cell(std::string_view cell) {
  return cell.size() <= 4 && is_among(fold_case(cell), {"", "?", "na", "n/a", "#n/a", "null", "nan", "<na>"});
}

std::optional<State> state_in_cell(const Domain& domain, std::string_view cell) {
  if (const auto exact = domain.find(cell)) return exact;
  const std::string_view text = unguarded(trim(cell));
  if (const auto loose = domain.find_loosely(text)) return loose;
  return is_blank_cell(text) ? unobserved : truth_in(domain, fold_case(text));
}

std::vector<State> states_in_cell(const Domain& domain, std::string_view cell) {
  std::vector<State> states;
  for (const std::string_view part : alternatives_in(cell)) {
    states.push_back(state_in_cell(domain, part).value_or(unobserved));
    if (states.back() == unobserved) return {};
  }
  std::ranges::sort(states);
  states.erase(std::ranges::unique(states).begin(), states.end());
  return states;
}

std::string no_such_states(const Node& node, std::string_view cell) {
  for (const std::string_view part : alternatives_in(cell)) {
    if (!part.empty() && states_in_cell(*node.domain, part).empty()) return node.domain->no_such_state(part, node.name);
  }
  return node.domain->no_such_state(cell, node.name);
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
  if (!table.weights.empty() &&
      (table.weights.size() != table.rows ||
       !std::ranges::all_of(table.weights, [](double weight) { return weight >= 0 && std::isfinite(weight); })))
    fail({}, "each row of {} needs a weight of 0 or more", table.name);
  if (edges[0] != 0 || std::ranges::adjacent_find(edges, std::greater_equal{}) != edges.end())
    wrong_call("the starts of the sequences in {} must rise from 0, below its rows", table.name);
  std::vector<bool> has_column(network.nodes.size());
  for (const NodeId node : table.nodes) {
    if (node >= has_column.size()) wrong_call("{} has a column for a node that the model lacks", table.name);
    if (has_column[node]) fail({}, "there are two columns for {}", network.nodes[node].name);
    has_column[node] = true;
  }
  for (std::size_t row = 0; row < table.rows; ++row) {
    for (std::size_t c = 0; c < table.nodes.size(); ++c) {
      const Node& node = network.nodes[table.nodes[c]];
      const State cell = table.row(row)[c];
      if (!is_set(cell) || set_in(cell) >= table.sets.size()) {
        check_state(node, cell);
        continue;
      }
      for (const State state : table.sets[set_in(cell)]) {
        if (state < 0 || state >= node.states())
          fail({}, "{} has no state number {}, which a set lists", node.name, state);
      }
    }
  }
}

}  // namespace qbn
