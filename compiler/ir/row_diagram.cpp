#include "compiler/ir/row_diagram.h"

#include <boost/container_hash/hash.hpp>

#include <algorithm>
#include <unordered_map>

#include "compiler/support/limits.h"

namespace qbn {
namespace {

/// The rows that still match, in order. It is a position in the diagram.
using Candidates = std::vector<std::int32_t>;

/// For each row, the first parent from which on it matches everything.
std::vector<std::size_t> open_tails(const std::vector<std::vector<Pattern>>& rows) {
  std::vector<std::size_t> tails;
  for (const auto& row : rows) {
    std::size_t tail = row.size();
    while (tail > 0 && !row[tail - 1]) --tail;
    tails.push_back(tail);
  }
  return tails;
}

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

RowDiagram build_row_diagram(const std::vector<std::vector<Pattern>>& rows, std::span<const State> sizes,
                             Location location) {
  const std::vector<std::size_t> tails = open_tails(rows);
  RowDiagram diagram{.reached = std::vector<bool>(rows.size())};
  std::vector<Candidates> positions(1);
  for (std::size_t row = 0; row < rows.size(); ++row) positions[0].push_back(static_cast<std::int32_t>(row));
  std::uint64_t work = 0;
  for (std::size_t parent = 0; parent < sizes.size(); ++parent) {
    std::unordered_map<Candidates, std::int32_t, boost::hash<Candidates>> numbers;
    std::vector<Candidates> next_positions;
    auto& layer = diagram.layers.emplace_back();
    for (const Candidates& candidates : positions) {
      std::vector<Candidates> by_state(sizes[parent]);
      const auto offer = [&](State state, std::int32_t row) {
        Candidates& next = by_state[state];
        // Nothing gets past a row that matches whatever follows.
        if (next.empty() || tails[next.back()] > parent + 1) next.push_back(row);
      };
      for (const std::int32_t row : candidates) {
        const Pattern& pattern = rows[row][parent];
        const State count = pattern ? static_cast<State>(pattern->size()) : sizes[parent];
        for (State i = 0; i < count; ++i) offer(pattern ? (*pattern)[i] : i, row);
        work += count;
      }
      // A position costs about as much memory as this many cells.
      constexpr std::uint64_t cells_per_position = 16;
      work += cells_per_position * sizes[parent];
      if (work > limits::table_cells) exceed(location, limits::table_cells, "cells in a table");
      for (Candidates& next : by_state) {
        const auto [entry, is_new] = numbers.try_emplace(next, static_cast<std::int32_t>(numbers.size()));
        if (is_new) next_positions.push_back(std::move(next));
        layer.push_back(entry->second);
      }
    }
    positions = std::move(next_positions);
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
