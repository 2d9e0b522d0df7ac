#include "compiler/front/elaborate/fitted.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "compiler/ir/probabilities.h"
#include "compiler/ir/rows.h"
#include "compiler/support/text.h"

namespace qbn::elaborate {
namespace {

using ast::Expression;
using Kind = Expression::Kind;

constexpr const char* advice = "if the model has changed, run 'qbnc fit --refit'";

struct Entry {
  std::string key;
  Location location;
  const Expression& value;
};

std::vector<Entry> entries_of(const Expression& record) {
  if (record.kind != Kind::Record && !(record.kind == Kind::Set && record.operands.empty()))
    fail(record.location, "expected a record of names and their numbers");
  std::vector<Entry> entries;
  for (std::size_t i = 0; i < record.operands.size(); i += 2) {
    const Expression& key = record.operands[i];
    if (key.kind != Kind::Name && key.kind != Kind::Number) fail(key.location, "a fitted block has only plain names");
    entries.push_back({key.kind == Kind::Name ? std::string(key.text) : number_text(key.number), key.location,
                       record.operands[i + 1]});
  }
  return entries;
}

double number_in(const Expression& written) {
  if (written.kind != Kind::Number) fail(written.location, "a fitted block has only plain numbers");
  return written.number;
}

std::vector<double> read_row(const Node& node, const Expression& written) {
  const auto* noisy = std::get_if<NoisyMax>(&node.distribution);
  const bool is_weight = noisy != nullptr && noisy->kind != NoisyMax::Kind::Max;
  std::vector<double> numbers(node.states());
  const auto place_of = [&](const std::string& name, Location location) -> double& {
    const std::optional<State> state = node.domain->find(name);
    if (!state) fail(location, "{}; {}", node.domain->no_such_state(name, node.name), advice);
    return numbers[*state];
  };
  if (is_weight) {
    numbers = {1 - number_in(written), number_in(written)};
  } else if (written.kind == Kind::Number) {
    place_of("true", written.location) = written.number;
    place_of("false", written.location) = 1 - written.number;
  } else {
    for (const Entry& entry : entries_of(written)) place_of(entry.key, entry.location) = number_in(entry.value);
  }
  return numbers;
}

using TakeRow = std::function<void(std::size_t row, std::span<const double> numbers, Location)>;

void check_and_take(const Node& node, std::size_t row, std::span<double> numbers, Location location,
                    const TakeRow& take) {
  normalise_row(numbers, location);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (row_of(node, row)[i] == 0 && numbers[i] > 0)
      fail(location, "this gives {} a state that its declaration rules out; {}", node.name, advice);
  }
  take(row, numbers, location);
}

void check_axes(const Expression& packed, const Network& slice, const Node& node) {
  std::vector<std::string> axes;
  for (const NodeId parent : node.parents) axes.push_back(axis_text(slice.nodes[parent]));
  axes.push_back(axis_text(node));
  if (!std::holds_alternative<Table>(node.distribution) || packed.operands.empty() ||
      !std::ranges::equal(packed.operands[0].operands, axes, {}, &Expression::text)) {
    fail(packed.operands.empty() ? packed.location : packed.operands[0].location,
         "these are not the parents and states of {}; {}", node.name, advice);
  }
}

void read_packed_table(const Expression& packed, const Network& slice, Node& node, const TakeRow& take) {
  check_axes(packed, slice, node);
  node.open.clear();  // Every row is given, and spreading these out would take more room than the numbers.
  spread_table(slice, node);
  std::vector<double> numbers;
  std::size_t cells = 0;
  const std::size_t wanted = row_count(node) * node.states();
  for (const Expression& line : std::span(packed.operands).subspan(1)) {
    const std::string_view text = line.text;
    for (std::size_t end = 0, start = 0; (start = text.find_first_not_of(' ', end)) != std::string_view::npos;) {
      end = std::min(text.find(' ', start), text.size());
      const std::optional<double> number = parse_number(text.substr(start, end - start));
      const Location place{line.location.source, line.location.offset + 1 + static_cast<std::uint32_t>(start),
                           static_cast<std::uint32_t>(end - start)};
      if (!number) fail(place, "a fitted block has only plain numbers");
      if (++cells > wanted) continue;
      numbers.push_back(*number);
      if (std::ssize(numbers) < node.states()) continue;
      check_and_take(node, cells / numbers.size() - 1, numbers, place, take);
      numbers.clear();
    }
  }
  if (cells != wanted) fail(packed.operands[0].location, "{} has {} cells, but here are {}", node.name, wanted, cells);
}

/// Spreads out the node's table if the block names its combinations.
void read_rows(const Expression& written, const Network& slice, Node& node, const TakeRow& take) {
  spell_out(node);
  if (row_count(node) == 0) fail(written.location, "{} has no numbers; {}", node.name, advice);
  if (written.kind == Kind::List) return read_packed_table(written, slice, node, take);
  const auto read = [&](std::size_t row, const Expression& value) {
    std::vector<double> numbers = read_row(node, value);
    check_and_take(node, row, numbers, value.location, take);
  };
  const bool is_table = std::holds_alternative<Table>(node.distribution);
  if (is_table && node.parents.empty()) {
    spread_table(slice, node);
    return read(0, written);
  }
  const std::vector<Entry> entries = entries_of(written);
  if (is_table && !entries.empty() && entries[0].key.find('=') != std::string::npos) spread_table(slice, node);
  const std::vector<std::string> labels = row_labels(slice, node);
  const NameIndex rows({labels.begin(), labels.end()});
  std::optional<Error> first_fault;  // The rows after it are still of use to a refit.
  for (const Entry& entry : entries) {
    try {
      const std::optional<std::size_t> row = rows.find(entry.key);
      if (!row) fail(entry.location, "{} has no row '{}'; {}", node.name, entry.key, advice);
      read(*row, entry.value);
    } catch (const Error& error) {
      if (!first_fault) first_fault = error;
    }
  }
  if (first_fault) throw Error(*first_fault);
}

void apply_to_node(const Expression& written, const Network& slice, Node& node, bool must_fit, Report& report) {
  Node fitted = node;
  std::vector<bool> given;
  try {
    read_rows(written, slice, fitted, [&](std::size_t row, std::span<const double> numbers, Location) {
      std::ranges::copy(numbers, row_of(fitted, row).begin());
      given.resize(row_count(fitted));
      given[row] = true;
    });
  } catch (const Error& error) {
    if (must_fit || error.status() != Status::Fault) throw;
    report.warn(written.location, fmt::format("some of these numbers no longer fit {}, and are left out", node.name));
    if (written.kind == Kind::List || given.empty()) return;
  }
  node = std::move(fitted);
  const std::vector<double> coverage = row_coverage(slice, node);
  given.resize(coverage.size());
  std::erase_if(node.open, [&](const OpenRow& open) { return given[open.row] || coverage[open.row] == 0; });
  bool quasi = !node.open.empty();
  for (std::size_t row = 0; row < coverage.size(); ++row)
    quasi = quasi || (coverage[row] > 0 && is_quasi_row(node, row));
  node.quasi = quasi;
}

/// The slices in which an entry gives a node its numbers. There are none if it names no node.
std::vector<std::pair<std::size_t, NodeId>> targets_of(const Entry& entry, const Network& network,
                                                       const NameIndex& names) {
  constexpr std::string_view initially = "initially ";
  const bool at_first = !names.find(entry.key) && entry.key.starts_with(initially);
  const auto found = names.find(std::string_view(entry.key).substr(at_first ? initially.size() : 0));
  if (!found) return {};
  const NodeId id(*found);
  if (!network.is_dynamic() || at_first) return {{0, id}};
  if (is_same_at_first(network, id)) return {{0, id}, {1, id}};
  return {{1, id}};
}

Node with_open_cells_as_nan(Node node) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  for (std::size_t row = 0; row < row_count(node); ++row) {
    if (is_quasi_row(node, row)) std::ranges::replace(row_of(node, row), 1.0, nan);
  }
  for (const OpenRow& open : std::exchange(node.open, {})) {
    for (const OpenCell& cell : open.cells) row_of(node, open.row)[cell.state] = nan;
  }
  return node;
}

}  // namespace

