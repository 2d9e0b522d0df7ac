#include "compiler/elaborate/fitted.h"

#include <algorithm>
#include <optional>

#include "compiler/graph/probabilities.h"
#include "compiler/graph/rows.h"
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
    entries.push_back(
        {key.kind == Kind::Name ? key.text : number_text(key.number), key.location, record.operands[i + 1]});
  }
  return entries;
}

double number_in(const Expression& written) {
  if (written.kind != Kind::Number) fail(written.location, "a fitted block has only plain numbers");
  return written.number;
}

void set_row(Node& node, std::size_t row, const Expression& written) {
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
  normalise_row(numbers, written.location);
  const std::span<double> cells = row_of(node, row);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] == 0 && numbers[i] > 0)
      fail(written.location, "this gives {} a state that its declaration rules out; {}", node.name, advice);
  }
  std::ranges::copy(numbers, cells.begin());
}

void apply_to_node(const Expression& written, const Network& slice, Node& node) {
  if (row_count(node) == 0) fail(written.location, "{} has no numbers; {}", node.name, advice);
  const bool is_table = std::holds_alternative<Table>(node.distribution);
  std::vector<bool> given;
  if (is_table && node.parents.empty()) {
    spread_table(slice, node);
    given = {true};
    set_row(node, 0, written);
  } else {
    const std::vector<Entry> entries = entries_of(written);
    if (is_table && !entries.empty() && entries[0].key.find('=') != std::string::npos) spread_table(slice, node);
    const std::vector<std::string> labels = row_labels(slice, node);
    const NameIndex rows({labels.begin(), labels.end()});
    given.resize(labels.size());
    for (const Entry& entry : entries) {
      const std::optional<std::size_t> row = rows.find(entry.key);
      if (!row) fail(entry.location, "{} has no row '{}'; {}", node.name, entry.key, advice);
      given[*row] = true;
      set_row(node, *row, entry.value);
    }
  }
  const std::vector<double> coverage = row_coverage(slice, node);
  std::erase_if(node.open, [&](const OpenRow& open) { return given[open.row] || coverage[open.row] == 0; });
  bool quasi = !node.open.empty();
  for (std::size_t row = 0; row < coverage.size(); ++row)
    quasi = quasi || (coverage[row] > 0 && is_quasi_row(node, row));
  node.quasi = quasi;
}

}  // namespace

void apply_fitted_block(const Expression& block, Network& network, Report& report) {
  const NameIndex names = index_nodes(network);
  try_each(entries_of(block), [&](const Entry& entry) {
    constexpr std::string_view initially = "initially ";
    const bool at_first = !names.find(entry.key) && entry.key.starts_with(initially);
    const auto found = names.find(std::string_view(entry.key).substr(at_first ? initially.size() : 0));
    if (!found) return report.warn(entry.location, fmt::format("there is no node {} for these numbers", entry.key));
    const NodeId id(*found);
    const bool at_later = network.is_dynamic() && !at_first;
    if (!at_later || is_same_at_first(network, id)) apply_to_node(entry.value, network, network.nodes[id]);
    if (!at_later) return;
    Network& later = network.dynamics.front().later;
    apply_to_node(entry.value, later, later.nodes[id]);
  });
}

}  // namespace qbn::elaborate
