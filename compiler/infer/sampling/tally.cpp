#include "compiler/infer/sampling/tally.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "runtime/math.h"

namespace qbn::sampling {
namespace {

// States are counted a few at a time, so that their sums stay in registers.
constexpr State group_size = 4;
// Past this many states, comparing with each is slower than adding each sample to its own cell.
constexpr State most_compared = 32;

struct TallyWriter {
  Builder& b;
  const Buffers& buffers;
  Tables& tables;
  const TallyLayout& layout;
  int lanes;

  [[nodiscard]] std::size_t moments() const { return layout.weighted ? 2 : 1; }

  /// Runs `body(column, first state, place in sums)` for each group of `count` states; 0 stands
  /// for nodes with too many to compare.
  void for_each_group(State count, const std::function<void(Value, Value, Value)>& body) const {
    std::vector<std::int32_t> groups;
    for (const auto& [column, states, first_cell] : layout.counted) {
      const bool compared = states <= most_compared;
      for (State first = 0; first < states; first += compared ? group_size : states) {
        if ((compared ? std::min(group_size, states - first) : 0) != count) continue;
        groups.insert(groups.end(),
                      {static_cast<std::int32_t>(column), first, static_cast<std::int32_t>(first_cell + first)});
      }
    }
    if (groups.empty()) return;
    const std::size_t start =
        tables.offset(reinterpret_cast<const char*>(&layout) + count, Tables::Use::Tallies, [&] { return groups; });
    b.loop(start, start + groups.size(), 3, [&](Value group) {
      body(convert(b.load(buffers.words, group, 0), Element::I64) * column_stride, b.load(buffers.words, group, 1),
           convert(b.load(buffers.words, group, 2), Element::I64) * cell_size);
    });
  }

  // Sixteen running sums take the batch in order at any vector width, so the rounding is the same.
  void compare(State count, Value column, Value first, Value place) const {
    const runtime::Type sum_type{layout.weighted ? Element::F64 : Element::I32, 16};
    std::vector<Value> sums;
    for (std::size_t i = 0; i < count * moments(); ++i) sums.push_back(b.variable(b.constant(0, sum_type)));
    std::vector<Value> wanted;
    for (State s = 0; s < count; ++s) wanted.push_back(broadcast(first + s, lanes));
    b.loop(0, batch_size, lanes, [&](Value at) {
      const Value states = b.load(buffers.states, column + at, 0, lanes);
      std::vector<Value> weights;
      if (layout.weighted) {
        weights = {b.load(buffers.weights, at, Weights, lanes), b.load(buffers.weights, at, SquaredWeights, lanes)};
      } else {
        weights = {b.load(buffers.states, at, kept_column(), lanes)};
      }
      for (State s = 0; s < count; ++s) {
        const Value here = equal(states, wanted[s]);
        for (std::size_t m = 0; m < moments(); ++m) {
          const Value sum = sums[s * moments() + m];
          b.assign(sum,
                   lanes == 16 ? select(here, sum + weights[m], sum) : sum + fold_add(select(here, weights[m], 0), 16));
        }
      }
    });
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const std::size_t offset = i / moments() * cell_size + i % moments() * sum_lanes;
      b.store(buffers.sums, place, offset,
              b.load(buffers.sums, place, offset, sum_lanes) + convert(fold_add(sums[i], sum_lanes), Element::F64));
    }
  }

  void spread(Value column, Value place) const {
    b.loop(0, batch_size, 1, [&](Value at) {
      const Value cell =
          place + (convert(b.load(buffers.states, column + at, 0), Element::I64) * cell_size) + (at & (sum_lanes - 1));
      for (std::size_t m = 0; m < moments(); ++m) {
        const Value weight = layout.weighted ? b.load(buffers.weights, at, m == 0 ? Weights : SquaredWeights)
                                             : convert(b.load(buffers.states, at, kept_column()), Element::F64);
        b.store(buffers.sums, cell, m * sum_lanes, b.load(buffers.sums, cell, m * sum_lanes) + weight);
      }
    });
  }

  [[nodiscard]] std::size_t kept_column() const { return column_of(layout.counted[0].column + 1); }

  void summarise() const {
    const Value largest = b.variable(b.constant(minus_infinity, {Element::F64, lanes}));
    const Value count = b.variable(b.constant(0, {Element::I32, lanes}));
    b.loop(0, batch_size, lanes, [&](Value at) {
      const Value log_weight = b.load(buffers.weights, at, LogWeights, lanes);
      const Value kept = convert(minus_infinity < log_weight, Element::I32);
      b.store(buffers.states, at, kept_column(), kept);
      b.assign(largest, max(largest, log_weight));
      b.assign(count, count + kept);
    });
    b.store(buffers.weights, 0, LargestLogWeight, fold_max(largest));
    b.store(buffers.weights, 0, KeptCount, convert(fold_add(fold_add(count, sum_lanes)), Element::F64));
  }

  void tally() const {
    if (layout.weighted) {
      const Value shift = broadcast(b.load(buffers.weights, 0, Shift), lanes);
      b.loop(0, batch_size, lanes, [&](Value at) {
        const Value weight = runtime::exp(b.load(buffers.weights, at, LogWeights, lanes) - shift);
        b.store(buffers.weights, at, Weights, weight);
        b.store(buffers.weights, at, SquaredWeights, weight * weight);
      });
    }
    for_each_group(0, [&](Value column, Value, Value place) { spread(column, place); });
    for (State count = 1; count <= group_size; ++count) {
      for_each_group(count, [&](Value column, Value first, Value place) { compare(count, column, first, place); });
    }
  }
};

}  // namespace

TallyLayout::TallyLayout(const Model& model, std::span<const NodeId> targets, bool weighted) : weighted(weighted) {
  const auto add = [&](std::size_t column, State states) {
    counted.push_back({column, states, cells});
    cells += states;
  };
  add(model.network.nodes.size(), 1);
  for (const NodeId target : targets) {
    if (!model.is_fixed(target)) add(target, model.network.nodes[target].states());
  }
}

void write_tally(Builder& b, const Buffers& buffers, Tables& tables, const TallyLayout& layout, int lanes) {
  const TallyWriter writer{b, buffers, tables, layout, lanes};
  b.define("summarise", [&] { writer.summarise(); });
  b.define("tally", [&] { writer.tally(); });
}

void Tally::add(const Tally& other) {
  attempts += other.attempts;
  kept += other.kept;
  sums.resize(other.sums.size());
  squares.resize(other.sums.size());
  if (other.kept == 0) return;
  const double common = std::max(shift, other.shift);
  const double ours = std::exp(shift - common);
  const double theirs = std::exp(other.shift - common);
  shift = common;
  for (std::size_t cell = 0; cell < sums.size(); ++cell) {
    sums[cell] = sums[cell] * ours + other.sums[cell] * theirs;
    squares[cell] = squares[cell] * ours * ours + other.squares[cell] * theirs * theirs;
  }
}

}  // namespace qbn::sampling
