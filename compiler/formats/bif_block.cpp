#include "compiler/formats/bif_block.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

#include "compiler/graph/probabilities.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

/// Leaves each cause with its own effect: cumulative probabilities multiply under a maximum.
void separate_leak(NoisyMax& noisy) {
  const auto leak =
      std::ranges::find(noisy.causes, Operation::Constant, [](const Cause& c) { return c.active->operation; });
  if (leak == noisy.causes.end() || leak->levels[0] == 1) return;
  for (Cause& cause : noisy.causes) {
    if (&cause == &*leak) continue;
    double both = 0;
    double leak_alone = 0;
    double own_below = 0;
    for (std::size_t level = 0; level < cause.levels.size(); ++level) {
      both += cause.levels[level];
      leak_alone += leak->levels[level];
      const double own = both == 0 ? 0 : both / leak_alone;
      if (own > 1 + 1e-4 || own < own_below - 1e-4) fail(cause.location, "no noisy-MAX with this leak has this row");
      cause.levels[level] = std::max(own - own_below, 0.0);
      own_below = std::max(own, own_below);
    }
    normalise_row(cause.levels, cause.location);
  }
}

/// The states that label entry `i`.
void read_labels(const Network& network, const Node& node, const BifBlock& block, std::size_t i,
                 std::vector<State>& states) {
  const std::size_t first = block.entries[i].first_label;
  if (block.entries[i + 1].first_label - first != node.parents.size()) {
    fail(block.entries[i].location, "this row has {} labels, but {} has {} parents",
         block.entries[i + 1].first_label - first, node.name, node.parents.size());
  }
  states.clear();
  for (const NodeId id : node.parents) {
    const Node& parent = network.nodes[id];
    const Location label = block.labels[first + states.size()];
    const auto state = parent.domain->find(label.text());
    if (!state) fail(label, "{}", parent.domain->no_such_state(label.text(), parent.name));
    states.push_back(*state);
  }
}

std::span<double> numbers(BifBlock& block, std::size_t i, std::size_t count) {
  const std::size_t first = block.entries[i].first_number;
  const std::size_t found = block.entries[i + 1].first_number - first;
  if (found != count) fail(block.entries[i].location, "expected {} probabilities, found {}", count, found);
  return std::span(block.numbers).subspan(first, count);
}

}  // namespace

Table table_in(BifBlock block, const Network& network, const Node& node, Report& report) {
  const std::size_t states = node.states();
  const auto rows = static_cast<std::size_t>(combinations(network, node.parents));
  Table table{std::vector<double>(rows * states), std::vector<Location>(rows)};
  const auto set_row = [&](std::size_t row, Location location, const double* from, std::size_t stride) {
    if (table.rows[row].source != nullptr) fail(location, "this row of {} is given twice", node.name);
    table.rows[row] = location;
    for (std::size_t state = 0; state < states; ++state)
      table.probabilities[row * states + state] = from[state * stride];
    report.attempt([&] { normalise_row(std::span(table.probabilities).subspan(row * states, states), location); });
  };
  std::optional<std::size_t> fallback;
  std::vector<State> labels;
  for (std::size_t i = 0; i + 1 < block.entries.size(); ++i) {
    const Location location = block.entries[i].location;
    if (block.entries[i].kind == BifBlock::Entry::Kind::Default) {
      if (std::exchange(fallback, i)) fail(location, "{} has two default rows", node.name);
    } else if (block.entries[i].kind == BifBlock::Entry::Kind::Table) {
      // Here the child is the slowest index.
      const std::span<double> all = numbers(block, i, rows * states);
      for (std::size_t row = 0; row < rows; ++row) set_row(row, location, &all[row], rows);
    } else {
      read_labels(network, node, block, i, labels);
      std::size_t row = 0;
      for (std::size_t p = 0; p < labels.size(); ++p) row = row * network.nodes[node.parents[p]].states() + labels[p];
      set_row(row, location, numbers(block, i, states).data(), 1);
    }
  }
  for (std::size_t row = 0; row < rows; ++row) {
    if (table.rows[row].source != nullptr) continue;
    if (!fallback && node.parents.empty()) fail(block.names[0], "{} has no probabilities", node.name);
    if (!fallback)
      fail(block.names[0], "{} has no row for {}", node.name,
           describe(network, node.parents, combination_at(network, node.parents, row)));
    set_row(row, block.entries[*fallback].location, numbers(block, *fallback, states).data(), 1);
  }
  return table;
}

// One row has every parent in its first state: the leak. Each other row has a single cause, and
// like any labelled row it gives the child's probabilities there, so the leak is part of it.
NoisyMax noisy_max_in(BifBlock block, const Network& network, const Node& node, Location property) {
  std::string_view function = trim(property.text());
  if (function.starts_with('=')) function = trim(function.substr(1));
  if (fold_case(function) != "max")
    fail(property, "{} is a '{}' node, which qbnc cannot represent", node.name, function);
  NoisyMax noisy{NoisyMax::Kind::Max, {}, std::vector<State>(node.states())};
  std::iota(noisy.state_of_level.begin(), noisy.state_of_level.end(), 0);
  std::set<std::vector<State>> seen;
  std::vector<State> labels;
  for (std::size_t i = 0; i + 1 < block.entries.size(); ++i) {
    const Location location = block.entries[i].location;
    labels.assign(node.parents.size(), 0);
    if (block.entries[i].kind != BifBlock::Entry::Kind::Default) read_labels(network, node, block, i, labels);
    const auto is_on = [](State state) { return state != 0; };
    if (std::ranges::count_if(labels, is_on) > 1 || !seen.insert(labels).second) {
      fail(location, "a noisy-MAX has one row for its leak and one for each single cause");
    }
    const std::span<double> levels = numbers(block, i, node.states());
    normalise_row(levels, location);
    const std::size_t p = std::ranges::find_if(labels, is_on) - labels.begin();
    noisy.causes.push_back({p == labels.size()
                                ? make_constant(1)
                                : make_state_test(node.parents[p], network.nodes[node.parents[p]].states(), labels[p]),
                            {levels.begin(), levels.end()},
                            location});
  }
  for (std::size_t p = 0; p < node.parents.size(); ++p) {
    labels.assign(node.parents.size(), 0);
    while (++labels[p] < network.nodes[node.parents[p]].states()) {
      if (!seen.contains(labels))
        fail(block.names[0], "{} has no row for {}", node.name, describe(network, node.parents, labels));
    }
  }
  separate_leak(noisy);
  return noisy;
}

}  // namespace qbn
