#include "compiler/learn/structure/schema.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <set>

#include "compiler/front/data/case_table.h"
#include "compiler/front/data/header.h"
#include "compiler/learn/structure/binning.h"
#include "compiler/support/text.h"

namespace qbn::learn {
namespace {

/// Up to this many different numbers are categories.
constexpr std::size_t few_numbers = 10;

std::string_view text_of(std::string_view value) { return unguarded(trim(value)); }

std::vector<std::string_view> names_in(const RawTable& table) {
  std::vector<std::string_view> names;
  std::set<std::string_view> seen;
  for (const RawColumn& column : table.columns) {
    if (column.name == "_") fail({}, "{} has a column '_', which cannot be the name of a node", table.name);
    if (!seen.insert(names.emplace_back(column.name)).second && !column.name.empty())
      fail({}, "{} has two columns '{}'", table.name, column.name);
  }
  return names;
}

/// What a column holds.
struct Contents {
  explicit Contents(const RawColumn& raw) : numbers(raw.values.size(), std::nan("")), is_used(raw.values.size()) {
    std::vector<std::size_t> counts(raw.values.size() + 1);
    for (const std::int32_t cell : raw.cells) ++counts[cell + 1];
    for (std::size_t i = 0; i < raw.values.size(); ++i) {
      const std::string_view text = text_of(raw.values[i]);
      const std::optional<double> number = parse_number(text);
      if (counts[i + 1] == 0 || (!number && is_blank_cell(text))) continue;
      is_used[i] = true;
      filled += counts[i + 1];
      if (number) sorted.push_back(numbers[i] = *number);
      if (!number) words.push_back(text);
    }
    std::ranges::sort(sorted);
    sorted.erase(std::ranges::unique(sorted).begin(), sorted.end());
  }

  std::vector<double> numbers;  ///< By value.
  std::vector<bool> is_used;    ///< Likewise. A blank is not.
  std::size_t filled = 0;       ///< Cells.
  std::vector<double> sorted;   ///< The different numbers.
  std::vector<std::string_view> words;

