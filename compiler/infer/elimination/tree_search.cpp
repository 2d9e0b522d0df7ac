#include "compiler/infer/elimination/tree_search.h"

#include <algorithm>
#include <optional>

#include "compiler/infer/elimination/cost.h"
#include "runtime/parallel.h"
#include "runtime/random.h"

namespace qbn::elimination {
namespace {

/// Two chains, one hotter than the other. The tree becomes the best of the three.
void anneal(ContractionTree& tree, double seconds, std::uint64_t round, int threads) {
  const double sweeps = seconds / 2 / tree.sweep_seconds();
  std::array chains{tree, tree};
  runtime::parallel_for(threads, chains.size(), [&](std::size_t i) {
    chains.at(i).anneal(i == 0 ? 0.15 : 0.4, sweeps, runtime::derive_key(round, i));
  });
  for (ContractionTree& chain : chains) {
    if (chain.cost() < tree.cost()) tree = std::move(chain);
  }
}

/// Likewise, with two new trees. Returns the seconds that it took.
double restart(ContractionTree& tree, const Task& task, const Problem& problem, std::uint64_t round, int threads) {
  std::array<std::optional<ContractionTree>, 2> fresh;
  std::array<double, 2> seconds{};
  runtime::parallel_for(threads, fresh.size(), [&](std::size_t i) {
    double work = 0;
    constexpr double sweeps = 50;
    // Every fourth trial has the first rule, which is the best start more often than all the others together.
    const EliminationOrder order =
        greedy_order(problem, task.roles, 4 * round + i * (1 + round % 3), 1e3 * tree.cost(), work);
    seconds.at(i) = cell_alone * work;
    if (order.cells > hopeless_cells) return;
    ContractionTree& own = fresh.at(i).emplace(task, problem, order);
    own.anneal(0.3, sweeps, runtime::derive_key(~round, i));
    seconds.at(i) += planning_seconds(task.graph) + sweeps * own.sweep_seconds();
  });
  for (std::optional<ContractionTree>& own : fresh) {
    if (own && own->cost() < tree.cost()) tree = std::move(*own);
  }
  return seconds[0] + seconds[1];
}

/// Puts the variables in the order in which the merges eliminate them.
void sort_as_merged(const Task& task, const Problem& problem, EliminationOrder& order) {
  std::vector<std::size_t> turn(problem.sizes.size(), problem.sizes.size());
  const Schedule schedule = make_schedule(task, problem, order);
  for (std::size_t next = 0; const auto& step : schedule.contractions) {
    for (const Variable v : step.eliminated)
      turn[v] = task.roles[v] != Role::Kept && turn[v] == turn.size() ? next++ : turn[v];
  }
  std::ranges::stable_sort(order.variables, {}, [&](Variable v) { return turn[v]; });
}

}  // namespace

Conditioning improve_tree(const Task& task, const Problem& problem, TreeSearch search, EliminationOrder& order) {
  ContractionTree tree(task, problem, order);
  const double planning = planning_seconds(task.graph) * 2;
  // The tree knows nothing of lists of offsets, which a wide function makes long.
  const double further_bytes = std::max(search.bytes / tree.conditioning(planning).bytes, 1.0);
  const bool moves = task.eliminates_freely() && search.seconds > 0;

  // Of the time that the best tree so far will take.
  constexpr double share = 0.15;
  std::uint64_t round = 0;
  double spent = 0;
  const auto affords = [&](double next) {
    return moves && (spent += next) < std::min(share * tree.conditioning(planning).seconds, search.seconds);
  };
  // Annealing cannot move a large separator far, so it also starts afresh from other greedy orders.
  for (double next = 200 * tree.sweep_seconds(); affords(next);) {
    anneal(tree, next, ++round, search.threads);
    if (!affords(next)) break;
    next = restart(tree, task, problem, round, search.threads);
  }

  if (moves) {
    tree.write_merges(order);
    sort_as_merged(task, problem, order);
  }

  Conditioning best{{}, std::numeric_limits<double>::infinity(), search.bytes};
  for (Conditioning way = tree.conditioning(planning);; way = tree.conditioning(planning)) {
    way.bytes *= further_bytes;
    if (way.bytes <= search.memory && way.seconds < best.seconds) {
      best = way;
      if (moves) tree.write_merges(order);
    }
    if (way.seconds > std::min(1.3 * best.seconds, 2 * search.allowed) || !tree.cut()) return best;
    const double next = 0.1 * std::min(share * way.seconds, search.seconds);
    if (moves && next > 50 * tree.sweep_seconds()) anneal(tree, next, ++round, search.threads);
  }
}

}  // namespace qbn::elimination
