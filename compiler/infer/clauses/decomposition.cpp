#include "compiler/infer/clauses/decomposition.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <utility>

#include "runtime/interrupt.h"
#include "runtime/random.h"

namespace qbn::clauses {
namespace {

using Graph = std::vector<std::vector<Var>>;
constexpr Var nobody = ~Var{0};
// What is left when every bag would be wider goes into one.
constexpr std::size_t widest = 400;

Graph primal_graph(const Formula& formula) {
  Graph graph(formula.size());
  for (const Clause& clause : formula.clauses) {
    for (std::size_t i = 0; i < clause.size(); ++i) {
      // A vast clause is soon satisfied, so a path stands in for its clique.
      for (std::size_t j = clause.size() > widest && i > 0 ? i - 1 : 0; j < i; ++j) {
        graph[var_of(clause[i])].push_back(var_of(clause[j]));
        graph[var_of(clause[j])].push_back(var_of(clause[i]));
      }
    }
  }
  for (std::vector<Var>& near : graph) {
    std::ranges::sort(near);
    near.erase(std::ranges::unique(near).begin(), near.end());
  }
  return graph;
}

/// Leaves each variable with the neighbours that it had when it went, and returns the order.
std::vector<Var> eliminate(Graph& graph, std::uint64_t trial, double& work) {
  std::vector<std::uint64_t> marks(graph.size());
  std::uint64_t round = 0;
  const auto mark = [&](const std::vector<Var>& some) {
    ++round;
    for (const Var var : some) marks[var] = round;
  };
  const auto fill_of = [&](Var var) {
    mark(graph[var]);
    std::size_t links = 0;
    for (const Var near : graph[var]) {
      work += 0.08 * static_cast<double>(graph[near].size());
      for (const Var far : graph[near]) links += marks[far] == round ? 1 : 0;
    }
    return graph[var].size() * (graph[var].size() - 1) - links;
  };
  using Entry = std::tuple<std::size_t, std::uint32_t, Var>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  const auto enqueue = [&](Var var) { queue.emplace(graph[var].size(), runtime::derive_key(trial, var), var); };
  for (Var var = 0; var < graph.size(); ++var) enqueue(var);

  // The least fill is sought only among some variables of the least degree, where it mostly is.
  const std::size_t considered = trial == 0 ? 1 : 4U << (trial % 3 * 2);
  std::vector<Var> order;
  std::vector<bool> is_gone(graph.size());
  constexpr std::size_t unknown = ~std::size_t{0};
  std::vector<std::size_t> fills(graph.size(), unknown);
  for (std::vector<Var> candidates;; candidates.clear()) {
    runtime::poll();
    Var best = nobody;
    for (; !queue.empty() && candidates.size() < considered && (best == nobody || fills[best] > 0); queue.pop()) {
      const auto [degree, tie, var] = queue.top();
      ++work;
      if (is_gone[var] || degree != graph[var].size() || std::ranges::count(candidates, var) > 0) continue;
      if (degree > widest) break;
      candidates.push_back(var);
      if (fills[var] == unknown && considered > 1) fills[var] = fill_of(var);
      if (best == nobody || fills[var] < fills[best]) best = var;
    }
    if (best == nobody) break;
    is_gone[order.emplace_back(best)] = true;
    for (const Var near : graph[best]) {
      std::erase(graph[near], best);
      work += 3 + 0.1 * static_cast<double>(graph[near].size());
      if (fills[best] > 0) {
        mark(graph[near]);
        for (const Var other : graph[best]) {
          if (other != near && marks[other] != round) graph[near].push_back(other);
        }
      }
      fills[near] = unknown;
      enqueue(near);
    }
    for (const Var var : candidates) {
      if (var != best) enqueue(var);
    }
  }
  return order;
}

}  // namespace

Decomposition decompose(const Formula& formula, std::uint64_t trial, double& work) {
  Graph bags = primal_graph(formula);
  const std::vector<Var> order = eliminate(bags, trial, work);
  // A bag is named by its variable. One more holds those that never went, and joins the trees of separate parts.
  const Var core = formula.size();
  std::vector<Var> ranks(core + 1, core);
  for (Var rank = 0; const Var var : order) ranks[var] = rank++;
  bags.emplace_back();
  for (Var var = 0; var < core; ++var) bags[ranks[var] == core ? core : var].push_back(var);

  Decomposition found{std::vector<std::uint32_t>(core), bags[core].size()};
  std::vector<Var> parents(core + 1, core);
  std::vector<std::size_t> sizes(core + 1, 1);
  std::vector<Var> heaviest(core + 1, nobody);
  Graph tree(core + 1);
  for (const Var var : order) {
    Var& parent = parents[var];
    for (const Var other : bags[var]) parent = other != var && ranks[other] < ranks[parent] ? other : parent;
    sizes[parent] += sizes[var];
    if (heaviest[parent] == nobody || sizes[var] > sizes[heaviest[parent]]) heaviest[parent] = var;
    if (parent != core || bags[var].size() > 1) tree[parent].push_back(var), tree[var].push_back(parent);
    found.width = std::max(found.width, bags[var].size());
  }
  double share = 1;
  for (const Var var : order)
    share += std::exp2(static_cast<double>(bags[var].size()) - static_cast<double>(found.width));
  found.cost = static_cast<double>(found.width) + std::log2(share);

  std::vector<bool> is_visited(core + 1);
  std::vector<bool> has_depth(core);
  const auto spread_from = [&](Var root) {
    std::vector<std::pair<Var, std::uint32_t>> pending{{root, 0}};
    for (is_visited[root] = true; !pending.empty();) {
      const auto [bag, depth] = pending.back();
      pending.pop_back();
      bool has_new = false;
      for (const Var var : bags[bag]) {
        if (!has_depth[var]) found.depths[var] = depth, has_depth[var] = has_new = true;
      }
      for (const Var next : tree[bag]) {
        if (!is_visited[next]) is_visited[pending.emplace_back(next, depth + (has_new ? 1 : 0)).first] = true;
      }
    }
  };
  spread_from(core);
  for (const Var top : order) {
    if (parents[top] != core || is_visited[top]) continue;
    Var centre = top;
    while (heaviest[centre] != nobody && 2 * sizes[heaviest[centre]] > sizes[top]) centre = heaviest[centre];
    spread_from(centre);
  }
  return found;
}

}  // namespace qbn::clauses
