#include "compiler/infer/temporal/stationary.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/infer/temporal/branching.h"
#include "compiler/infer/temporal/parts.h"
#include "compiler/infer/temporal/stepwise.h"
#include "compiler/ir/dynamics.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"

namespace qbn::temporal {
namespace {

constexpr std::size_t none = ~std::size_t{0};

/// A row of transitions, from its first state that is possible to its last.
struct Band {
  std::size_t first = 0;
  std::vector<double> cells;

  [[nodiscard]] std::size_t end() const { return first + cells.size(); }
  [[nodiscard]] double at(std::size_t state) const {
    return state >= first && state < end() ? cells[state - first] : 0;
  }

  /// Returns by how many cells it grew.
  std::size_t cover(std::size_t from, std::size_t to) {
    const std::size_t before = cells.size();
    if (cells.empty()) first = from;
    if (from < first) cells.insert(cells.begin(), std::exchange(first, from) - from, 0);
    cells.resize(std::max(cells.size(), to - first));
    return cells.size() - before;
  }
};

class Chain {
 public:
  Chain(const Series& series, const std::vector<NodeId>& group) : series_(series), group_(group) {
    const Network& network = series.network;
    if (combinations(network, group) > limits::states) refuse();
    std::vector<State> assignment(2 * network.nodes.size());
    const auto list = [&](Branching& branching, Band& row) {
      branching.for_each(assignment, [&](double p) {
        const std::size_t next = find_row(network, group, {}, assignment);
        grow(row, next, next + 1);
        row.cells[next - row.first] += p;
        spend(100);
      });
    };
    Branching first(network, group, {});
    list(first, start_);
    const std::vector<NodeId> earlier = one_step_earlier(network, group);
    Branching later(slice_of(network, 1), group, {});
    for_each_combination(slice_of(network, 1), earlier, assignment, [&] { list(later, rows_.emplace_back()); });
    moves_.resize(rows_.size());
    for (std::size_t state = 0; state < rows_.size(); ++state) {
      for (std::size_t next = rows_[state].first; next < rows_[state].end(); ++next) {
        if (rows_[state].at(next) > 0) moves_[state].push_back(next);
      }
    }
  }

  std::vector<double> solve() {
    eliminate();
    // Each state's time follows from that of those which outlasted it, up to a factor for its class.
    std::vector<double> shares(rows_.size());
    std::vector<double> totals(rows_.size());
    std::vector<std::size_t> classes(rows_.size(), none);
    for (const std::size_t state : closed_) std::tie(shares[state], classes[state]) = std::pair(1, state);
    for (std::size_t state = 0; state < rows_.size(); ++state) {
      if (leaving_[state] > 0) {
        for_each_source(state, [&](std::size_t source) {
          shares[state] += shares[source] * rows_[source].at(state) / leaving_[state];
          if (classes[source] != none) classes[state] = classes[source];
        });
      }
      if (classes[state] == none) continue;
      totals[classes[state]] += shares[state];
      // A chain that drifts one way has shares too far apart for a double.
      if (constexpr double vast = 1e100; shares[state] > vast) {
        for (std::size_t other = 0; other < rows_.size(); ++other)
          shares[other] /= classes[other] == classes[state] ? vast : 1;
        totals[classes[state]] /= vast;
      }
    }
    for (std::size_t state = 0; state < rows_.size(); ++state) {
      if (classes[state] != none) shares[state] *= start_.at(classes[state]) / totals[classes[state]];
    }
    return shares;
  }

  /// After `solve`: whether it can end up going round in a fixed number of steps.
  [[nodiscard]] bool cycles() const {
    std::vector<std::int64_t> depths(moves_.size(), -1);
    return std::ranges::any_of(closed_, [&](std::size_t root) {
      std::int64_t period = 0;
      std::vector<std::size_t> reached{root};
      depths[root] = 0;
      for (std::size_t i = 0; i < reached.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
        for (const std::size_t next : moves_[reached[i]]) {
          if (depths[next] < 0) depths[reached.emplace_back(next)] = depths[reached[i]] + 1;
          period = std::gcd(period, depths[reached[i]] + 1 - depths[next]);
        }
      }
      return start_.at(root) > 0 && period > 1;
    });
  }

 private:
  [[noreturn]] void refuse() const {
    std::vector<std::string> names;
    for (const NodeId node : group_) names.push_back(series_.network.nodes[node].name);
    throw Error(Status::Limit, {},
                fmt::format("{} depend on each other in too many combinations, past the limit for stationary; try "
                            "filter with --steps N and --time SECONDS",
                            listing(names)));
  }

