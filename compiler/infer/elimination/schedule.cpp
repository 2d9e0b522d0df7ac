#include "compiler/infer/elimination/schedule.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace qbn::elimination {
namespace {

using Kind = Schedule::Table::Kind;
constexpr TableId one = Schedule::one;
constexpr TableId none = -1;

bool contains(const Scope& scope, Variable variable) { return std::ranges::find(scope, variable) != scope.end(); }

// Summing a small term out of a partial sum first would leave a full table over both sums. So a variable
// that is only in one function goes just after the first of that function's larger ones.
std::vector<Variable> with_terms_last(const Task& task, const Problem& problem, std::vector<Variable> order) {
  if (!problem.has_wide_function()) return order;
  std::vector<std::size_t> rank(problem.sizes.size());
  std::vector<int> links(problem.sizes.size());
  for (std::size_t i = 0; i < order.size(); ++i) rank[order[i]] = 2 * i;
  for (const Problem::Input& input : problem.inputs) {
    for (const Variable variable : input.scope) links[variable] += input.scope.size() > 1 ? 1 : 0;
  }
  for (const Problem::Input& input : problem.inputs) {
    for (const Variable term : input.function.empty() ? Scope{} : input.scope) {
      std::optional<Variable> first;
      for (const Variable other : input.scope) {
        if (problem.is_free(other) && problem.sizes[other] > problem.sizes[term] &&
            (!first || rank[other] < rank[*first]))
          first = other;
      }
      if (first && links[term] == 1 && task.roles[*first] == task.roles[term])
        rank[term] = std::max(rank[term], rank[*first] + 1);
    }
  }
  std::ranges::stable_sort(order, {}, [&](Variable variable) { return rank[variable]; });
  return order;
}

class Scheduler {
 public:
  Scheduler(const Task& task, const Problem& problem, const EliminationOrder& order)
      : task_(task),
        problem_(problem),
        merges_(order.merges),
        position_(problem.sizes.size()),
        occurrences_(problem.sizes.size()),
        buckets_(order.variables.size()) {
    for (std::int32_t next = 0; const Variable variable : with_terms_last(task, problem, order.variables))
      position_[variable] = next++;
    plan_.tables.reserve(4 * problem.inputs.size() + 8);
    plan_.contractions.reserve(4 * problem.inputs.size());
    plan_.tables.push_back({Kind::One});
  }

  Schedule run_for_message(std::optional<std::size_t> outer, bool leave_cells_out) {
    is_message_ = true;
    leaves_cells_out_ = leave_cells_out;
    eliminate_all(outer);
    if (!scalars_.empty()) kept_.push_back(scalars_.size() == 1 ? scalars_[0] : multiply_all(scalars_, false));
    plan_.evidence = multiply_all(kept_, true);
    plan_.forward_count = plan_.contractions.size();
    if (task_.goal == Goal::Counts) plan_.total = contract(plan_.evidence, outer_, {});
    if (task_.goal == Goal::Marginals || task_.goal == Goal::Counts) add_marginals({plan_.evidence}, outer_);
    return std::move(plan_);
  }

  Schedule run() {
    eliminate_all(std::nullopt);
    if (task_.goal == Goal::Joint) {
      const TableId joint = multiply_all(kept_, true);
      plan_.results.push_back(joint);
      scalars_.push_back(contract(joint, one, {}));
    }
    const std::vector<TableId> roots = scalars_;
    plan_.evidence = multiply_all(scalars_, false);
    plan_.forward_count = plan_.contractions.size();
    if (task_.goal == Goal::Marginals || task_.goal == Goal::Counts) add_marginals(roots, one);
    return std::move(plan_);
  }

 private:
  [[nodiscard]] const Scope& scope(TableId table) const { return plan_.tables[table].scope; }

  TableId add_table(Kind kind, Scope scope, std::size_t source = -1) {
    const std::size_t cells = problem_.cells(scope);
    plan_.tables.push_back({kind, std::move(scope), cells, static_cast<std::int32_t>(source)});
    return static_cast<TableId>(plan_.tables.size() - 1);
  }

