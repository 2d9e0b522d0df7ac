#include "compiler/infer/temporal/branching.h"

#include <algorithm>

#include "compiler/infer/temporal/noise.h"
#include "runtime/interrupt.h"

namespace qbn::temporal {

Branching::Branching(const Network& slice, std::span<const NodeId> wanted, std::span<const NodeId> given)
    : slice_(slice) {
  std::vector<bool> is_needed(slice.nodes.size());
  for (const std::span nodes : {wanted, given}) {
    for (const NodeId id : nodes) is_needed[id] = true;
  }
  without_noise_ = sum_out_noise(slice, is_needed);
  for (auto id = slice.order.rbegin(); id != slice.order.rend(); ++id) {
    if (!is_needed[*id] || std::ranges::count(given, *id) > 0) continue;
    const auto simpler = without_noise_.find(*id);
    const Node& node = simpler != without_noise_.end() ? simpler->second : slice.nodes[*id];
    for (const NodeId parent : node.parents) is_needed[parent] = true;
    Level& level = levels_.emplace_back(Level{*id, &node});
    level.by_row.resize(1);
    match(
        node.distribution, [&](const Table& table) { level.by_row.resize(table.rows.size()); },
        [](const SparseTable&) {}, [](const NoisyMax&) {},
        [&](const Function& function) {
          level.state_of = &finders_.try_emplace(function.state_values.get(), *function.state_values).first->second;
          constexpr double most_known = 1e5;
          if (const double rows = combinations(slice, node.parents); rows <= most_known)
            level.known.assign(static_cast<std::size_t>(rows), unobserved);
        });
  }
  std::ranges::reverse(levels_);
}

void Branching::enter(Level& level, std::span<State> assignment) const {
  const Node& node = *level.node;
  using Options = std::span<const Option>;
  const auto list = [&](std::vector<Option>& options) -> Options {
    options.clear();
    const std::vector<double> row = dense_row(slice_, node, assignment);
    for (State state = 0; state < node.states(); ++state) {
      if (row[state] > 0) options.emplace_back(state, row[state]);
    }
    return options;
  };
  level.left = match(
      node.distribution,
      [&](const Table& table) {
        std::vector<Option>& known = level.by_row[find_row(slice_, node.parents, table.layers, assignment)];
        return known.empty() ? list(known) : Options(known);
      },
      [&](const SparseTable& table) { return table.row(find_row(slice_, node.parents, table.layers, assignment)); },
      [&](const NoisyMax&) { return list(level.by_row[0]); },
      [&](const Function& function) {
        State unkept = unobserved;
        State& state = level.known.empty() ? unkept : level.known[find_row(slice_, node.parents, {}, assignment)];
        if (state == unobserved) state = (*level.state_of)(evaluate(*function.value, assignment));
        level.by_row[0].assign(1, {state, 1});
        return Options(level.by_row[0]);
      });
}

void Branching::for_each(std::span<State> assignment, const std::function<void(double)>& visit) {
  std::size_t depth = 0;
  for (double probability = 1;;) {
    constexpr std::uint64_t between_polls = 1U << 12U;
    if (++steps_ % between_polls == 0) runtime::poll();
    if (depth < levels_.size()) {
      levels_[depth].before = probability;
      enter(levels_[depth++], assignment);
    } else {
      visit(probability);
    }
    while (depth > 0 && levels_[depth - 1].left.empty()) --depth;
    if (depth == 0) return;
    Level& level = levels_[depth - 1];
    assignment[level.id] = level.left[0].first;
    probability = level.before * level.left[0].second;
    level.left = level.left.subspan(1);
  }
}

}  // namespace qbn::temporal
