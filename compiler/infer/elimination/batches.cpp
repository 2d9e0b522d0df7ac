#include "compiler/infer/elimination/batches.h"

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <map>

#include "runtime/random.h"

namespace qbn::elimination {
namespace {

constexpr std::size_t most_plans = 16;
constexpr std::ptrdiff_t most_shared_sets = 256;

}  // namespace

BatchPlanner::BatchPlanner(const Task& task, Kernels& kernels, const Propagator& base, std::vector<NodeId> columns)
    : task_(task),
      base_(base),
      probe_(task, kernels, base),
      columns_(std::move(columns)),
      ever_blank_(columns_.size()) {}

const SharedPlan* BatchPlanner::plan_for(std::span<const State> row) const {
  for (const SharedPlan* shared : cheapest_first_) {
    const std::vector<Column>& columns = shared->plan.problem.columns;
    const State unknown_set = CaseTable::one_of(shared->plan.problem.sets.size());
    std::size_t c = 0;
    while (c < row.size() && (row[c] >= 0 || (columns[c].may_be_blank && row[c] > unknown_set))) ++c;
    if (c == row.size()) return shared;
  }
  return nullptr;
}

void BatchPlanner::assign(Batch& batch, double rows_left) {
  const auto row = [&](std::size_t r) { return batch.row(columns_, r).cells; };
  std::vector<std::size_t> alone;
  const auto assign_all = [&] {
    alone.clear();
    batch.plans.resize(batch.rows);
    for (std::size_t r = 0; r < batch.rows; ++r) {
      batch.plans[r] = plan_for(row(r));
      if (batch.plans[r] == nullptr) alone.push_back(r);
    }
  };
  assign_all();
  rows_alone_ += static_cast<double>(alone.size());
  // Reviews grow rarer, so that they never take much of the time.
  if (alone.empty() || rows_left < fewest_to_share || rows_alone_ < next_review_ || !base_.consistent()) return;
  next_review_ = 4 * rows_alone_;

  if (batch.sets != nullptr)
    sets_.assign(batch.sets->begin(), batch.sets->begin() + std::min(std::ssize(*batch.sets), most_shared_sets));
  std::map<Blanks, std::size_t> patterns;
  for (const std::size_t r : alone) {
    Blanks blanks(columns_.size());
    for (std::size_t c = 0; c < blanks.size(); ++c) ever_blank_[c] = (blanks[c] = row(r)[c] < 0) || ever_blank_[c];
    ++patterns[blanks];
  }
  const double scale = rows_left / static_cast<double>(batch.rows);
  const double seconds = seconds_alone_ =
      planning_seconds(task_.graph) + probe_.seconds_for(batch.row(columns_, alone[alone.size() / 2]));
  const auto& [commonest, count] =
      *std::ranges::max_element(patterns, {}, [](const auto& entry) { return entry.second; });
  if (2 * count > alone.size()) {
    consider(commonest, scale * static_cast<double>(count), seconds);
    assign_all();
  }
  if (alone.empty() || patterns.size() == 1) return;
  // Where blanks are all over the place, the other columns will soon have some too.
  if (2 * static_cast<std::size_t>(std::ranges::count(ever_blank_, true)) > ever_blank_.size())
    ever_blank_.assign(columns_.size(), true);
  consider(ever_blank_, scale * static_cast<double>(alone.size()), seconds);
  assign_all();
}

void BatchPlanner::plan_ahead(double tolerated) {
  if (!base_.consistent()) return;
  constexpr double rows = rows_ahead;
  seconds_alone_ = std::numeric_limits<double>::infinity();
  consider(Blanks(columns_.size(), false), rows, seconds_alone_);
  if (plans_.empty() || columns_.empty()) return;
  seconds_alone_ = planning_seconds(task_.graph) + cell_alone * plans_[0].plan.terms;
  consider(Blanks(columns_.size(), true), rows, tolerated / vector_lanes * seconds_alone_);
}

double BatchPlanner::seconds_with(const SharedPlan* shared) const {
  return shared != nullptr ? cell_shared * shared->plan.terms : seconds_alone_;
}

void BatchPlanner::consider(const Blanks& blanks, double rows, double seconds_alone) {
  if (rows < fewest_to_share || plans_.size() == most_plans) return;
  // A shared plan spells functions out, with a cell for every state.
  constexpr std::size_t most_spelt_out = 20'000'000;
  if (task_.graph.cells_of_functions() > most_spelt_out) return;
  std::vector<Column> columns;
  for (std::size_t c = 0; c < blanks.size(); ++c) columns.push_back({static_cast<Variable>(columns_[c]), blanks[c]});
  Problem problem = reduce(task_, base_, {}, std::move(columns));
  problem.sets = sets_;
  const auto shared_seconds = [&](double cells) { return cells * (sharing_a_cell + cell_shared * rows); };
  // A better order seldom saves more than this, so a quick one can rule sharing out.
  constexpr double best_gain = 4;
  const double gain_needed = shared_seconds(find_order(problem, task_.roles, 0).cells) / (seconds_alone * rows);
  if (gain_needed > best_gain) return;
  // The search may be in vain, so its effort follows the cheaper of the two ways.
  const EliminationOrder order =
      find_order(problem, task_.roles, rows * cell_shared / cell_alone / std::max(gain_needed, 1.0));
  if (shared_seconds(order.cells) >= seconds_alone * rows) return;
  Schedule schedule = make_schedule(task_, problem, order);
  const Demand demand = demand_of(task_, problem, schedule);
  constexpr double most_terms = 2e8;
  if (demand.terms > most_terms || bytes_of(demand, vector_lanes) + 28 * demand.terms > task_.memory) return;
  const Arithmetic arithmetic = task_.goal == Goal::Best ? Arithmetic::Logarithms : Arithmetic::Scaled;
  const SharedPlan& shared =
      plans_.emplace_back(task_, make_plan(task_, std::move(problem), std::move(schedule), arithmetic, vector_lanes));
  size.note(shared.plan);
  cheapest_first_.push_back(&shared);
  std::ranges::stable_sort(cheapest_first_, {}, [](const SharedPlan* each) { return each->plan.terms; });
  next_review_ = rows_alone_ + 4 * vector_lanes;
}

void BatchSolver::solve(const Batch& batch, const std::function<void(std::size_t, const Result&)>& take) {
  // Results wait for their turn only within a window, which keeps them in the cache.
  const bool uniform = std::ranges::adjacent_find(batch.plans, std::not_equal_to{}) == batch.plans.end();
  const std::size_t window = !uniform ? 16 * vector_lanes : batch.plans[0] != nullptr ? vector_lanes : 1;
  results_.resize(std::max(results_.size(), window));
  for (auto& group : groups_) group.second.clear();
  for (window_start_ = 0; window_start_ < batch.rows; window_start_ += window) {
    const std::size_t end = std::min(batch.rows, window_start_ + window);
    for (std::size_t row = window_start_; row < end; ++row) {
      if (batch.plans[row] == nullptr) {
        solve_alone(batch, row);
        continue;
      }
      auto group = std::ranges::find(groups_, batch.plans[row], [](const auto& each) { return each.first; });
      if (group == groups_.end()) group = groups_.insert(group, {batch.plans[row], {}});
      group->second.push_back(row);
    }
    for (auto& [shared, rows] : groups_) {
      for (std::size_t first = 0; first < rows.size(); first += vector_lanes) {
        solve_together(batch, *shared,
                       std::span(rows).subspan(first, std::min<std::size_t>(vector_lanes, rows.size() - first)));
      }
      rows.clear();
    }
    for (std::size_t row = window_start_; row < end; ++row) take(row, results_[row - window_start_]);
  }
}

Draws Batch::draws_for(const Task& task, std::size_t row) const {
  if (task.goal != Goal::Samples) return {};
  return {task.count, runtime::derive_key(task.seed, first_row + row), {}};
}

void BatchSolver::solve_alone(const Batch& batch, std::size_t row) {
  alone(batch.row(columns_, row), batch.draws_for(task_, row),
        batch.plans[row] == nullptr ? batch.rows_left * static_cast<double>(std::ranges::count(batch.plans, nullptr)) /
                                          static_cast<double>(batch.rows)
                                    : 1,
        results_[row - window_start_]);
}

void BatchSolver::solve_together(const Batch& batch, const SharedPlan& shared, std::span<const std::size_t> rows) {
  Machine& machine = cases.machine;
  const std::size_t width = columns_.size();
  std::array<const State*, vector_lanes> cells{};
  for (std::size_t lane = 0; lane < vector_lanes; ++lane)
    cells[lane] = batch.cells.data() + rows[std::min(lane, rows.size() - 1)] * width;
  const auto impossible = shared.load(cells, machine);
  machine.run(shared.plan, kernels_.for_plan(shared.plan, batch.rows_left / vector_lanes));
  std::vector<std::size_t> again;
  for (int lane = 0; lane < std::ssize(rows); ++lane) {
    const std::size_t row = rows[lane];
    Result& result = results_[row - window_start_];
    if (impossible[lane]) {
      result.reset();
    } else if (machine.underflowed(shared.plan, lane)) {
      again.push_back(row);
    } else {
      result.reset();
      shared.reader.read(machine, lane, batch.cells.subspan(row * width, width), batch.draws_for(task_, row), result);
    }
  }
  for (const std::size_t row : again) solve_alone(batch, row);
}

}  // namespace qbn::elimination