  void spend(std::size_t work) {
    // Some tens of seconds.
    constexpr double most_work = 5e10;
    work_ += static_cast<double>(work);
    if (work_ > most_work || sizeof(double) * cells_ > series_.memory) refuse();
  }

  void grow(Band& row, std::size_t from, std::size_t to) { cells_ += static_cast<double>(row.cover(from, to)); }

  /// The states that lead to this one and are still there when it goes.
  template <class Visit>
  void for_each_source(std::size_t state, const Visit& visit) const {
    for (std::size_t source = first_source_[state]; source < state; ++source) {
      if (rows_[source].at(state) > 0) visit(source);
    }
  }

  /// From the highest state down, each one's visitors go straight to where it would send them. One that can get to no
  /// other stays, and stands for its closed class. It is the lowest of that class.
  void eliminate() {
    first_source_.resize(rows_.size());
    std::iota(first_source_.begin(), first_source_.end(), 0);
    for (std::size_t state = rows_.size(); state-- > 0;) {
      for (const std::size_t next : moves_[state]) first_source_[next] = std::min(first_source_[next], state);
    }
    leaving_.resize(rows_.size());
    for (std::size_t state = rows_.size(); state-- > 0;) {
      runtime::poll();
      Band onward = rows_[state];
      for (std::size_t next = std::max(state, onward.first); next < onward.end(); ++next) {
        if (next == state || leaving_[next] > 0) onward.cells[next - onward.first] = 0;
      }
      while (!onward.cells.empty() && onward.cells.back() == 0) onward.cells.pop_back();
      leaving_[state] = std::accumulate(onward.cells.begin(), onward.cells.end(), 0.0);
      if (leaving_[state] == 0) {
        closed_.push_back(state);
        continue;
      }
      const auto bypass = [&](Band& row) {
        const double share = row.at(state) / leaving_[state];
        if (share == 0) return;
        grow(row, onward.first, onward.end());
        spend(onward.cells.size());
        double* cells = &row.cells[onward.first - row.first];
        for (std::size_t i = 0; i < onward.cells.size(); ++i) cells[i] += share * onward.cells[i];
      };
      for_each_source(state, [&](std::size_t source) { bypass(rows_[source]); });
      bypass(start_);
      for (std::size_t next = onward.first; next < onward.end(); ++next)
        first_source_[next] = std::min(first_source_[next], first_source_[state]);
    }
  }

  const Series& series_;
  const std::vector<NodeId>& group_;
  Band start_;
  std::vector<Band> rows_;
  std::vector<std::vector<std::size_t>> moves_;  ///< By state: where it can go, as the model has it.
  std::vector<std::size_t> first_source_;        ///< No lower state leads to it.
  std::vector<double> leaving_;                  ///< Its chance of moving to a state that outlasts it; 0 if it stays.
  std::vector<std::size_t> closed_;
  double cells_ = 0;
  double work_ = 0;
};

}  // namespace

std::vector<double> stationary_marginals(const Series& series, Engine engine) {
  std::vector<std::vector<NodeId>> groups;
  std::vector<std::vector<double>> beliefs;
  std::vector<std::vector<NodeId>> cycling;
  for (const std::vector<NodeId>& group : independent_groups(series.network, {})) {
    Chain chain(series, group);
    beliefs.push_back(chain.solve());
    groups.push_back(group);
    if (chain.cycles()) cycling.push_back(group);
  }
  // Groups that cycle stay in step with each other, which a target that reads several of them would show.
  for (const std::vector<NodeId>& joined : independent_groups(series.network, series.targets)) {
    std::vector<NodeId> together;
    const auto is_inside = [&](const std::vector<NodeId>& group) { return std::ranges::count(joined, group[0]) > 0; };
    if (std::ranges::count_if(cycling, is_inside) < 2) continue;
    for (const std::vector<NodeId>& group : cycling) {
      if (!is_inside(group)) continue;
      together.insert(together.end(), group.begin(), group.end());
      const auto at = std::ranges::find(groups, group) - groups.begin();
      groups.erase(groups.begin() + at);
      beliefs.erase(beliefs.begin() + at);
    }
    beliefs.push_back(Chain(series, together).solve());
    groups.push_back(std::move(together));
  }
  GroupFilter filter(series, groups, engine);
  filter.believe(std::move(beliefs));
  return filter.step({}).marginals;
}

}  // namespace qbn::temporal