  [[nodiscard]] std::size_t distinct() const { return sorted.size() + words.size(); }
  [[nodiscard]] bool are_whole() const {
    return std::ranges::all_of(sorted, [](double x) { return x == std::floor(x); });
  }
};

/// Whole numbers that never repeat may well be measurements, unless they count the rows or the name says so.
bool is_identifier(const RawColumn& raw, const Contents& contents) {
  const std::vector<double>& sorted = contents.sorted;
  if (sorted.size() <= few_numbers || !contents.are_whole()) return false;
  const std::string name = fold_case(raw.name);
  if (name == "id" || name.ends_with("_id") || name.ends_with(" id") || name.ends_with(".id") ||
      raw.name.ends_with("Id"))
    return true;
  return sorted.size() == contents.filled && sorted.back() - sorted.front() < 1.05 * static_cast<double>(sorted.size());
}

std::string why_unusable(const RawColumn& raw, const Contents& contents, bool is_target) {
  if (contents.filled == 0) return "blank throughout";
  if (contents.words.empty()) return !is_target && is_identifier(raw, contents) ? "an identifier" : "";
  const std::size_t distinct = contents.distinct();
  const auto has_break = [](std::string_view word) { return word.find_first_of("\r\n") != std::string_view::npos; };
  if (std::ranges::any_of(contents.words, has_break)) return "free text";
  // A model counts these as the same state.
  for (const auto& [word, number] : {std::pair("false", 0.0), std::pair("true", 1.0)}) {
    if (std::ranges::count(contents.words, word) > 0 && std::ranges::binary_search(contents.sorted, number))
      return fmt::format("a mix of {} and {}; write one of them", word, number);
  }
  if (contents.sorted.size() > 2 * few_numbers && contents.sorted.size() > 10 * contents.words.size())
    return fmt::format("numbers among which is the text '{}'; a blank cell would do there",
                       printable(contents.words[0]));
  const auto has_decimal_comma = [](std::string_view word) {
    return word.find_first_not_of("0123456789,-") == std::string_view::npos && word.find(',') != std::string_view::npos;
  };
  if (distinct > few_numbers && std::ranges::all_of(contents.words, has_decimal_comma))
    return fmt::format("numbers with commas, such as '{}'; write them with a point", contents.words[0]);
  const auto starts_as_number = [](std::string_view word) { return word.find_first_of("-0123456789") == 0; };
  if (!is_target && contents.words.size() > 5 * few_numbers && std::ranges::all_of(contents.words, starts_as_number))
    return fmt::format("many dates, codes or numbers with units, such as '{}'", printable(contents.words[0]));
  const bool seldom_repeats = distinct > few_numbers && 2 * distinct > contents.filled;
  if (distinct <= Sample::most_states && (is_target || !seldom_repeats)) return "";
  return fmt::format("an identifier or free text, with {} different values", distinct);
}

/// The numbers rise, and the words follow in order. Spellings of one number share a state.
DomainPtr categories_of(const RawColumn& raw, const Contents& contents, std::vector<State>& states) {
  const auto key = [&](std::size_t value) {
    const double number = contents.numbers[value];
    return std::isnan(number) ? std::pair(text_of(raw.values[value]), 0.0) : std::pair(std::string_view(), number);
  };
  std::map<std::pair<std::string_view, double>, std::vector<std::size_t>> groups;
  for (std::size_t value = 0; value < raw.values.size(); ++value) {
    if (contents.is_used[value]) groups[key(value)].push_back(value);
  }
  std::vector<std::string> names;
  states.assign(raw.values.size(), unobserved);
  for (const auto& [shared, values] : groups) {
    for (const std::size_t value : values) states[value] = static_cast<State>(names.size());
    names.emplace_back(text_of(raw.values[values[0]]));
  }
  return std::make_shared<const Domain>(std::move(names));
}

}  // namespace

int bins_for_structure(double cases) {
  return static_cast<int>(std::clamp(std::round(std::cbrt(cases) / 2), 2.0, 8.0));
}

Schema::Schema(const RawTable& table, const FitOptions& options, std::span<const std::string> ignore,
               const Network& start)
    : table_(table), names_(names_in(table)) {
  if (table.rows() == 0) fail({}, "{} has no rows", table.name);
  constexpr std::size_t most_columns = 5000;
  if (table.columns.size() > most_columns) exceed({}, most_columns, "columns to learn from");
  std::vector<std::string> reasons(table.columns.size());
  for (const std::string& list : ignore) {
    for (const std::string_view name :
         find_name(names_, list) ? std::vector<std::string_view>{list} : split_outside_brackets(list, ','))
      reasons[column(name, "--ignore")] = "ignored";
  }
  if (!options.weight.empty()) {
    const std::size_t c = column(options.weight, "--weight");
    reasons[c] = "the weight";
    const RawColumn& raw = table.columns[c];
    for (std::size_t row = 0; row < table.rows(); ++row)
      weights_.push_back(
          parse_weight(raw.cells[row] < 0 ? "" : raw.values[raw.cells[row]], table.name, table.lines[row]));
    if (std::ranges::max(weights_) == 0) fail({}, "the weights in {} are all 0", table.name);
  }
  std::vector<const Node*> nodes(table.columns.size());
  for (const Node& node : start.nodes) nodes[column(node.name, "--from")] = &node;
  const std::size_t wanted = options.target.empty() ? nodes.size() : column(options.target, "--target");
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    const RawColumn& raw = table.columns[c];
    if (names_an_index(raw.name)) reasons[c] = "a column with no name";
    if (reasons[c].empty() && nodes[c] != nullptr) add_variable_like(raw, *nodes[c]);
    if (reasons[c].empty() && nodes[c] == nullptr) reasons[c] = add_variable(raw, c == wanted);
    if (!reasons[c].empty()) aside.push_back({raw.name, reasons[c]});
    if (c != wanted) continue;
    if (!reasons[c].empty()) fail({}, "{} cannot be the target: it is {}", raw.name, reasons[c]);
    target = NodeId(variables_.size() - 1);
    if (variables_.back().domain) continue;
    std::vector<std::size_t> all(table.rows());
    std::iota(all.begin(), all.end(), 0);
    bin(variables_.back(), all, bins_for_structure(static_cast<double>(all.size())));
  }
  if (variables_.empty())
    fail({}, "{} has no column to learn from: '{}' is {}", table.name, aside[0].column, aside[0].reason);
}

std::size_t Schema::column(std::string_view name, std::string_view option) const {
  for (const std::string_view spelling : {name, without_quotes(trim(name))}) {
    if (const auto found = find_name(names_, spelling)) return *found;
  }
  fail({}, "{} has no column '{}' for {}{}", table_.name, name, option, suggestion(name, names_.names()));
}

