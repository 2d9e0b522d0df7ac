#include "compiler/infer/elimination/elimination_order.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <queue>
#include <utility>

#include "runtime/interrupt.h"
#include "runtime/random.h"

namespace qbn::elimination {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
// No clique of more variables could ever be held, so such a variable is not even scored.
constexpr std::size_t widest = 56;

/// Answers "are these two joined?" in constant time, also for a node with a million neighbours.
class EdgeSet {
 public:
  [[nodiscard]] bool contains(Variable a, Variable b) const { return slots_[find(key(a, b))] != 0; }

  bool insert(Variable a, Variable b) {
    std::uint64_t& slot = slots_[find(key(a, b))];
    if (slot != 0) return false;
    slot = key(a, b);
    if (3 * ++count_ > slots_.size()) reserve(2 * count_);
    return true;
  }

  void reserve(std::size_t edges) {
    for (const std::uint64_t old : std::exchange(slots_, std::vector<std::uint64_t>(std::bit_ceil(3 * edges + 2)))) {
      if (old != 0) slots_[find(old)] = old;
    }
  }

 private:
  static std::uint64_t key(Variable a, Variable b) {
    return static_cast<std::uint64_t>(std::max(a, b)) << 32U | static_cast<std::uint64_t>(std::min(a, b));
  }

  [[nodiscard]] std::size_t find(std::uint64_t key) const {
    std::size_t at = key * 0x9e3779b97f4a7c15U >> (65 - std::bit_width(slots_.size()));
    while (slots_[at] != 0 && slots_[at] != key) at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  std::vector<std::uint64_t> slots_;
  std::size_t count_ = 0;
};

struct Graph {
  std::vector<Scope> neighbours;  ///< With eliminated ones, until the list is next read.
  std::vector<std::uint32_t> degree;
  EdgeSet edges;

  bool join(Variable a, Variable b) {
    if (!edges.insert(a, b)) return false;
    neighbours[a].push_back(b);
    neighbours[b].push_back(a);
    ++degree[a];
    ++degree[b];
    return true;
  }
};

Graph graph_of(const Problem& problem) {
  Graph graph{std::vector<Scope>(problem.sizes.size()), std::vector<std::uint32_t>(problem.sizes.size()), {}};
  graph.edges.reserve(3 * problem.inputs.size());
  for (const Problem::Input& input : problem.inputs) {
    for (std::size_t i = 0; i < input.scope.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (problem.is_free(input.scope[i]) && problem.is_free(input.scope[j]))
          graph.join(input.scope[i], input.scope[j]);
      }
    }
  }
  return graph;
}

enum class Rule : std::uint8_t { WeightedFill, Cells, Fill, FillPerNeighbour, Sweep };
/// Those that take turns. A sweep has no ties to break, and is tried once.
constexpr std::uint64_t rules = 4;

std::vector<Variable> sweep_of(const Problem& problem, const Graph& graph) {
  std::vector<Variable> order;
  std::vector<std::uint8_t> visits(problem.sizes.size());
  for (Variable first = 0; first < std::ssize(visits); ++first) {
    if (!problem.is_free(first) || visits[first] > 0) continue;
    // Each search starts where the one before ended, which is far from the middle.
    const std::size_t start = order.size();
    for (std::uint8_t round = 1; round <= 3; ++round) {
      const Variable from = round == 1 ? first : order.back();
      order.resize(start);
      visits[order.emplace_back(from)] = round;
      for (std::size_t next = start; next < order.size(); ++next) {
        for (const Variable neighbour : graph.neighbours[order[next]]) {
          if (std::exchange(visits[neighbour], round) != round) order.push_back(neighbour);
        }
      }
    }
  }
  return order;
}

class Greedy {
 public:
  Greedy(const Problem& problem, std::span<const Role> roles, Graph graph, Rule rule, std::uint64_t seed)
      : problem_(problem),
        roles_(roles),
        graph_(std::move(graph)),
        rule_(rule),
        seed_(seed),
        version_(roles.size()),
        gone_(roles.size()) {
    if (rule != Rule::Sweep) return;
    rank_.resize(roles.size());
    for (double next = 0; const Variable variable : sweep_of(problem, graph_)) rank_[variable] = ++next;
  }

  double work = 0;

  /// Gives up once it has more cells than `bound`.
  EliminationOrder run(double bound) {
    EliminationOrder order;
    for (Variable variable = 0; variable < std::ssize(roles_); ++variable) {
      if (problem_.is_free(variable)) rescore(variable);
    }
    while (!queue_.empty() && order.cells < bound) {
      const Entry next = queue_.top();
      queue_.pop();
      if (next.version == version_[next.variable] && !gone_[next.variable]) eliminate(next.variable, order);
    }
    if (order.cells >= bound) order.cells = infinity;
    return order;
  }

 private:
  struct Entry {
    double score;
    Variable variable;
    std::uint32_t version : 30;
    std::uint32_t role : 2;
    bool operator<(const Entry& other) const {
      return role != other.role     ? role > other.role
             : score != other.score ? score > other.score
                                    : variable > other.variable;
    }
  };

  const Scope& neighbours(Variable variable) {
    Scope& list = graph_.neighbours[variable];
    if (list.size() != graph_.degree[variable])
      list.erase(std::ranges::remove_if(list, [&](Variable v) { return gone_[v]; }).begin(), list.end());
    return list;
  }

