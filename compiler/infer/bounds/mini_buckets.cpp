#include "compiler/infer/bounds/mini_buckets.h"

#include <algorithm>

#include "runtime/interrupt.h"

namespace qbn::bounds {
namespace {

/// That of the cluster's variable given its others, where `joint` is in proportion to their distribution.
double entropy_of(const MiniBuckets::Cluster& cluster, std::span<const double> joint) {
  const std::vector<double>& up = cluster.up.logs;
  double sum = 0;
  double total = 0;
  for (std::size_t start = 0; start < joint.size(); start += up.size()) {
    for (std::size_t i = 0; i < up.size(); ++i) {
      total += joint[start + i];
      sum += joint[start + i] > 0 ? joint[start + i] * (up[i] - cluster.table.logs[start + i]) : 0;
    }
  }
  return total > 0 ? sum / total / cluster.weight : 0;
}

}  // namespace

MiniBuckets::MiniBuckets(const LogNetwork& network, double most_cells) : net_(network), first_{0} {
  std::vector<std::vector<std::uint32_t>> messages(network.sizes.size());
  clusters_.reserve(2 * network.sizes.size());
  for (Variable v = 0; v < network.size(); ++v) {
    split(v, messages[v], most_cells);
    first_.push_back(clusters_.size());
    const auto count = static_cast<double>(bucket(v).size());
    for (Cluster& cluster : bucket(v)) {
      cluster.weight = cluster.next_weight = network.is_summed[v] / count;
      for (const double value : network.unary[v]) cluster.shift.push_back(value / count);
      cluster.up.scope.assign(cluster.table.scope.begin() + 1, cluster.table.scope.end());
      cells_ += cells_of(cluster.table.scope, network.sizes);
      if (!cluster.up.scope.empty()) messages[cluster.up.scope[0]].push_back(&cluster - clusters_.data());
    }
  }
}

MiniBuckets MiniBuckets::within(const LogNetwork& network, double all_cells) {
  // Tables double as the limit does, but only a share of them reach it.
  double fits = std::max(all_cells / static_cast<double>(network.tables.size() + 1), 2.0);
  for (double too_large = 2 * all_cells; too_large > 1.9 * fits;) {
    const double middle = std::sqrt(fits * too_large);
    MiniBuckets trial(network, middle);
    if (trial.cells() <= all_cells && trial.is_exact()) return trial;
    (trial.cells() <= all_cells ? fits : too_large) = middle;
  }
  return {network, fits};
}

// The largest tables go first, each to the group that it enlarges least.
void MiniBuckets::split(Variable v, std::vector<std::uint32_t>& messages, double most_cells) {
  struct Item {
    double cells;
    Scope scope;
    std::uint32_t index;
    bool is_message;
  };
  std::vector<Item> items;
  for (const auto [table, position, stride] : net_.links(v)) {
    if (position == 0) items.push_back({0, net_.tables[table].scope, table, false});
  }
  for (const std::uint32_t child : messages) items.push_back({0, clusters_[child].up.scope, child, true});
  for (Item& item : items) item.cells = cells_of(item.scope, net_.sizes);
  std::ranges::stable_sort(items, std::greater{}, &Item::cells);
  clusters_.push_back({{items.empty() ? Scope{v} : items[0].scope}});
  for (const Item& item : items) {
    constexpr std::size_t most_tried = 32;
    std::size_t best = clusters_.size();
    double least = std::numeric_limits<double>::infinity();
    for (std::size_t k = std::max(first_[v] + most_tried, clusters_.size()) - most_tried; k < clusters_.size(); ++k) {
      const double cells = cells_of(joined(clusters_[k].table.scope, item.scope), net_.sizes);
      const double growth = cells / cells_of(clusters_[k].table.scope, net_.sizes);
      if ((cells <= most_cells || growth == 1) && growth < least) std::tie(least, best) = std::pair(growth, k);
    }
    if (best == clusters_.size()) clusters_.emplace_back();
    Cluster& cluster = clusters_[best];
    cluster.table.scope = joined(cluster.table.scope, item.scope);
    (item.is_message ? cluster.children : cluster.tables).push_back(item.index);
  }
}

void MiniBuckets::assemble(Cluster& cluster) const {
  LogTable& table = cluster.table;
  table.logs.resize(static_cast<std::size_t>(cells_of(table.scope, net_.sizes)));
  for (double* next = table.logs.data(); const double value : cluster.shift)
    next = std::fill_n(next, table.logs.size() / cluster.shift.size(), value);
  for (const std::uint32_t own : cluster.tables) add(table, net_.tables[own], net_.sizes);
  for (const std::uint32_t child : cluster.children) add(table, clusters_[child].up, net_.sizes);
}

void MiniBuckets::complete(const Cluster& cluster) {
  scratch_ = cluster.table.logs;
  const std::vector<double>& down = cluster.down.logs;
  for (std::size_t start = 0; start < scratch_.size() && !down.empty(); start += down.size()) {
    for (std::size_t i = 0; i < down.size(); ++i) scratch_[start + i] += down[i];
  }
}

void MiniBuckets::match(Variable v) {
  const std::span group = bucket(v);
  const std::size_t states = net_.sizes[v];
  boost::container::small_vector<double, 32> views;
  Logs total(states);
  for (const Cluster& cluster : group) {
    complete(cluster);
    const std::size_t cells = scratch_.size() / states;
    for (std::size_t state = 0; state < states; ++state)
      total[state] += views.emplace_back(power_sum(std::span(scratch_).subspan(state * cells, cells), cluster.weight));
  }
  Logs change(states);
  const double* view = views.data();
  for (Cluster& cluster : group) {
    const double share = net_.is_summed[v] != 0 ? cluster.weight : 1.0 / static_cast<double>(group.size());
    for (std::size_t state = 0; state < states; ++state)
      cluster.shift[state] += change[state] = without(share * total[state], *view++);
    add_along(cluster.table.logs, cluster.table.logs.size() / states, change);
    cluster.weight = cluster.next_weight;
  }
}

double MiniBuckets::forward() {
  double bound = net_.constant;
  for (Variable v = 0; v < net_.size(); ++v) {
    if (v % 64 == 0 || bucket(v)[0].table.scope.size() > 12) runtime::poll();
    for (Cluster& cluster : bucket(v)) assemble(cluster);
    if (bucket(v).size() > 1) match(v);
    for (Cluster& cluster : bucket(v)) {
      eliminate_first(cluster.table, cluster.weight, net_.sizes, cluster.up);
      if (cluster.up.scope.empty()) bound += cluster.up.logs[0];
    }
  }
  return bound;
}

void MiniBuckets::backward() {
  beliefs_.resize(net_.sizes.size());
  for (Variable v = net_.size(); v-- > 0;) {
    if (v % 64 == 0 || bucket(v)[0].table.scope.size() > 12) runtime::poll();
    const bool sums = net_.is_summed[v] != 0;
    Logs& belief = beliefs_[v] = Logs(net_.sizes[v]);
    Logs entropies;
    for (const Cluster& cluster : bucket(v)) {
      complete(cluster);
      const double top = power_sum(scratch_, 0);
      // What is merely unlikely must not become impossible, so it has a floor.
      constexpr double faintest = -600;
      if (sums) {
        for (double& cell : scratch_)
          cell = cell == impossible ? 0 : std::exp(std::max((cell - top) / cluster.weight, faintest));
      }
      if (sums && bucket(v).size() > 1) entropies.push_back(entropy_of(cluster, scratch_));
      const auto marginal = [&](LogTable& part) {
        project(cluster.table.scope, scratch_, sums, net_.sizes, part);
        for (double& cell : part.logs) cell = sums ? std::log(cell) : without(cell, top);
      };
      for (const std::uint32_t index : cluster.children) {
        Cluster& child = clusters_[index];
        child.down.scope = child.up.scope;
        marginal(child.down);
        const double power = sums ? child.weight : 1;
        for (std::size_t i = 0; i < child.up.logs.size(); ++i)
          child.down.logs[i] = without(power * child.down.logs[i], child.up.logs[i]);
      }
      LogTable own{{v}};
      marginal(own);
      for (std::size_t state = 0; state < belief.size(); ++state) {
        belief[state] = sums ? belief[state] + own.logs[state] / static_cast<double>(bucket(v).size())
                             : std::min(belief[state], own.logs[state]);
      }
    }
    if (!entropies.empty()) reweigh(v, entropies);
    const double total = sums ? power_sum(belief, 1) : 0;
    for (double& value : belief) value = without(value, total);
  }
}

// The bound's slope along a weight is that group's conditional entropy, so the power goes to the groups that are
// surest.
void MiniBuckets::reweigh(Variable v, std::span<const double> entropies) {
  constexpr double rate = 1;
  const std::span group = bucket(v);
  double mean = 0;
  for (std::size_t k = 0; k < group.size(); ++k) mean += group[k].weight * entropies[k];
  double total = 0;
  const double least = 0.05 / static_cast<double>(group.size());
  for (std::size_t k = 0; k < group.size(); ++k)
    total += group[k].next_weight =
        std::max(group[k].weight * std::exp(rate * std::clamp(mean - entropies[k], -0.5, 0.5)), least);
  for (Cluster& cluster : group) cluster.next_weight /= total;
}

std::vector<State> MiniBuckets::decode() {
  std::vector<State> states(net_.sizes.size());
  for (Variable v = net_.size(); v-- > 0;) {
    Logs total(net_.sizes[v]);
    for (const Cluster& cluster : bucket(v)) {
      const std::size_t cell = cell_at(cluster.up.scope, states, net_.sizes);
      for (std::size_t state = 0; state < total.size(); ++state)
        total[state] += cluster.table.logs[state * cluster.up.logs.size() + cell];
    }
    states[v] = static_cast<State>(std::ranges::max_element(total) - total.begin());
  }
  return states;
}

}  // namespace qbn::bounds