std::string axis_text(const Node& node) {
  return fmt::format("{}: {}", node.name, fmt::join(node.domain->names(), ", "));
}

void apply_fitted_block(const Expression& block, Network& network, bool must_fit, Report& report) {
  // The index points into the names, and nodes are replaced here.
  std::vector<std::string> spellings;
  for (const Node& node : network.nodes) spellings.push_back(node.name);
  const NameIndex names({spellings.begin(), spellings.end()});
  try_each(entries_of(block), [&](const Entry& entry) {
    const auto targets = targets_of(entry, network, names);
    if (targets.empty()) report.warn(entry.location, fmt::format("there is no node {} for these numbers", entry.key));
    for (const auto& [s, id] : targets) {
      Network& slice = *slices_of(network)[s];
      apply_to_node(entry.value, slice, slice.nodes[id], must_fit, report);
    }
  });
}

void visit_fitted_rows(const Expression& block, const Network& network, const RowVisitor& visit) {
  const NameIndex names = index_nodes(network);
  for (const Entry& entry : entries_of(block)) {
    for (const auto& [s, id] : targets_of(entry, network, names)) {
      const Network& slice = slice_of(network, s);
      Node node = with_open_cells_as_nan(slice.nodes[id]);
      const auto take = [&, s = s](std::size_t row, std::span<const double> numbers, Location location) {
        visit(s, node, row, numbers, location);
      };
      Report().attempt([&] { read_rows(entry.value, slice, node, take); });
    }
  }
}

}  // namespace qbn::elaborate
