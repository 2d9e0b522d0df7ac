#include "compiler/infer/elimination/layout.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/infer/elimination/kernels.h"
#include "runtime/memory.h"

namespace qbn::elimination {
namespace {

using Contraction = Schedule::Contraction;
constexpr TableId one = Schedule::one;

// Smaller contractions take less time than laying them out would.
constexpr double least_terms = 2048;
// So many vectors of an operand stay in the first cache while they are used again.
constexpr std::size_t most_summed = 128;
// Beside gathering one cell: a product in the lanes, and one with both factors gathered.
constexpr double a_product = 0.25;
constexpr double a_gathered_product = 1.8;

bool contains(const Scope& scope, Variable variable) { return std::ranges::find(scope, variable) != scope.end(); }

/// The scope with the lanes innermost, whether it had them or not.
Scope ending_with(const Scope& scope, const Scope& lanes) {
  Scope moved;
  std::ranges::copy_if(scope, std::back_inserter(moved), [&](Variable v) { return !contains(lanes, v); });
  moved.insert(moved.end(), lanes.begin(), lanes.end());
  return moved;
}

class Layout {
 public:
  Layout(const Problem& problem, Schedule& schedule)
      : problem_(problem),
        schedule_(schedule),
        steps_(std::exchange(schedule.contractions, {})),
        readers_(schedule.tables.size()),
        latest_(schedule.tables.size()) {
    std::iota(latest_.begin(), latest_.end(), 0);
    for (const Contraction& step : steps_) {
      for (const TableId operand : {step.a, step.b}) {
        if (operand != one && is_large(step)) readers_[operand].push_back(step.out);
      }
    }
  }

  void run() {
    const std::size_t forward_count = schedule_.forward_count;
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      add(steps_[i]);
      if (i + 1 == forward_count) schedule_.forward_count = schedule_.contractions.size();
    }
  }

 private:
  [[nodiscard]] const Scope& scope(TableId table) const { return schedule_.tables[table].scope; }
  [[nodiscard]] double cells(const Scope& scope) const { return static_cast<double>(problem_.cells(scope)); }
  [[nodiscard]] bool is_large(const Contraction& step) const {
    return schedule_.tables[step.a].child < 0 && schedule_.tables[step.b].child < 0 &&
           terms_of(problem_, schedule_, step) >= least_terms;
  }

  TableId add_table(Scope scope) {
    const std::size_t size = problem_.cells(scope);
    schedule_.tables.push_back({Schedule::Table::Kind::Result, std::move(scope), size});
    return static_cast<TableId>(schedule_.tables.size() - 1);
  }

  /// The cells of the tables that will be made from this one in a row while they keep the variable.
  [[nodiscard]] double life(TableId table, Variable variable) const {
    double total = 0;
    for (int ahead = 0; ahead < 16; ++ahead) {
      TableId largest = one;
      for (const TableId out : readers_[table]) {
        if (schedule_.tables[out].cells > schedule_.tables[largest].cells) largest = out;
      }
      table = largest;
      if (!contains(scope(table), variable)) break;
      total += cells(scope(table));
    }
    return total;
  }

  /// The innermost variables, as few as fill the lanes. None if all of them are too few.
  [[nodiscard]] Scope lanes_of(const Scope& scope) const {
    auto first = scope.end();
    std::size_t run = 1;
    while (first != scope.begin() && !fills_lanes(run)) run *= problem_.sizes[*--first];
    return run < vector_lanes ? Scope{} : Scope(first, scope.end());
  }

  /// Those that will stay longest, among the kept variables of `from`.
  [[nodiscard]] Scope lasting_lanes(const Scope& from, TableId out) const {
    std::vector<std::pair<double, Variable>> ranked;
    for (const Variable v : from) ranked.emplace_back(contains(scope(out), v) ? life(out, v) : -1, v);
    std::ranges::stable_sort(ranked, {}, &std::pair<double, Variable>::first);
    Scope sorted;
    for (const auto& each : ranked) sorted.push_back(each.second);
    return lanes_of(sorted);
  }

  [[nodiscard]] bool suits(TableId operand, const Scope& lanes) const {
    const Scope& own = scope(operand);
    return std::ranges::none_of(lanes, [&](Variable v) { return contains(own, v); }) ||
           (own.size() >= lanes.size() && std::equal(lanes.rbegin(), lanes.rend(), own.rbegin()));
  }

