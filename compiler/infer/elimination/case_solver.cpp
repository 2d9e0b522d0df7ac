#include "compiler/infer/elimination/case_solver.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "compiler/infer/elimination/layout.h"
#include "compiler/infer/elimination/tree_search.h"
#include "compiler/support/stopwatch.h"
#include "compiler/support/text.h"
#include "runtime/parallel.h"
#include "runtime/random.h"

namespace qbn::elimination {
namespace {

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
  // A deadline may cut the action short, and the next row must find things as they were.
  const auto restore = [&](Propagator* state) { state->undo(mark), observed_.resize(observed); };
  const std::unique_ptr<Propagator, decltype(restore)> restorer(&state_, restore);
  if (possible && state_.propagate()) action();
}

void CaseSolver::solve(Row findings, const Draws& draws, double cases_left, Result& result) {
  cases_left_ = cases_left;
  result.reset();
  last_order.clear();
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

std::optional<Problem> CaseSolver::problem_for(Row findings) {
  std::optional<Problem> problem;
  with_findings(findings, [&] { problem = reduce(task_, state_, observed_, {}); });
  return problem;
}

void CaseSolver::refuse(const EliminationOrder& order) const {
  const std::string need = std::isfinite(order.cells) ? fmt::format("{:.1e}", order.cells) : "more than 1e17";
  throw OutOfReach(Status::Limit, {},
                   fmt::format("exact inference needs {} table cells, past the limit of about an hour with the {} that "
                               "--memory allows; {}",
                               need, bytes_text(task_.memory), task_.way_out()));
}

void CaseSolver::solve_here(const Draws& draws, Result& result, const Race& race) {
  runtime::poll();
  Problem problem = reduced();
  std::optional<Conditioning> way;
  // The estimates are rough, so a deadline gives them the benefit of some doubt.
  const double allowed = std::min(most_seconds, 1.5 * deadline.left());
  // A tree and the zeros of functions seldom save more than this.
  constexpr double best_gain = 3000;
  const auto is_hopeless = [&](const EliminationOrder& order) {
    return cell_alone * order.cells > best_gain * allowed;
  };
  const auto refine = [&](EliminationOrder& order) {
    // Below this, annealing would take longer than it could save.
    constexpr double worth_a_tree = 3e6;
    const double seconds = seconds_of(task_, problem, order);
    if (order.cells < worth_a_tree || is_hopeless(order) || order.cells > hopeless_cells || problem.has_wide_function())
      return seconds;
    constexpr double most_annealing = 2;
    way =
        improve_tree(task_, problem, {memory(), 0, allowed, std::min(most_annealing, allowed / 14), threads()}, order);
    last_order = order.variables;
    return std::isfinite(way->seconds) ? way->seconds : std::max(seconds, most_seconds);
  };
  // Marginals and counts also take a backward pass, so their order is worth a longer search.
  const double uses = task_.goal == Goal::Marginals || task_.goal == Goal::Counts ? 1 : 0.4;
  const std::optional<EliminationOrder> order = order_unless_beaten(task_, problem, uses, race, refine);
  if (!order) return;
  if (is_hopeless(*order) || order->cells > hopeless_cells || (way && way->seconds > allowed)) refuse(*order);
  if (!way || way->cutset.empty()) return solve_in_order(std::move(problem), *order, draws, result);
  // Among zeros, fixing one variable decides others and cuts links. A long job gains by planning for what is left.
  constexpr double worth_planning_again = 1.5;
  way->plans_again = way->seconds > worth_planning_again && way->cutset.size() > 1 && sparsity_of(problem).density < 1;
  if (way->plans_again) way->cutset.resize(1);
  problem = {};
  solve_by_cases(*way, *order, draws, result);
}

void CaseSolver::solve_in_order(Problem problem, const EliminationOrder& order, const Draws& draws, Result& result) {
  Schedule schedule = lay_out(problem, make_schedule(task_, problem, order));
  // A small plan's demand is not worth working out.
  const bool small = 64 * (terms_of(problem, schedule) + static_cast<double>(problem.values.size())) < memory();
  const double bytes = small ? 0 : bytes_of(demand_of(task_, problem, schedule), 1);
  if (bytes <= memory()) return run(std::move(problem), std::move(schedule), draws, result);
  EliminationOrder same = order;
  const Conditioning way = improve_tree(task_, problem, {memory(), bytes, most_seconds}, same);
  if (way.seconds > most_seconds) refuse(order);
  problem = {};
  schedule = {};
  solve_by_cases(way, order, draws, result);
}

void CaseSolver::run(Problem problem, Schedule schedule, const Draws& draws, Result& result) {
  const bool logarithms = task_.goal == Goal::Best;
  Plan plan = make_plan(task_, std::move(problem), std::move(schedule),
                        logarithms ? Arithmetic::Logarithms : Arithmetic::Scaled, 1);
  machine.run(plan, kernels_.for_plan(plan, cases_left_), threads());
  if (machine.underflowed(plan, 0)) {
    plan = make_plan(task_, reduced(), std::move(plan.schedule), Arithmetic::Logarithms, 1);
    machine.run(plan, kernels_.for_plan(plan, 1), threads());
  }
  size.note(plan);
  Reader(task_, plan).read(machine, 0, {}, draws, result);
}

void CaseSolver::for_each_case(const Conditioning& way, const EliminationOrder& order,
                               const std::function<std::optional<Draws>(std::size_t)>& draws_for,
                               const std::function<void(std::size_t, const Result&)>& take) {
  const std::vector<NodeId> cutset(way.cutset.begin(), way.cutset.end());
  std::size_t cases = 1;
  for (const Variable variable : way.cutset) cases *= state_.size(variable);
  struct Job {
    std::size_t index = 0;
    std::optional<Draws> draws;
    Result result;
  };
  const int threads =
      way.plans_again ? 1 : static_cast<int>(std::clamp<double>(task_.memory / way.bytes, 1, this->threads()));
  std::vector<Job> jobs(runtime::Pipeline::slots_for(threads));
  machine = {};
  runtime::Pool<CaseSolver> solvers([&] {
    auto solver = std::make_unique<CaseSolver>(task_, kernels_, state_);
    solver->observed_ = observed_;
    solver->cases_left_ = way.plans_again ? cases_left_ : std::max(cases_left_, 1.0) * static_cast<double>(cases);
    solver->deadline = deadline;
    return solver;
  });
  std::size_t next = 0;
  const auto prepare = [&](std::size_t slot) {
    if (next == cases) return false;
    jobs[slot] = {next, draws_for(next)};
    return ++next, true;
  };
  const auto work = [&](std::size_t slot) {
    Job& job = jobs[slot];
    std::vector<State> states;
    for (std::size_t rest = job.index; const Variable variable : way.cutset) {
      State& state = states.emplace_back(state_.first(variable));
      for (std::size_t skipped = rest % state_.size(variable); skipped > 0; --skipped)
        state = state_.first(variable, state + 1);
      rest /= state_.size(variable);
    }
    const auto solver = solvers.borrow();
    if (job.draws)
      solver->with_findings({cutset, states}, [&] {
        way.plans_again ? solver->solve_here(*job.draws, job.result, {})
                        : solver->solve_in_order(solver->reduced(), order, *job.draws, job.result);
      });
  };
  const Stopwatch watch;
  const double allowed = deadline.left();
  const auto finish = [&](std::size_t slot) {
    take(jobs[slot].index, jobs[slot].result);
    const double done = static_cast<double>(jobs[slot].index + 1) / static_cast<double>(cases);
    if (rival && task_.progress) task_.progress(done);
    // The first cases are slower, as they compile the kernels and touch the memory.
    if (done < 1 && watch.seconds() > allowed * std::min(0.1 + 1.2 * done, 1.0)) refuse(order);
  };
  runtime::Pipeline{prepare, work, finish, false}.run(threads, jobs.size());
  for (const auto& solver : solvers.idle()) size.note(solver->size);
}

void CaseSolver::solve_by_cases(const Conditioning& way, const EliminationOrder& order, const Draws& draws,
                                Result& result) {
  result = {};
  std::vector<double> shares;
  for_each_case(
      way, order, [](std::size_t) { return Draws{}; },
      [&](std::size_t, const Result& part) {
        if (draws.count > 0) shares.push_back(part.log_evidence);
        if (part.impossible()) return;
        if (task_.goal == Goal::Best) return merge_best(result, part, task_.targets.size(), task_.count);
        mix(result, part, task_.goal);
      });
  if (draws.count == 0 || result.impossible()) return;

  // Each sample picks its case, and then the cases that were picked are solved again.
  for (double sum = 0; double& share : shares) share = sum += std::exp(share - result.log_evidence);
  std::map<std::size_t, std::vector<std::size_t>> places;
  for (std::size_t i = 0; i < draws.count; ++i) {
    const double point = shares.back() * runtime::uniform_at(draws.key, shares.size() + i);
    places[std::ranges::upper_bound(shares, point) - shares.begin()].push_back(i);
  }
  const std::size_t width = task_.targets.size();
  result.assignments.resize(draws.count * width);
  const auto draws_for = [&](std::size_t index) -> std::optional<Draws> {
    if (!places.contains(index)) return std::nullopt;
    return Draws{places[index].size(), runtime::derive_key(draws.key, index),
                 [&, place = places[index].begin()](std::span<const State> sample) mutable {
                   std::ranges::copy(sample, result.assignments.data() + *place++ * width);
                 }};
  };
  for_each_case(way, order, draws_for, [](std::size_t, const Result&) {});
  if (!draws.take) return;
  for (std::size_t i = 0; i < draws.count; ++i) draws.take(std::span(result.assignments).subspan(i * width, width));
  result.assignments.clear();
}

}  // namespace qbn::elimination