  double score(Variable variable) {
    if (graph_.degree[variable] > widest) return infinity;
    const Scope& around = neighbours(variable);
    double cells = problem_.sizes[variable];
    double fill = 0;
    for (std::size_t i = 0; i < around.size(); ++i) {
      const double size = problem_.sizes[around[i]];
      cells *= size;
      for (std::size_t j = 0; j < i && rule_ != Rule::Cells; ++j) {
        if (!graph_.edges.contains(around[i], around[j]))
          fill += rule_ == Rule::WeightedFill ? size * problem_.sizes[around[j]] : 1;
      }
    }
    const auto degree = static_cast<double>(around.size());
    work += 20 + (rule_ == Rule::Cells ? degree : degree * degree);
    if (rule_ == Rule::Cells) return cells;
    // On a lattice, greed opens many holes whose rims must meet in the end. One front that moves across it is narrower.
    if (rule_ == Rule::Sweep) return fill == 0 || degree <= 2 ? 0 : rank_[variable];
    if (rule_ == Rule::FillPerNeighbour) fill /= degree + 1;
    return fill + 1e-3 * std::sqrt(std::sqrt(std::sqrt(cells)));
  }

  void rescore(Variable variable) {
    double value = score(variable);
    if (seed_ != 0) value *= 1 + runtime::uniform_at(seed_, variable) * (rule_ == Rule::Cells ? 2 : 0.5);
    queue_.push({value, variable, ++version_[variable], static_cast<std::uint32_t>(roles_[variable])});
  }

  void eliminate(Variable variable, EliminationOrder& order) {
    if (graph_.degree[variable] > widest) {
      order.cells = infinity;
      return;
    }
    const Scope clique = neighbours(variable);
    gone_[variable] = 1;
    changed_.assign(clique.begin(), clique.end());
    double cells = problem_.sizes[variable];
    for (const Variable neighbour : clique) {
      --graph_.degree[neighbour];
      cells *= problem_.sizes[neighbour];
    }
    for (std::size_t i = 0; i < clique.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (graph_.join(clique[i], clique[j]) && rule_ != Rule::Cells) note_common_neighbours(clique[i], clique[j]);
      }
    }
    std::ranges::sort(changed_);
    changed_.erase(std::unique(changed_.begin(), changed_.end()), changed_.end());
    for (const Variable each : changed_) rescore(each);
    work += static_cast<double>(30 + clique.size() * clique.size());
    order.variables.push_back(variable);
    order.cells += cells;
  }

  void note_common_neighbours(Variable a, Variable b) {
    if (graph_.degree[a] > graph_.degree[b]) std::swap(a, b);
    for (const Variable other : neighbours(a)) {
      if (other != b && graph_.edges.contains(other, b)) changed_.push_back(other);
    }
    work += 3.0 * graph_.degree[a];
  }

  const Problem& problem_;
  std::span<const Role> roles_;
  Graph graph_;
  Rule rule_;
  std::uint64_t seed_;
  std::vector<std::uint32_t> version_;
  std::vector<std::uint8_t> gone_;
  std::priority_queue<Entry> queue_;
  std::vector<Variable> changed_;
  std::vector<double> rank_;  ///< For Rule::Sweep.
};

}  // namespace

std::vector<Variable> sweep_order(const Problem& problem) { return sweep_of(problem, graph_of(problem)); }

EliminationOrder rough_order(const Problem& problem, std::span<const Role> roles) {
  return Greedy(problem, roles, graph_of(problem), Rule::Cells, 0).run(hopeless_cells);
}

EliminationOrder greedy_order(const Problem& problem, std::span<const Role> roles, std::uint64_t trial, double bound,
                              double& work) {
  Greedy greedy(problem, roles, graph_of(problem), static_cast<Rule>(trial % rules), trial < rules ? 0 : trial);
  EliminationOrder order = greedy.run(bound);
  work += greedy.work;
  return order;
}

EliminationOrder find_order(const Problem& problem, std::span<const Role> roles, double uses, double bound,
                            const std::function<bool(const EliminationOrder&)>& stops_at_first, double most_work) {
  // A unit of work here takes about as long as a cell does there.
  constexpr double share = 0.25;
  EliminationOrder best{.cells = infinity};
  double work = 0;
  std::uint64_t last_gain = 0;
  // Where functions have most of the cells, those are mostly skipped, and no measure of the order.
  double in_functions = 0;
  for (const Problem::Input& input : problem.inputs)
    in_functions += input.function.empty() ? 0 : static_cast<double>(problem.cells(input.scope));
  for (std::uint64_t trial = 0;; ++trial) {
    double last_work = 0;
    // The widest cliques take most of the time to order, and a rival need not wait for them.
    const double first_bound = trial == 0 && stops_at_first ? hopeless_cells : infinity;
    EliminationOrder order = greedy_order(problem, roles, trial, std::min({best.cells, bound, first_bound}), last_work);
    if (order.cells < 0.98 * best.cells) last_gain = trial;
    if (order.cells < best.cells) best = std::move(order);
    work += last_work;
    if (trial == 0 && stops_at_first && stops_at_first(best)) return best;
    constexpr double worth_a_sweep = 1e6;
    if (trial == 0 && uses > 0 && best.cells > worth_a_sweep) {
      order = Greedy(problem, roles, graph_of(problem), Rule::Sweep, 0).run(std::min(best.cells, bound));
      if (order.cells < best.cells) best = std::move(order);
    }
    runtime::poll();
    const double patience = best.cells < 1e6 ? 30 : 300;
    if (uses == 0 || best.cells < 2 * in_functions ||
        work + last_work > std::min(share * uses * best.cells, most_work) || (best.cells > 1e18 && trial >= rules) ||
        static_cast<double>(trial - last_gain) > patience) {
      return best;
    }
  }
}

}  // namespace qbn::elimination