  /// Of a step that reads the `latest` of its operands.
  [[nodiscard]] double cost_with(const Contraction& step, const Scope& lanes) const {
    const Scope& out = scope(step.out);
    const double all = cells(ending_with(out, lanes));
    const bool has_second_step = all > cells(out);
    const double terms = terms_of(problem_, schedule_, step);
    if (lanes.empty() || (has_second_step && step.b == one && all == terms)) return a_gathered_product * terms;
    double cost = a_product * terms / lane_use(problem_.cells(lanes)) + (has_second_step ? all + cells(out) : 0);
    for (const TableId operand : {step.a, step.b})
      cost += suits(operand, lanes) ? 0 : cells(ending_with(scope(operand), lanes));
    // The next step would have to copy the result.
    const auto goes_next = [&](Variable v) { return life(step.out, v) == 0; };
    return cost + (!has_second_step && !readers_[step.out].empty() && std::ranges::any_of(lanes, goes_next) ? all : 0);
  }

  /// Empty if gathering each term costs least.
  [[nodiscard]] Scope choose_lanes(const Contraction& step) const {
    Scope best;
    double least = cost_with(step, best);
    const auto consider = [&](const Scope& lanes) {
      if (const double cost = cost_with(step, lanes); cost < least) std::tie(least, best) = std::pair(cost, lanes);
    };
    for (const TableId operand : {step.a, step.b}) consider(lanes_of(scope(operand)));
    for (const TableId table : {step.a, step.b, step.out}) consider(lasting_lanes(scope(table), step.out));
    return best;
  }

  /// Later steps read a copy in place of its source, unless it has more cells.
  TableId fit(TableId source, TableId operand, const Scope& lanes) {
    if (suits(operand, lanes)) return operand;
    const TableId copy = add_table(ending_with(scope(operand), lanes));
    schedule_.contractions.push_back({copy, operand, one, {}});
    if (source < std::ssize(latest_) && scope(copy).size() == scope(operand).size()) latest_[source] = copy;
    return copy;
  }

  void add(const Contraction& given) {
    Contraction step = given;
    for (TableId* operand : {&step.a, &step.b})
      *operand = *operand < std::ssize(latest_) ? latest_[*operand] : *operand;
    if (!is_large(step)) return schedule_.contractions.push_back(std::move(step));
    const Scope lanes = choose_lanes(step);
    if (lanes.empty()) {
      schedule_.tables[step.out].scope = ending_with(scope(step.out), lasting_lanes(scope(step.out), step.out));
      return schedule_.contractions.push_back(std::move(step));
    }
    step.a = fit(given.a, step.a, lanes);
    step.b = fit(given.b, step.b, lanes);

    // The terms follow the larger operand, and a long sum leaves its outer variables for later.
    const Scope& larger = scope(cells(scope(step.a)) < cells(scope(step.b)) ? step.b : step.a);
    std::ranges::stable_sort(step.eliminated, {}, [&](Variable v) { return std::ranges::find(larger, v); });
    Scope later;
    std::ranges::copy_if(step.eliminated, std::back_inserter(later), [&](Variable v) { return contains(lanes, v); });
    Scope kept = ending_with(scope(step.out), lanes);
    step.eliminated = ending_with(step.eliminated, later);
    step.eliminated.resize(step.eliminated.size() - later.size());
    while (step.eliminated.size() > 1 && problem_.cells(step.eliminated) > most_summed &&
           8 * cells(kept) * problem_.sizes[step.eliminated[0]] <= cells(larger)) {
      kept.insert(kept.begin() + std::ssize(later) -
                      std::ranges::count_if(later, [&](Variable v) { return contains(lanes, v); }),
                  step.eliminated[0]);
      later.push_back(step.eliminated[0]);
      step.eliminated.erase(step.eliminated.begin());
    }
    if (later.empty()) {
      schedule_.tables[step.out].scope = std::move(kept);
      return schedule_.contractions.push_back(std::move(step));
    }
    step.out = add_table(std::move(kept));
    schedule_.contractions.push_back(step);
    add({given.out, step.out, one, std::move(later), given.maximises});
  }

  const Problem& problem_;
  Schedule& schedule_;
  std::vector<Contraction> steps_;
  std::vector<boost::container::small_vector<TableId, 2>> readers_;  ///< By table: the large ones made from it.
  std::vector<TableId> latest_;                                      ///< By table: its newest copy, or itself.
};

}  // namespace

double lane_use(std::size_t run) {
  return static_cast<double>(run) / static_cast<double>(runtime::round_up(run, vector_lanes));
}

bool fills_lanes(std::size_t run) { return run >= vector_lanes && lane_use(run) >= 0.75; }

Schedule lay_out(const Problem& problem, Schedule schedule) {
  if (terms_of(problem, schedule) > 50 * least_terms) Layout(problem, schedule).run();
  return schedule;
}

}  // namespace qbn::elimination
