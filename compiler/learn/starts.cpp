#include "compiler/learn/starts.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "compiler/ir/probabilities.h"
#include "runtime/random.h"

namespace qbn::learn {
namespace {

/// Whether there are too few labels to anchor the states, so that the likelihood may have several peaks.
bool is_barely_labelled(const Labels& labels, NodeId node) {
  constexpr double few = 10;
  const std::span<const double> states = labels.by_state(node);
  return std::ranges::count(states, 0.0) > 1 ||
         (labels.shown(node) < labels.rows() / 2 && std::ranges::min(states) < few);
}

/// Flags the nodes whose state some row leaves open: they have blanks, and are no function of nodes that have none.
std::vector<bool> uncertain_nodes(const Network& network, const Labels& labels) {
  const Network& slice = slice_of(network, 1);
  std::vector<bool> uncertain(network.nodes.size());
  for (const NodeId id : slice.order) {
    const Node& node = slice.nodes[id];
    const auto is_uncertain = [&](NodeId parent) {
      return parent < uncertain.size() ? uncertain[parent]
                                       : labels.shown(NodeId(parent - uncertain.size())) < labels.rows();
    };
    uncertain[id] = labels.shown(id) < labels.rows() && node.states() > 1 &&
                    (!follows_parents(node) || std::ranges::any_of(node.parents, is_uncertain));
  }
  return uncertain;
}

std::vector<NodeId> hidden_nodes(const Network& network, const Labels& labels, const std::vector<bool>& uncertain) {
  const Network& slice = slice_of(network, 1);
  std::vector<NodeId> seen = labels.shown_nodes();
  if (network.is_dynamic()) std::ranges::copy(network.dynamics.front().interface(), std::back_inserter(seen));
  const std::vector<bool> relevant = relevant_nodes(slice, seen);
  std::vector<NodeId> hidden;
  for (const NodeId child : slice.order) {
    const std::vector<NodeId>& parents = slice.nodes[child].parents;
    for (std::size_t i = 0; i < parents.size() && relevant[child]; ++i) {
      const NodeId parent(parents[i] % network.nodes.size());
      if (uncertain[parent] && !follows_parents(slice.nodes[parent]) &&
          (is_barely_labelled(labels, parent) || labels.are_apart(network, child, i)))
        hidden.push_back(parent);
    }
  }
  return hidden;
}

}  // namespace

Starts::Starts(const Objective& objective, const Labels& labels)
    : objective_(objective), parameters_(objective.parameters), is_tied_(parameters_.blocks().size()) {
  const std::vector<bool> uncertain = uncertain_nodes(parameters_.network, labels);
  const std::vector<NodeId> hidden = hidden_nodes(parameters_.network, labels, uncertain);
  has_hidden_node_ = !hidden.empty();
  has_labels_ = std::ranges::any_of(hidden, [&](NodeId node) { return labels.shown(node) > 0; });
  for (std::size_t i = 0; i < parameters_.size() && !has_open_numbers_; ++i)
    has_open_numbers_ = !parameters_.is_written(i);
  find_ties(uncertain);
}

void Starts::find_ties(const std::vector<bool>& uncertain) {
  const auto centre_of = [&](std::size_t block) { return parameters_.blocks()[block].of(parameters_.centre()); };
  const std::vector<Parameters::Row>& rows = parameters_.rows();
  for (auto row = rows.begin(); row != rows.end();) {
    const Node& node = parameters_.node_of(*row);
    const bool matters =
        std::ranges::any_of(node.parents, [&](NodeId parent) { return uncertain[parent % uncertain.size()]; });
    std::vector<std::size_t> blocks;
    for (; row != rows.end() && &parameters_.node_of(*row) == &node; ++row) {
      if (matters) std::ranges::copy(parameters_.blocks_of(*row), std::back_inserter(blocks));
    }
    std::ranges::sort(blocks);
    blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
    std::ranges::sort(blocks, std::ranges::lexicographical_compare, centre_of);
    std::size_t ties = 0;
    for (std::size_t i = 1; i < blocks.size(); ++i) {
      if (!std::ranges::equal(centre_of(blocks[i - 1]), centre_of(blocks[i]))) continue;
      is_tied_[blocks[i - 1]] = is_tied_[blocks[i]] = true;
      ++ties;
    }
    has_placeholders_ = has_placeholders_ || (ties > 0 && ties + 1 == blocks.size());
  }
}

int Starts::count(std::optional<int> wanted) const {
  constexpr int with_hidden_node = 5;
  return has_open_numbers_ || has_placeholders_ ? wanted.value_or(has_hidden_node_ ? with_hidden_node : 1) : 1;
}

Numbers Starts::at(int start, std::uint64_t seed) const {
  const bool is_random = has_hidden_node_ || start > 1;
  Numbers numbers = drawn(is_random, runtime::derive_key(is_random ? seed : 0, start));
  if (start == 1 && has_labels_ && (has_open_numbers_ || has_placeholders_))
    numbers = led_by_labels(std::move(numbers));
  return is_random && has_open_numbers_ && has_own_evidence(parameters_.network) ? balanced(numbers) : numbers;
}

Numbers Starts::drawn(bool is_random, std::uint64_t key) const {
  Numbers numbers = parameters_.start();
  for (std::size_t b = 0; b < is_tied_.size(); ++b) {
    const auto [first, size] = parameters_.blocks()[b];
    const auto is_drawn = [&](std::int32_t i) { return is_random && !parameters_.is_written(i); };
    double room = 0;
    double total = 0;
    for (std::int32_t i = first; i < first + size; ++i) {
      if (is_drawn(i)) {
        room += numbers[i];
        // Nearly flat over all distributions, but away from the edges, which EM is slow to leave.
        total += numbers[i] = 0.1 - std::log1p(-runtime::uniform_at(key, i));
      } else if (is_tied_[b]) {
        // Enough that the first rounds gain more than the tolerance, and too little to change what a state means.
        numbers[i] *= 0.9 + 0.2 * runtime::uniform_at(key, i);
      }
    }
    for (std::int32_t i = first; i < first + size; ++i) numbers[i] *= is_drawn(i) ? room / total : 1;
  }
  return parameters_.normalised(std::move(numbers));
}

// At a random start a few labels weigh too little to choose which state learns which class. At the centre they
// are all that tells the states apart, so rounds from there follow them. A little of `numbers` then parts the rest.
Numbers Starts::led_by_labels(Numbers numbers) const {
  constexpr int rounds = 20;  // Their effect about doubles in each, so one label can lead a million rows.
  constexpr double share = 0.9;
  const Numbers start = parameters_.start();
  Numbers led = start;
  for (int round = 0; round < rounds; ++round) led = objective_.at(std::move(led)).next;
  for (std::size_t i = 0; i < numbers.size(); ++i)
    numbers[i] += numbers[i] == start[i] ? 0 : share * (led[i] - numbers[i]);
  return parameters_.normalised(std::move(numbers));
}

// Strong evidence in the model can make a state all but impossible at any random start. So the open numbers
// are scaled until it is given that evidence that they are as `wanted`.
Numbers Starts::balanced(const Numbers& wanted) const {
  constexpr int rounds = 6;
  constexpr double most = 1e6;  // For one round's factor, so that no number underflows.
  Numbers numbers = wanted;
  for (int round = 0; round < rounds; ++round) {
    const Numbers expected = parameters_.tally(objective_.counts_at(numbers).given, 0);
    if (std::ranges::max(expected) == 0) break;
    for (const auto& [first, size] : parameters_.blocks()) {
      const auto is_free = [&](std::int32_t i) { return expected[i] > 0 && !parameters_.is_written(i); };
      double all_wanted = 0;
      double all_expected = 0;
      for (const std::int32_t i : std::views::iota(first, first + size) | std::views::filter(is_free)) {
        all_wanted += wanted[i];
        all_expected += expected[i];
      }
      for (const std::int32_t i : std::views::iota(first, first + size) | std::views::filter(is_free))
        numbers[i] *= std::clamp((wanted[i] / all_wanted) / (expected[i] / all_expected), 1 / most, most);
    }
    numbers = parameters_.normalised(std::move(numbers));
  }
  return numbers;
}

}  // namespace qbn::learn
