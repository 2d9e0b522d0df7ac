#include "compiler/front/data/header.h"

#include <algorithm>

#include "compiler/support/text.h"

namespace qbn {
namespace {

/// A spreadsheet's cell may wrap a name over several lines.
std::string on_one_line(std::string_view cell) {
  std::string text;
  for (const char c : cell) {
    const bool is_space = c == ' ' || c == '\n';
    if (!is_space || !text.ends_with(' ')) text += is_space ? ' ' : c;
  }
  return text;
}

/// The list as one name, and then the names in it.
std::vector<std::string_view> readings_of(std::string_view list) {
  std::vector<std::string_view> names{list};
  for (const std::string_view name : split_outside_brackets(list, ',')) names.push_back(without_quotes(name));
  return names;
}

std::vector<std::size_t> find_columns(const CsvReader& csv, std::string_view list, const char* purpose) {
  std::vector<std::size_t> columns;
  const auto add = [&](std::string_view name) {
    const NameIndex wanted({name});
    const std::size_t before = columns.size();
    // Only if no column has that very name is it matched loosely.
    for (const bool exact : {true, false}) {
      for (std::size_t i = 0; i < csv.size(); ++i) {
        if (exact ? csv.field(i) == name : find_name(wanted, csv.field(i)).has_value()) columns.push_back(i);
      }
      if (columns.size() > before) return true;
    }
    return false;
  };
  const std::vector<std::string_view> names = readings_of(list);
  if (add(names[0])) return columns;
  for (const std::string_view name : std::span(names).subspan(1)) {
    if (!add(name)) fail(csv.location(), "there is no column '{}' to {}", name, purpose);
  }
  return columns;
}

}  // namespace

std::string column_name(std::string_view cell) { return std::string(trim(on_one_line(unguarded(trim(cell))))); }

std::optional<std::size_t> find_name(const NameIndex& names, std::string_view cell) {
  if (const auto exact = names.find(cell)) return exact;
  return names.find_loosely(column_name(cell));
}

bool names_an_index(std::string_view name) { return name.empty() || name.starts_with("Unnamed: 0"); }

void require_utf8(const CsvReader& csv, std::size_t field) {
  if (find_invalid_utf8(csv.field(field)))
    fail(csv.location(field), "this cell is not valid UTF-8; {} windows-1252", encoding_advice);
}

Header read_header(CsvReader& csv, const Network& network, const Request& request, const IsParam& is_param) {
  const NameIndex node_names = index_nodes(network);
  std::vector<std::string_view> wanted = readings_of(request.by);
  for (const std::string& list : request.keep) std::ranges::copy(readings_of(list), std::back_inserter(wanted));
  std::ranges::sort(wanted);
  wanted.erase(std::ranges::unique(wanted).begin(), wanted.end());
  const NameIndex wanted_names(std::move(wanted));
  const auto names_param = [&](std::string_view cell) { return is_param && is_param(trim(cell)); };
  csv.read_header([&](std::string_view cell) {
    return !trim(cell).empty() && (find_name(node_names, cell) || find_name(wanted_names, cell) || names_param(cell));
  });
  for (std::size_t i = 0; i < csv.size(); ++i) require_utf8(csv, i);

  Header header{std::vector<Header::Column>(csv.size())};
  const std::vector<std::size_t> keys =
      request.by.empty() ? std::vector<std::size_t>{} : find_columns(csv, request.by, "split by");
  for (const std::size_t i : keys) header.columns[i].kept = true;
  for (const std::string& list : request.keep) {
    for (const std::size_t i : find_columns(csv, list, "keep")) header.columns[i].kept = true;
  }
  const NameIndex idle_names(idle_columns(network));
  const std::optional<std::size_t> predicted = node_names.find(request.predict);
  std::vector<bool> has_column(network.nodes.size());
  for (std::size_t i = 0; i < csv.size(); ++i) {
    const std::string_view name = csv.field(i);
    Header::Column& column = header.columns[i];
    if (std::ranges::count(keys, i) > 0) header.keys.push_back(header.kept_names.size());
    if (!column.kept && !find_name(node_names, name) && names_param(name)) {
      if (header.param) fail(csv.location(i), "only one column can name a param");
      header.param = header.kept_names.size();
      column.kept = true;
    }
    const std::optional<std::size_t> node = find_name(node_names, name);
    const bool is_label = node && node == predicted;
    column.kept |= is_label;
    if (column.kept) header.kept_names.emplace_back(unguarded(name));
    if (node && !is_label) {
      if (has_column[*node]) fail(csv.location(i), "there are two columns for {}", network.nodes[*node].name);
      has_column[*node] = true;
      column.node = NodeId(*node);
    }
    column.is_idle = !column.node && !column.kept && find_name(idle_names, name);
    if (column.node || column.kept || column.is_idle) continue;
    // Each time that pandas reads such a column and writes it again, it gets a name and a new one before it.
    column.is_index = csv.size() > 1 && (i == 0 || header.columns[i - 1].is_index) && names_an_index(name);
    if (column.is_index || name.empty()) continue;
    const std::string near = suggestion(trim(name), node_names.names());
    fail(csv.location(i), "the column '{}' is no node{}", name,
         !near.empty() ? near : "; the first row must name the nodes, and --keep carries other columns to the output");
  }
  return header;
}

}  // namespace qbn
