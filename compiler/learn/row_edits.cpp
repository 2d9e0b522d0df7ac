#include "compiler/learn/row_edits.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "compiler/front/formats/qbn_writer.h"
#include "compiler/ir/probabilities.h"
#include "compiler/ir/rows.h"
#include "compiler/learn/row_text.h"
#include "compiler/support/text.h"

namespace qbn::learn {
namespace {

using Row = Parameters::Row;

/// A `fitted` block may have replaced what any declaration says.
bool is_as_declared(const Parameters& parameters) { return parameters.network.source_map.fitted_blocks.empty(); }

Edit name_edit(const Parameters& parameters, std::int32_t name) {
  const std::vector<NamedUnknown>& names = parameters.network.source_map.names;
  const auto text_of = [&](std::int32_t each) {
    return probability_text(parameters.value_of(each).value_or(0), parameters.is_unchanged(each));
  };
  const Location place = names[name].location;
  if (parameters.is_unchanged(name) && is_as_declared(parameters)) return {place, std::string(place.text())};
  if (names[name].whole < 0) return {place, text_of(name)};
  std::vector<std::string> parts;
  std::ranges::transform(names[names[name].whole].parts, std::back_inserter(parts), text_of);
  return {place, fmt::format("[{}]", fmt::join(parts, ", "))};
}

Edits edits_of(const Parameters& parameters, const Row& row) {
  const Node& node = parameters.node_of(row);
  const bool is_exact = parameters.is_unchanged(row);
  Edits named;
  Edits own;
  std::set<std::uint32_t> offsets;
  bool by_cell = true;
  for (const auto& [state, number, location] : parameters.form_of(row).open) {
    if (number.is_named() && (named.empty() || parameters.network.source_map.names[number.name].whole < 0))
      named.push_back(name_edit(parameters, number.name));
    if (number.is_named()) continue;
    own.emplace_back(location, probability_text(row_of(node, row.position)[state], is_exact));
    by_cell = by_cell && location.source != nullptr && offsets.insert(location.offset).second;
  }
  const Location whole = location_of_row(node, row.position);
  if (!by_cell) own = {{named.empty() ? whole : Location{}, row_text(node, row.position, is_exact, whole.text())}};
  // It still claims its places, or another row that shares them would overwrite them.
  if (keeps_text(parameters, row)) {
    for (auto& [place, text] : own) text = place.source != nullptr ? place.text() : "";
  }
  std::ranges::move(named, std::back_inserter(own));
  return own;
}

/// A row of the table for each combination that one pattern covers.
Edit split_pattern(const Parameters& parameters, std::span<const Row> rows, std::span<const std::size_t> group,
                   std::string_view newline) {
  const Row& first = rows[group[0]];
  const Network& slice = slice_of(parameters.network, parameters.form_of(first).slice);
  const Node& node = parameters.node_of(first);
  const std::vector<Location>& statements = std::get<Table>(node.distribution).statements;
  if (statements.empty() || std::ranges::any_of(parameters.form_of(first).open, &Unknown::is_named, &OpenCell::number))
    return {};
  const Location statement = statements[first.position];
  const std::string_view before = std::string_view(statement.source->text).substr(0, statement.offset);
  const std::string_view indent = before.substr(before.find_last_of("\r\n") + 1);
  std::vector<std::string> lines;
  for (const std::size_t each : group) {
    const std::size_t position = rows[each].position;
    std::vector<std::string> states;
    for (const State state : combination_at(slice, node.parents, position))
      states.push_back(spelt_state(slice.nodes[node.parents[states.size()]].domain->name(state)));
    lines.push_back(fmt::format(
        "{} -> {}", fmt::join(states, ", "),
        row_text(node, position, parameters.is_unchanged(rows[each]), location_of_row(node, position).text())));
  }
  const std::string between = trim(indent).empty() ? fmt::format("{}{}", newline, indent) : "; ";
  return {statement, fmt::format("{}", fmt::join(lines, between))};
}

}  // namespace

bool keeps_text(const Parameters& parameters, const Row& row) {
  return is_as_declared(parameters) && parameters.is_unchanged(row);
}

std::vector<Edits> edits_by_row(const Parameters& parameters, std::span<const Row> rows, std::string_view newline) {
  std::vector<Edits> edits;
  std::map<std::size_t, std::vector<std::size_t>> patterns;
  for (const Row& row : rows) {
    patterns[row.pattern].push_back(edits.size());
    edits.push_back(edits_of(parameters, row));
  }
  for (const auto& [pattern, group] : patterns) {
    if (std::ranges::all_of(group, [&](std::size_t row) { return edits[row] == edits[group[0]]; })) continue;
    // The first row carries the long text, and the others go wherever it does.
    edits[group[0]] = {split_pattern(parameters, rows, group, newline)};
    for (const std::size_t row : std::span(group).subspan(1)) edits[row] = {{edits[group[0]][0].first, {}}};
  }
  return edits;
}

Edits certain_rows(const Network& network) {
  Edits edits;
  for (std::size_t s = 0; s <= network.dynamics.size(); ++s) {
    for (const Node& node : slice_of(network, s).nodes) {
      for (std::size_t row = 0; row < row_count(node); ++row) {
        const Location place = location_of_row(node, row);
        const std::span<const double> cells = row_of(node, row);
        if ((!node.learnt.empty() && node.learnt[row] >= 0) || !place.text().starts_with('{') ||
            place.text().find(':') != std::string_view::npos || std::ranges::count(cells, 1.0) != 1)
          continue;
        edits.emplace_back(
            place, spelt_state(node.domain->name(static_cast<State>(std::ranges::find(cells, 1.0) - cells.begin()))));
      }
    }
  }
  return edits;
}

}  // namespace qbn::learn
