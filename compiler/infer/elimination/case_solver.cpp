#include "compiler/infer/elimination/case_solver.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>

#include "compiler/support/text.h"
#include "runtime/interrupt.h"
#include "runtime/random.h"

namespace qbn::elimination {
namespace {

// About an hour of one core.
constexpr double most_cells = 2e12;

[[noreturn]] void refuse(const Task& task, double cells, double bytes) {
  const std::string need = std::isfinite(cells)
                               ? fmt::format("{:.1e} table cells and about {}", cells, bytes_text(bytes))
                               : "more than 1e17 table cells";
  throw Error(
      Status::Limit, {},
      fmt::format("exact inference needs {}, past the limit of {} that --memory sets, and trading time for space would "
                  "take too long; {}",
                  need, bytes_text(task.memory), task.way_out()));
}

/// Keeps the best of two lists of assignments.
void merge_best(Result& result, const Result& part, std::size_t width, std::uint64_t count) {
  Result merged{std::max(result.log_evidence, part.log_evidence)};
  for (std::size_t i = 0, j = 0;
       i + j < count && i + j < result.log_probabilities.size() + part.log_probabilities.size();) {
    const bool ours = j == part.log_probabilities.size() ||
                      (i < result.log_probabilities.size() && result.log_probabilities[i] >= part.log_probabilities[j]);
    const Result& from = ours ? result : part;
    const std::size_t at = ours ? i++ : j++;
    merged.log_probabilities.push_back(from.log_probabilities[at]);
    std::ranges::copy(std::span(from.assignments).subspan(at * width, width), std::back_inserter(merged.assignments));
  }
  result = std::move(merged);
}

void mix(Result& result, const Result& part, Goal goal) {
  const double larger = std::max(result.log_evidence, part.log_evidence);
  const double ours = std::exp(result.log_evidence - larger);
  const double theirs = std::exp(part.log_evidence - larger);
  result.log_evidence = larger + std::log(ours + theirs);
  // Counts are listed with their places, so those of the part go at the end.
  const std::size_t first = goal == Goal::Counts ? result.values.size() : 0;
  std::ranges::copy(part.places, std::back_inserter(result.places));
  result.values.resize(first + part.values.size());
  for (std::size_t i = 0; i < result.values.size(); ++i)
    result.values[i] = (result.values[i] * ours + (i < first ? 0 : part.values[i - first]) * theirs) / (ours + theirs);
}

}  // namespace

void PlanSize::note(const Plan& plan) {
  const std::size_t words = plan.lists.size() + plan.steps.size();
  note({plan.terms, static_cast<double>(sizeof(double) * plan.work_size + sizeof(std::int32_t) * words),
        plan.steps.size() / StepWords, 1, plan.arithmetic, plan.rows});
}

void PlanSize::note(const PlanSize& other) {
  const PlanSize& larger = plans == 0 || other.terms * other.rows > terms * rows ? other : *this;
  *this = {std::max(terms, other.terms),
           std::max(bytes, other.bytes),
           std::max(steps, other.steps),
           plans + other.plans,
           larger.arithmetic,
           larger.rows};
}

double bytes_of(const Demand& demand, int rows) { return sizeof(double) * demand.cells * rows + demand.list_bytes; }

void CaseSolver::with_findings(Row findings, const std::function<void()>& action) {
  const Propagator::Mark mark = state_.mark();
  const std::size_t observed = observed_.size();
  bool possible = state_.consistent();
  for (std::size_t c = 0; c < findings.nodes.size() && possible; ++c) {
    const State cell = findings.cells[c];
    if (cell == unobserved) continue;
    const Variable variable = observed_.emplace_back(findings.nodes[c]);
    if (!is_set(cell)) possible = state_.fix(variable, cell);
    for (State state = 0; is_set(cell) && possible && state < task_.graph.sizes[variable]; ++state)
      possible = findings.allows(c, state) || state_.exclude(variable, state);
  }
  if (possible && state_.propagate()) action();
  state_.undo(mark);
  observed_.resize(observed);
}

void CaseSolver::solve(Row findings, const Draws& draws, double cases_left, Result& result) {
  cases_left_ = cases_left;
  result.log_evidence = Result{}.log_evidence;
  const auto race = [&](Estimate estimate) { return rival && rival(findings, draws, estimate, result); };
  with_findings(findings, [&] { solve_here(draws, result, std::cref(race)); });
}

double CaseSolver::seconds_for(Row findings) {
  double seconds = 0;
  with_findings(findings, [&] {
    const Problem problem = reduced();
    seconds = seconds_of(task_, problem, find_order(problem, task_.roles, 1));
  });
  return seconds;
}

void CaseSolver::solve_here(const Draws& draws, Result& result, const Race& race) {
  runtime::poll();
  Problem problem = reduced();
  // Marginals and counts also take a backward pass, so their order is worth a longer search.
  const std::optional<EliminationOrder> found =
      order_unless_beaten(task_, problem, task_.goal == Goal::Marginals || task_.goal == Goal::Counts ? 1 : 0.4, race);
  if (!found) return;
  const EliminationOrder& order = *found;
  const double memory = std::min(task_.memory, most_plan_bytes);
  if (order.cells > most_cells) refuse(task_, order.cells, sizeof(double) * order.cells);
  Schedule schedule = make_schedule(task_, problem, order);
  // A small plan's demand is not worth working out.
  const bool small = 64 * (order.cells + static_cast<double>(problem.values.size())) < memory;
  const double bytes = small ? 0 : bytes_of(demand_of(task_, problem, schedule), 1);
  if (bytes <= memory) return run(std::move(problem), std::move(schedule), draws, result);
  const Variable cut = choose_cut(problem, order, bytes);
  problem = {};
  schedule = {};
  solve_by_cases(cut, draws, result);
}

void CaseSolver::run(Problem problem, Schedule schedule, const Draws& draws, Result& result) {
  const bool logarithms = task_.goal == Goal::Best;
  Plan plan = make_plan(task_, std::move(problem), std::move(schedule),
                        logarithms ? Arithmetic::Logarithms : Arithmetic::Scaled, 1);
  machine.run(plan, kernels_.for_plan(plan, cases_left_));
  if (machine.underflowed(plan, 0)) {
    plan = make_plan(task_, reduced(), std::move(plan.schedule), Arithmetic::Logarithms, 1);
    machine.run(plan, kernels_.for_plan(plan, 1));
  }
  size.note(plan);
  Reader(task_, plan).read(machine, 0, {}, draws, result);
}

// Cutset conditioning: fixing a variable shrinks each clique that has it, and multiplies the work
// on the others. The whole cutset is estimated here, so that a hopeless job is refused at once.
Variable CaseSolver::choose_cut(const Problem& problem, const EliminationOrder& order, double bytes) const {
  const Role cuttable = task_.goal == Goal::Best ? Role::Maximised : Role::Summed;
  std::vector<double> sizes(problem.sizes.begin(), problem.sizes.end());
  std::optional<Variable> first;
  for (double cases = 1, start = 0;;) {
    std::vector<double> saving(sizes.size());
    double cells = 0;
    for (const Scope& clique : order.large_cliques) {
      const double own =
          std::accumulate(clique.begin(), clique.end(), 1.0, [&](double n, Variable v) { return n * sizes[v]; });
      cells += own;
      for (const Variable v : clique) saving[v] += task_.roles[v] == cuttable && sizes[v] > 1 ? own : 0;
    }
    if (!first) start = cells;
    if (first && bytes * cells / start <= std::min(task_.memory, most_plan_bytes)) return *first;
    const auto best = static_cast<Variable>(std::ranges::max_element(saving) - saving.begin());
    const double overhead = 1000 * static_cast<double>(problem.inputs.size());
    if (saving[best] == 0 || cases * (cells + overhead) > most_cells) refuse(task_, order.cells, bytes);
    cases *= std::exchange(sizes[best], 1);
    if (!first) first = best;
  }
}

void CaseSolver::solve_by_cases(Variable cut, const Draws& draws, Result& result) {
  result = {};
  std::vector<double> shares;
  cases_left_ *= state_.size(cut);
  for (State state = 0; state < task_.graph.sizes[cut]; ++state) {
    Result part;
    with_findings({{{NodeId(cut)}}, {&state, 1}}, [&] { solve_here({}, part); });
    shares.push_back(part.log_evidence);
    if (part.impossible()) continue;
    if (task_.goal == Goal::Best) {
      merge_best(result, part, task_.targets.size(), task_.count);
    } else {
      mix(result, part, task_.goal);
    }
  }
  if (draws.count == 0 || result.impossible()) return;
  for (double& share : shares) share = std::exp(share - result.log_evidence);
  draw_by_cases(cut, shares, draws, result);
}

void CaseSolver::draw_by_cases(Variable cut, std::span<const double> shares, const Draws& draws, Result& result) {
  const std::size_t width = task_.targets.size();
  std::vector<std::vector<std::size_t>> places(shares.size());
  for (std::size_t i = 0; i < draws.count; ++i)
    places[runtime::pick(shares, runtime::uniform_at(draws.key, shares.size() + i))].push_back(i);
  result.assignments.resize(draws.count * width);
  for (State state = 0; state < std::ssize(shares); ++state) {
    if (places[state].empty()) continue;
    auto place = places[state].begin();
    const auto take = [&](std::span<const State> sample) {
      std::ranges::copy(sample, result.assignments.data() + *place++ * width);
    };
    Result part;
    with_findings({{{NodeId(cut)}}, {&state, 1}},
                  [&] { solve_here({places[state].size(), runtime::derive_key(draws.key, state), take}, part); });
  }
  if (!draws.take) return;
  for (std::size_t i = 0; i < draws.count; ++i) draws.take(std::span(result.assignments).subspan(i * width, width));
  result.assignments.clear();
}

}  // namespace qbn::elimination