NodeId Schema::node(std::string_view name, std::string_view option) const {
  const RawColumn& raw = table_.columns[column(name, option)];
  const auto found = std::ranges::find(variables_, &raw, &Variable::raw);
  if (found == variables_.end()) fail({}, "{} names the column {}, which is set aside", option, raw.name);
  return NodeId(found - variables_.begin());
}

std::string Schema::add_variable(const RawColumn& raw, bool is_target) {
  Contents contents(raw);
  if (std::string reason = why_unusable(raw, contents, is_target); !reason.empty()) return reason;
  Variable& variable = variables_.emplace_back(Variable{&raw});
  // A label of whole numbers is a class, even if there are many.
  const bool is_class = is_target && contents.distinct() <= 5 * few_numbers && contents.are_whole();
  if (!contents.words.empty() || contents.distinct() <= few_numbers || is_class)
    variable.domain = categories_of(raw, contents, variable.states);
  if (contents.words.empty()) variable.numbers = std::move(contents.numbers);
  return "";
}

void Schema::add_variable_like(const RawColumn& raw, const Node& node) {
  if (node.states() > Sample::most_states)
    exceed(node.location, Sample::most_states, "states in a column to learn from");
  Variable& variable = variables_.emplace_back(Variable{&raw, node.domain});
  for (const std::string& value : raw.values) {
    const std::optional<State> state = state_in_cell(*node.domain, value);
    const auto first = state ? raw.cells.end() : std::ranges::find(raw.cells, std::ssize(variable.states));
    if (first != raw.cells.end())
      fail(whole({table_.name, {}, table_.lines[first - raw.cells.begin()]}), "{}",
           node.domain->no_such_state(value, node.name));
    variable.states.push_back(state.value_or(unobserved));
  }
}

void Schema::bin(Variable& variable, std::span<const std::size_t> rows, int bins) const {
  std::vector<Mass> masses;
  masses.reserve(variable.numbers.size());
  for (const double number : variable.numbers) masses.push_back({number, 0});
  for (const std::size_t row : rows) {
    if (const std::int32_t cell = variable.raw->cells[row]; cell >= 0)
      masses[cell].weight += weights_.empty() ? 1 : weights_[row];
  }
  std::erase_if(masses, [](const Mass& each) { return std::isnan(each.number) || each.weight == 0; });
  Intervals intervals = intervals_between(round_quantiles(std::move(masses), bins));
  std::vector<std::string> names = names_of(intervals);
  variable.domain = std::make_shared<const Domain>(std::move(names), std::move(intervals));
  for (const double number : variable.numbers)
    variable.states.push_back(std::isnan(number) ? unobserved
                                                 : variable.domain->interval_of(number).value_or(unobserved));
}

Sample Schema::sample(std::span<const std::size_t> training, int bins) const {
  Sample sample{.weights = weights_};
  for (Variable variable : variables_) {
    if (!variable.domain) bin(variable, training, bins);
    const std::vector<std::int32_t>& cells = variable.raw->cells;
    Sample::Column& column = sample.columns.emplace_back(Sample::Column{variable.raw->name, variable.domain});
    std::vector<std::uint8_t> codes(1, column.blank());
    for (const State state : variable.states) codes.push_back(state == unobserved ? column.blank() : state);
    column.cells.resize(cells.size());
    std::ranges::transform(cells, column.cells.begin(), [&](std::int32_t cell) { return codes[cell + 1]; });
    if (variable.numbers.empty() || !target) continue;
    std::vector<double> totals(column.blank());
    column.centres.resize(column.blank());
    for (const std::size_t row : training) {
      const State state = column.cells[row];
      if (state == column.blank() || sample.weight(row) == 0) continue;
      totals[state] += sample.weight(row);
      column.centres[state] +=
          (variable.numbers[cells[row]] - column.centres[state]) * sample.weight(row) / totals[state];
    }
    // A category that only other rows have is still its own number.
    for (std::size_t value = 0; value < variable.states.size(); ++value) {
      const State state = variable.states[value];
      if (state != unobserved && totals[state] == 0) column.centres[state] = variable.numbers[value];
    }
  }
  return sample;
}

}  // namespace qbn::learn
