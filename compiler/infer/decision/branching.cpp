#include "compiler/infer/decision/branching.h"

#include "runtime/interrupt.h"

namespace qbn::decision {

Branching::Branching(const Network& slice, std::vector<NodeId> order) : slice_(slice), order_(std::move(order)) {
  for (const NodeId id : order_) {
    Level& level = levels_.emplace_back(Level{&slice.nodes[id]});
    level.by_row.resize(1);
    match(
        level.node->distribution, [&](const Table& table) { level.by_row.resize(table.rows.size()); },
        [](const NoisyMax&) {},
        [&](const Function& function) {
          level.state_of = &finders_.try_emplace(function.state_values.get(), *function.state_values).first->second;
        });
  }
}

void Branching::enter(Level& level, std::span<State> assignment) const {
  const Node& node = *level.node;
  const auto list = [&](Options& options) -> Options& {
    options.clear();
    const std::vector<double> row = dense_row(slice_, node, assignment);
    for (State state = 0; state < node.states(); ++state) {
      if (row[state] > 0) options.emplace_back(state, row[state]);
    }
    return options;
  };
  level.left = match(
      node.distribution,
      [&](const Table& table) -> Options& {
        Options& known = level.by_row[find_row(slice_, node.parents, table.layers, assignment)];
        return known.empty() ? list(known) : known;
      },
      [&](const NoisyMax&) -> Options& { return list(level.by_row[0]); },
      [&](const Function& function) -> Options& {
        return level.by_row[0] = {{(*level.state_of)(evaluate(*function.value, assignment)), 1}};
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
    assignment[order_[depth - 1]] = level.left[0].first;
    probability = level.before * level.left[0].second;
    level.left = level.left.subspan(1);
  }
}

}  // namespace qbn::decision