  void eliminate_all(std::optional<std::size_t> outer) {
    const auto add = [&](Kind kind, Scope scope, std::size_t source) {
      for (const Variable variable : scope) ++occurrences_[variable];
      const TableId table = add_table(kind, std::move(scope), source);
      if (merges_.empty()) place(table);
    };
    for (std::size_t i = 0; i < problem_.inputs.size(); ++i) {
      Scope free;
      std::ranges::copy_if(problem_.inputs[i].scope, std::back_inserter(free),
                           [&](Variable v) { return problem_.is_free(v); });
      if (i == outer) {
        outer_ = add_table(Kind::Input, std::move(free), i);
      } else {
        add(Kind::Input, std::move(free), i);
        if (!problem_.inputs[i].function.empty()) plan_.tables.back().child = problem_.inputs[i].scope.back();
      }
    }
    for (std::size_t c = 0; c < problem_.columns.size(); ++c) {
      if (problem_.is_free(problem_.columns[c].variable)) add(Kind::Indicator, {problem_.columns[c].variable}, c);
    }
    if (!merges_.empty()) follow_merges();
    for (auto& bucket : buckets_) {
      if (!bucket.empty()) place(eliminate(bucket));
    }
  }

  /// They may have been made before further evidence took some inputs and variables away.
  void follow_merges() {
    std::vector<TableId> inputs(task_.graph.factors.size() + problem_.sizes.size(), one);
    for (TableId table = 1; table < std::ssize(plan_.tables); ++table)
      inputs[problem_.inputs[plan_.tables[table].source].name] = table;
    std::vector<TableId> merged;
    const auto take = [&](EliminationOrder::Operand operand) {
      using enum EliminationOrder::Operand::Kind;
      return operand.kind == None ? one : std::exchange((operand.kind == Input ? inputs : merged)[operand.index], one);
    };
    const auto is_alone = [&](Variable v) { return occurrences_[v] == 1 && task_.roles[v] != Role::Kept; };
    for (const auto& [left, right] : merges_) {
      TableId a = take(left);
      TableId b = take(right);
      if (a == one) std::swap(a, b);
      if (b != one || std::ranges::any_of(scope(a), is_alone)) a = multiply(a, b);
      if (a != one && scope(a).empty()) place(std::exchange(a, one));
      merged.push_back(a);
    }
    for (const auto* tables : {&inputs, &merged}) {
      for (const TableId table : *tables) {
        if (table != one) place(table);
      }
    }
  }

  void place(TableId table) {
    if (scope(table).empty()) return scalars_.push_back(table);
    const Variable first = std::ranges::min(scope(table), {}, [&](Variable v) { return position_[v]; });
    if (task_.roles[first] == Role::Kept) return kept_.push_back(table);
    buckets_[position_[first]].push_back(table);
  }

  [[nodiscard]] Scope joint_scope(TableId a, TableId b) const {
    Scope joint = scope(a);
    for (const Variable variable : scope(b)) {
      if (!contains(scope(a), variable)) joint.push_back(variable);
    }
    return joint;
  }

  /// Eliminates whatever `keep` lacks.
  TableId contract(TableId a, TableId b, const Scope& keep, bool maximises = false) {
    Scope kept;
    Scope eliminated;
    for (const Variable variable : joint_scope(a, b))
      (contains(keep, variable) ? kept : eliminated).push_back(variable);
    const auto by_position = [&](Variable v) { return position_[v]; };
    std::ranges::sort(kept, {}, by_position);
    std::ranges::sort(eliminated, {}, by_position);
    const TableId out = add_table(Kind::Result, std::move(kept));
    plan_.contractions.push_back({out, a, b, std::move(eliminated), maximises});
    return out;
  }

  /// Multiplies two tables, and eliminates the variables that no other table has.
  TableId multiply(TableId a, TableId b) {
    for (const Variable variable : scope(b)) occurrences_[variable] -= contains(scope(a), variable) ? 1 : 0;
    Scope keep = joint_scope(a, b);
    const bool sums = std::ranges::any_of(keep, [&](Variable v) { return task_.roles[v] == Role::Summed; });
    const Role now = sums ? Role::Summed : Role::Maximised;
    const auto goes = [&](Variable v) { return occurrences_[v] == 1 && task_.roles[v] == now; };
    // Tracing back scores every combination of the variables that one step eliminates. A function's child has many
    // states, so it is left for a step of its own unless it is the only one to go.
    const bool goes_alone = std::ranges::count_if(keep, goes) == 1;
    const auto waits = [&](Variable v) {
      return !goes_alone && (v == plan_.tables[a].child || (plan_.tables[a].child < 0 && v == plan_.tables[b].child));
    };
    keep.erase(std::ranges::remove_if(keep, [&](Variable v) { return goes(v) && !waits(v); }).begin(), keep.end());
    return contract(a, b, keep, !sums);
  }

