#include "compiler/infer/bounds/cost_shifting.h"

#include <algorithm>

#include "runtime/interrupt.h"

namespace qbn::bounds {
namespace {

/// Each variable takes all that it can from the tables of earlier ones, and hands shares to those of later ones. A
/// state that falls to `threshold` is ruled out, which is right only if no cell is above 0 to begin with.
void sweep(LogNetwork& net, bool forwards, double threshold) {
  std::vector<double> moved;
  for (Variable step = 0; step < net.size() && net.constant > threshold; ++step) {
    const Variable v = forwards ? step : net.size() - 1 - step;
    Logs& own = net.unary[v];
    moved.resize(own.size());
    const auto has = [&](LogNetwork::Link link, bool lower) { return lower ? link.position > 0 : link.stride > 1; };
    int only_earlier = 0;
    int later = 0;
    for (const LogNetwork::Link link : net.links(v)) {
      ++(has(link, !forwards) ? later : only_earlier);
      if (!has(link, forwards)) continue;
      maxima_along(net.tables[link.table].logs, link.stride, moved);
      bool moves = false;
      for (std::size_t state = 0; state < own.size(); ++state) {
        own[state] += moved[state];
        moves |= (moved[state] = moved[state] == impossible ? 0 : -moved[state]) != 0;
      }
      if (moves) add_along(net.tables[link.table].logs, link.stride, moved);
    }
    const double top = std::ranges::max(own);
    net.constant += top;
    if (top == impossible) return;
    const double share = 1.0 / std::max({only_earlier, later, 1});
    const double kept = std::max(1 - later * share, 0.0);
    for (std::size_t state = 0; state < own.size(); ++state) {
      const double level = own[state] - top;
      const bool is_out = net.constant + level <= threshold;
      moved[state] = is_out ? impossible : share * level;
      own[state] = is_out ? impossible : kept * level;
    }
    for (const LogNetwork::Link link : net.links(v)) {
      if (has(link, !forwards)) add_along(net.tables[link.table].logs, link.stride, moved);
    }
  }
}

/// Goes on in the direction of the last sweeps, by a share of their step. `earlier` has the numbers from before them.
void extrapolate(LogNetwork& net, std::vector<double>& earlier) {
  constexpr double momentum = 0.9;
  const bool is_first = earlier.empty();
  std::size_t next = 0;
  const auto push = [&](double* cells, std::size_t count) {
    if (is_first) return void(earlier.insert(earlier.end(), cells, cells + count));
    double* before = &earlier[std::exchange(next, next + count)];
    for (std::size_t i = 0; i < count; ++i) {
      const double now = cells[i];
      cells[i] = now == impossible ? now : now + momentum * (now - before[i]);
      before[i] = now;
    }
  };
  push(&net.constant, 1);
  for (Logs& unary : net.unary) push(unary.data(), unary.size());
  for (LogTable& table : net.tables) push(table.logs.data(), table.logs.size());
}

/// The most by which a table can prefer state `a` to state `b`.
double best_advantage(std::span<const double> table, std::size_t stride, std::size_t states, std::size_t a,
                      std::size_t b) {
  double most = impossible;
  for (std::size_t start = 0; start < table.size(); start += states * stride) {
    for (std::size_t i = start; i < start + stride; ++i)
      most = std::max(most, without(table[i + a * stride], table[i + b * stride]));
  }
  return most;
}

}  // namespace

int shift_costs(LogNetwork& network, double threshold, int most_sweeps) {
  // The bound falls in fits and starts, so its pace is judged over the later half of the sweeps so far.
  constexpr double least_gain = 0.1;
  std::vector<double> bounds;
  std::vector<double> earlier;
  do {
    runtime::poll();
    if (!bounds.empty()) extrapolate(network, earlier);
    sweep(network, true, impossible);
    sweep(network, false, threshold);
    const double bound = bounds.emplace_back(network.constant);
    if (bound <= threshold) break;
    if (bounds.size() == 1) continue;
    if (bound > bounds[bounds.size() - 2]) earlier.clear();
    const double gap = threshold == impossible ? bounds[0] - bound : bound - threshold;
    if (bounds[(bounds.size() - 2) / 2] - bound <= least_gain * gap + 1e-9) break;
  } while (2 * std::ssize(bounds) < most_sweeps);
  return 2 * static_cast<int>(bounds.size());
}

std::vector<Logs> best_cases(const LogNetwork& network) {
  std::vector<Logs> all = network.unary;
  std::vector<double> tops;
  for (Variable v = 0; v < network.size(); ++v) {
    tops.resize(all[v].size());
    for (const LogNetwork::Link link : network.links(v)) {
      maxima_along(network.tables[link.table].logs, link.stride, tops);
      for (std::size_t state = 0; state < tops.size(); ++state) all[v][state] += tops[state];
    }
  }
  return all;
}

void drop_dominated(LogNetwork& network, std::span<const Logs> best_cases) {
  for (Variable v = 0; v < network.size(); ++v) {
    if (network.is_summed[v] != 0) continue;
    Logs& own = network.unary[v];
    const auto drop_if_beaten = [&](std::size_t state, std::size_t rival) {
      if (state == rival || own[state] == impossible || own[rival] == impossible) return;
      // Tables seldom take an advantage back, so it gives up once that is large.
      double advantage = own[state] - own[rival];
      for (const LogNetwork::Link link : network.links(v)) {
        const double most = best_advantage(network.tables[link.table].logs, link.stride, own.size(), state, rival);
        advantage += most;
        if (most == impossible || advantage > 1) break;
      }
      if (advantage <= 0) own[state] = impossible;
    };
    const std::size_t best = std::ranges::max_element(best_cases[v]) - best_cases[v].begin();
    for (std::size_t state = 0; state < own.size(); ++state) drop_if_beaten(state, best);
    if (own.size() == 2) drop_if_beaten(best, 1 - best);
  }
}

}  // namespace qbn::bounds
