#include "compiler/infer/bounds/branch_and_bound.h"

#include <algorithm>

#include "compiler/infer/bounds/cost_shifting.h"
#include "compiler/infer/bounds/mini_buckets.h"

namespace qbn::bounds {
namespace {

// Seconds for a cell, in one sweep of cost shifting, and in shrinking.
constexpr double a_shift = 1.5e-9;
constexpr double a_shrinking = 10e-9;
// A variable goes if its tables come to no more cells than this. Larger tables would slow the sweeps.
constexpr double cheap_cells = 128;

}  // namespace

BranchAndBound::BranchAndBound(const Task& task, Incumbents& incumbents, ScoreSums score_sums)
    : task_(task), incumbents_(incumbents), score_sums_(std::move(score_sums)), failures_(task.roles.size()) {}

void BranchAndBound::score(LogNetwork network, std::span<const State> states) {
  if (!network.has_sums()) return incumbents_.offer(network, states, network.log_weight(states));
  for (Variable v = 0; v < network.size(); ++v) {
    if (network.is_summed[v] == 0) network.keep_only(v, states[v]);
  }
  spent += a_shrinking * network.cells();
  network.shrink(cheap_cells);
  if (network.constant != impossible) spent += score_sums_(network);
}

double BranchAndBound::drop_hopeless(LogNetwork& network, const Open& open) const {
  double states = 0;
  double dropped = 0;
  for (Variable v = 0; v < network.size(); ++v) {
    for (State state = 0; state < network.sizes[v] && network.is_summed[v] == 0; ++state) {
      if (open.reaches[v][state] <= threshold()) network.unary[v][state] = impossible;
      ++states;
      dropped += network.unary[v][state] == impossible ? 1 : 0;
    }
  }
  return dropped / states;
}

bool BranchAndBound::bound_by_buckets(const LogNetwork& network, Effort effort, Open& open) {
  const bool has_sums = network.has_sums();
  const double cells = std::min(effort.cells, task_.memory / 4 / MiniBuckets::bytes_per_cell);
  // Fitting them to their room takes several tries, so a node settles for a guess that is not far too large.
  MiniBuckets guess(network, cells / network.size());
  MiniBuckets buckets =
      effort.passes == 1 && guess.cells() < 2 * cells ? std::move(guess) : MiniBuckets::within(network, cells);
  for (int pass = 0; pass < (has_sums ? 1 : effort.passes); ++pass) {
    spent += MiniBuckets::seconds_per_cell * (buckets.cells() + 3 * network.cells());
    const double bound = buckets.forward();
    open.bound = std::min(open.bound, bound);
    if (open.bound <= threshold()) return false;
    open.proposal = buckets.decode();
    if (has_sums) break;
    incumbents_.offer(network, open.proposal, network.log_weight(open.proposal));
    if (open.bound <= threshold()) return false;
    buckets.backward();
    for (Variable v = 0; v < network.size(); ++v) {
      for (State state = 0; state < network.sizes[v]; ++state)
        open.reaches[v][state] = std::min(open.reaches[v][state], bound + buckets.belief(v)[state]);
    }
  }
  return true;
}

std::optional<BranchAndBound::Open> BranchAndBound::tighten(LogNetwork& network, Effort effort) {
  constexpr double worth_shrinking = 0.1;
  for (Open open{-impossible};;) {
    spent += a_shrinking * network.cells();
    network.shrink(cheap_cells);
    if (network.constant == impossible) return std::nullopt;
    if (std::ranges::count(network.is_summed, 0) == 0) return score(network, {}), std::nullopt;
    const bool has_sums = network.has_sums();
    if (!has_sums) {
      spent += a_shift * network.cells() * shift_costs(network, threshold(), effort.sweeps);
      open.bound = std::min(open.bound, network.constant);
      if (open.bound <= threshold()) return std::nullopt;
    }
    open.reaches = best_cases(network);
    if (task_.count == 1) drop_dominated(network, open.reaches);
    open.proposal.clear();
    for (Variable v = 0; v < network.size(); ++v) {
      Logs& reach = open.reaches[v];
      for (State state = 0; state < network.sizes[v]; ++state)
        reach[state] = network.unary[v][state] == impossible ? impossible
                       : has_sums                            ? -impossible
                                                             : network.constant + reach[state];
      open.proposal.push_back(static_cast<State>(std::ranges::max_element(reach) - reach.begin()));
    }
    if (!has_sums) incumbents_.offer(network, open.proposal, network.log_weight(open.proposal));
    if (open.bound <= threshold()) return std::nullopt;
    if (drop_hopeless(network, open) > worth_shrinking) continue;
    if (effort.passes == 0 && !has_sums) return open;

    const double before = spent;
    const double gap = open.bound - threshold();
    const double bound = open.bound;
    const bool is_open = bound_by_buckets(network, effort, open);
    // They earn their time back by the share of the gap that they close.
    constexpr double reward = 4;
    const double closed = !is_open ? 1 : std::isfinite(gap) ? (bound - open.bound) / gap : 0;
    if (effort.passes == 1) credit_ += (spent - before) * (reward * closed - 1);
    if (!is_open) return std::nullopt;
    if (drop_hopeless(network, open) <= worth_shrinking) return open;
  }
}

void BranchAndBound::start(LogNetwork root, double bound) {
  open_ = {{std::make_shared<const LogNetwork>(std::move(root)), {}, bound, 0}};
}

// One that has many neighbours, has often failed, and has few states that are all still plausible.
Variable BranchAndBound::choose_variable(const LogNetwork& network, const Open& open) const {
  Variable best = 0;
  double most_telling = impossible;
  for (Variable v = 0; v < network.size(); ++v) {
    if (network.is_summed[v] != 0) continue;
    double states = 0;
    std::array tops{impossible, impossible};
    for (State state = 0; state < network.sizes[v]; ++state) {
      if (network.unary[v][state] == impossible) continue;
      ++states;
      tops[1] = std::max(tops[1], std::min(tops[0], open.reaches[v][state]));
      tops[0] = std::max(tops[0], open.reaches[v][state]);
    }
    const double lead = std::isfinite(tops[0]) ? (tops[0] - tops[1]) / std::min(tops[0] - threshold(), 10.0) : 0;
    std::size_t degree = 1;
    for (const auto link : network.links(v)) degree += network.tables[link.table].scope.size() - 1;
    const double doubt = 1 - 0.9 * std::sqrt(std::min(lead, 1.0));
    const double telling =
        states < 2 ? 0 : static_cast<double>(degree) * (1 + failures_[network.axes[v].variable]) * doubt / states;
    if (telling > most_telling) std::tie(most_telling, best) = std::pair(telling, v);
  }
  return best;
}

void BranchAndBound::expand() {
  // It stays on the stack until it is dealt with, since an interrupted search may be taken up again.
  Node node = open_.back();
  if (node.bound <= threshold()) return open_.pop_back();
  LogNetwork network = *node.base;
  for (const auto [variable, state, holds] : node.decisions) network.decide(variable, state, holds);
  constexpr int sweeps = 40;
  constexpr double growth = 4;
  const double before = spent;
  const std::optional<Open> open = tighten(network, {sweeps, growth * network.cells(), credit_ >= 0 ? 1 : 0});
  // Mini-buckets get a small allowance in any case, so that they are tried again.
  credit_ += 0.05 * (spent - before);
  open_.pop_back();
  if (!open) {
    if (!node.decisions.empty()) ++failures_[node.decisions.back().variable];
    return;
  }
  const Variable v = choose_variable(network, *open);
  const Logs& reach = open->reaches[v];
  State first = open->proposal[v];
  if (network.unary[v][first] == impossible)
    first = static_cast<State>(std::ranges::max_element(reach) - reach.begin());
  double other_bound = impossible;
  for (State state = 0; state < network.sizes[v]; ++state)
    other_bound = state == first ? other_bound : std::max(other_bound, reach[state]);
  const Decision proposed{network.axes[v].variable, network.axes[v].states[first], true};
  // When memory runs short, the children start again from an ancestor's network.
  if (const double bytes = node.bytes + 2 * sizeof(double) * network.cells(); bytes < task_.memory / 2)
    node = {std::make_shared<const LogNetwork>(std::move(network)), {}, node.bound, bytes};
  node.bound = std::min(node.bound, open->bound);
  node.decisions.push_back(proposed);
  Node& other = open_.emplace_back(node);
  other.decisions.back().holds = false;
  other.bound = std::min(other.bound, other_bound);
  open_.push_back(std::move(node));
}

}  // namespace qbn::bounds