  /// With `always`, the result is a table of its own even if there is nothing to multiply.
  TableId multiply_all(std::vector<TableId>& tables, bool always) {
    if (tables.empty()) tables.push_back(one);
    if (tables.size() == 1)
      return always || plan_.tables[tables[0]].kind != Kind::Result ? multiply(tables[0], one) : tables[0];
    // The smallest are at the back. Among the last few, the cheapest pair goes first.
    std::ranges::stable_sort(tables, std::greater{}, [&](TableId table) { return plan_.tables[table].cells; });
    while (tables.size() > 1) {
      constexpr std::size_t window = 6;
      const std::size_t size = tables.size();
      std::pair best{size - 2, size - 1};
      std::size_t fewest = ~std::size_t{0};
      for (std::size_t i = size - 1; size > 2 && i-- > size - std::min(size, window);) {
        for (std::size_t j = i + 1; j < size; ++j) {
          std::size_t cells = plan_.tables[tables[i]].cells;
          for (const Variable v : scope(tables[j])) cells *= contains(scope(tables[i]), v) ? 1 : problem_.sizes[v];
          if (cells < fewest) std::tie(fewest, best) = std::pair(cells, std::pair(i, j));
        }
      }
      tables[best.first] = multiply(tables[best.first], tables[best.second]);
      tables.erase(tables.begin() + static_cast<std::ptrdiff_t>(best.second));
    }
    return tables[0];
  }

  TableId eliminate(std::vector<TableId>& bucket) {
    const auto index = static_cast<std::int32_t>(&bucket - buckets_.data());
    TableId product = multiply_all(bucket, true);
    // A maximised variable has to wait if this product still had something to sum.
    while (!scope(product).empty() && position_[scope(product)[0]] == index) product = multiply(product, one);
    return product;
  }

  /// The table from which each target's marginal is cheapest to take.
  [[nodiscard]] std::vector<TableId> marginal_sources() const {
    std::vector<std::size_t> cost(plan_.tables.size());
    cost[plan_.evidence] = plan_.tables[plan_.evidence].cells;
    for (const auto& [out, a, b, eliminated, maximises] : plan_.contractions) {
      // The derivative of an input is needed for nothing else.
      for (const TableId operand : {a, b}) {
        cost[operand] = plan_.tables[operand].cells;
        if (plan_.tables[operand].kind != Kind::Result)
          cost[operand] += plan_.tables[out].cells * problem_.cells(eliminated);
      }
    }
    std::vector<TableId> sources(problem_.sizes.size(), none);
    for (TableId table = 1; table < std::ssize(plan_.tables); ++table) {
      for (const Variable variable : scope(table)) {
        if (table == outer_) continue;
        if (sources[variable] == none || cost[table] < cost[sources[variable]]) sources[variable] = table;
      }
    }
    return sources;
  }

  /// By table. Outside a time step, a table that the evidence leaves one cell of needs no arithmetic.
  [[nodiscard]] std::vector<std::int32_t> counted_tables() const {
    std::vector<std::int32_t> counted(plan_.tables.size(), -1);
    for (std::size_t i = 0; i < problem_.counted.size() && task_.goal == Goal::Counts; ++i) {
      const TableId table = problem_.counted[i].input + 1;
      if (table != one && (is_message_ || !scope(table).empty())) counted[table] = static_cast<std::int32_t>(i);
    }
    return counted;
  }

  void add_counts(TableId input, TableId outer, TableId other, std::size_t position) {
    const Scope all = scope(input);
    plan_.results.push_back(leaves_cells_out_ ? contract(outer, other, all)
                                              : contract(input, differentiate(input, outer, other), all));
    plan_.counted.push_back(position);
  }

