#include "compiler/ir/row_diagram.h"

#include <tsl/robin_set.h>

#include <algorithm>

#include "compiler/support/limits.h"

namespace qbn {
namespace {

/// The rows that still match, in order. It is a position in the diagram.
using Candidates = boost::container::small_vector<std::int32_t, 4>;

/// Numbers the distinct positions of one layer, in the order in which they come.
class Positions {
 public:
  std::int32_t number(Candidates& candidates) {
    list.push_back(std::move(candidates));
    const auto last = static_cast<std::int32_t>(list.size() - 1);
    // Most tables are so small that a search beats hashing.
    constexpr std::int32_t short_list = 8;
    std::int32_t found = 0;
    if (last <= short_list) {
      found = static_cast<std::int32_t>(std::ranges::find(list, list.back()) - list.begin());
    } else {
      for (auto i = static_cast<std::int32_t>(index_.size()); i < last; ++i) index_.insert(i);
      found = *index_.insert(last).first;
    }
    if (found != last) list.pop_back();
    return found;
  }

  std::vector<Candidates> list;

 private:
  /// Hashes and compares the entries of `list` by their numbers.
  struct ByContent {
    const std::vector<Candidates>* list;
    std::size_t operator()(std::int32_t i) const {
      const Candidates& rows = (*list)[i];
      return std::hash<std::string_view>{}({reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(rows[0])});
    }
    bool operator()(std::int32_t a, std::int32_t b) const { return (*list)[a] == (*list)[b]; }
  };
  struct Equal : ByContent {};
  struct Hash : ByContent {};

  tsl::robin_set<std::int32_t, Hash, Equal, std::allocator<std::int32_t>, true> index_{0, Hash{{&list}},
                                                                                       Equal{{&list}}};
};

/// The states that lead to `position` after the given layers.
std::vector<State> path_to(std::int32_t position, const std::vector<std::vector<std::int32_t>>& layers,
                           std::span<const State> sizes) {
  std::vector<State> path(sizes.size());
  for (std::size_t parent = layers.size(); parent-- > 0;) {
    const auto cell = static_cast<std::int32_t>(std::ranges::find(layers[parent], position) - layers[parent].begin());
    path[parent] = cell % sizes[parent];
    position = cell / sizes[parent];
  }
  return path;
}

}  // namespace

void RowPatterns::add_row(std::span<const Pattern> patterns) {
  parents_ = patterns.size();
  tails_.push_back(0);
  for (std::size_t parent = 0; parent < parents_; ++parent) {
    if (const Pattern& pattern = patterns[parent]) {
      for (const State state : *pattern) states_.push_back(state);
      tails_.back() = parent + 1;
    } else {
      states_.push_back(unobserved);
    }
    ends_.push_back(states_.size());
  }
}

std::optional<std::span<const State>> RowPatterns::at(std::size_t row, std::size_t parent) const {
  const std::size_t cell = row * parents_ + parent;
  const std::span states(states_.data() + (cell == 0 ? 0 : ends_[cell - 1]), states_.data() + ends_[cell]);
  return !states.empty() && states[0] == unobserved ? std::nullopt : std::optional(states);
}

RowDiagram build_row_diagram(const RowPatterns& rows, std::span<const State> sizes, Location location) {
  RowDiagram diagram{.reached = std::vector<bool>(rows.rows())};
  std::vector<Candidates> positions(1);
  for (std::size_t row = 0; row < rows.rows(); ++row) positions[0].push_back(static_cast<std::int32_t>(row));
  std::vector<Candidates> by_state;
  std::uint64_t work = 0;
  for (std::size_t parent = 0; parent < sizes.size(); ++parent) {
    Positions next_positions;
    auto& layer = diagram.layers.emplace_back();
    for (const Candidates& candidates : positions) {
      by_state.assign(sizes[parent], {});
      const auto offer = [&](State state, std::int32_t row) {
        Candidates& next = by_state[state];
        // Nothing gets past a row that matches whatever follows.
        if (next.empty() || rows.open_tail(next.back()) > parent + 1) next.push_back(row);
      };
      for (const std::int32_t row : candidates) {
        const auto pattern = rows.at(row, parent);
        const State count = pattern ? static_cast<State>(pattern->size()) : sizes[parent];
        for (State i = 0; i < count; ++i) offer(pattern ? (*pattern)[i] : i, row);
        work += count;
      }
      // A position costs about as much memory as this many cells.
      constexpr std::uint64_t cells_per_position = 16;
      work += cells_per_position * sizes[parent];
      if (work > limits::table_cells) exceed(location, limits::table_cells, "cells in a table");
      for (Candidates& next : by_state) layer.push_back(next_positions.number(next));
    }
    positions = std::move(next_positions.list);
  }
  for (std::size_t position = 0; position < positions.size(); ++position) {
    if (positions[position].empty()) {
      diagram.missing = path_to(static_cast<std::int32_t>(position), diagram.layers, sizes);
      return diagram;
    }
    diagram.reached[positions[position].front()] = true;
  }
  if (!sizes.empty()) {
    for (std::int32_t& position : diagram.layers.back()) position = positions[position].front();
  }
  return diagram;
}

}  // namespace qbn