  void add_marginals(const std::vector<TableId>& roots, TableId outer) {
    const std::vector<TableId> sources = marginal_sources();
    std::vector<Scope> wanted(plan_.tables.size());
    std::vector<bool> needed(plan_.tables.size());
    for (const NodeId node : task_.targets) {
      const auto target = static_cast<Variable>(node);
      if (!problem_.is_free(target)) continue;
      wanted[sources[target]].push_back(target);
      needed[sources[target]] = true;
    }
    const std::vector<std::int32_t> counted = counted_tables();
    for (std::size_t table = 0; table < counted.size(); ++table) needed[table] = needed[table] || counted[table] >= 0;
    for (const auto& step : plan_.contractions) needed[step.out] = needed[step.out] || needed[step.a] || needed[step.b];

    // Each marginal is normalised by itself, so the other components' factor can be left out.
    std::vector<TableId> derivative(plan_.tables.size(), none);
    for (const TableId root : roots) add_marginals_of(root, derivative[root] = outer, wanted[root]);
    for (std::size_t i = plan_.forward_count; i-- > 0;) {
      const auto [out, a, b] = std::tuple(plan_.contractions[i].out, plan_.contractions[i].a, plan_.contractions[i].b);
      if (derivative[out] == none) continue;
      for (const auto& [operand, other] : {std::pair(a, b), std::pair(b, a)}) {
        if (!needed[operand]) continue;
        if (counted[operand] >= 0) {
          add_counts(operand, derivative[out], other, counted[operand]);
          continue;
        }
        derivative[operand] = differentiate(operand, derivative[out], other);
        add_marginals_of(operand, derivative[operand], wanted[operand]);
      }
    }
  }

  TableId differentiate(TableId operand, TableId outer, TableId other) {
    if (other == one) return outer;
    const auto is_kept = [&](Variable variable) { return contains(scope(operand), variable); };
    if (outer == one && std::ranges::all_of(scope(other), is_kept)) return other;
    const TableId result = contract(outer, other, Scope(scope(operand)));
    plan_.tables[result].primal = operand;
    return result;
  }

  // Halving the targets reads a large table twice, and not once for each of them.
  void add_marginals_of(TableId a, TableId b, const Scope& targets) {
    if (targets.empty()) return;
    if (targets.size() == 1) return plan_.results.push_back(contract(a, b, targets));
    const auto middle = targets.begin() + std::ssize(targets) / 2;
    for (const Scope& half : {Scope(targets.begin(), middle), Scope(middle, targets.end())}) {
      if (half.size() == 1) {
        add_marginals_of(a, b, half);
      } else {
        add_marginals_of(contract(a, b, half), one, half);
      }
    }
  }

  const Task& task_;
  const Problem& problem_;
  std::span<const std::array<EliminationOrder::Operand, 2>> merges_;
  Schedule plan_;
  std::vector<std::int32_t> position_;
  std::vector<std::int32_t> occurrences_;  ///< In how many tables that are still to be multiplied.
  std::vector<std::vector<TableId>> buckets_;
  std::vector<TableId> scalars_;
  std::vector<TableId> kept_;
  TableId outer_ = one;
  bool is_message_ = false;
  bool leaves_cells_out_ = false;
};

}  // namespace

std::vector<double> indicator_window(std::size_t states) {
  std::vector<double> window(2 * states - 1);
  window[states - 1] = 1;
  window.resize(3 * states - 1, 1);
  return window;
}

double terms_of(const Problem& problem, const Schedule& schedule, const Schedule::Contraction& step) {
  const Variable child = std::max(schedule.tables[step.a].child, schedule.tables[step.b].child);
  return static_cast<double>(schedule.tables[step.out].cells) * static_cast<double>(problem.cells(step.eliminated)) /
         (child < 0 ? 1 : problem.sizes[child]);
}

double terms_of(const Problem& problem, const Schedule& schedule) {
  double terms = 0;
  for (const Schedule::Contraction& step : schedule.contractions) terms += terms_of(problem, schedule, step);
  return terms;
}

Schedule make_schedule(const Task& task, const Problem& problem, const EliminationOrder& order) {
  return Scheduler(task, problem, order).run();
}

Schedule make_message_schedule(const Task& task, const Problem& problem, const EliminationOrder& order,
                               std::optional<std::size_t> outer, bool leave_cells_out) {
  return Scheduler(task, problem, order).run_for_message(outer, leave_cells_out);
}

}  // namespace qbn::elimination
