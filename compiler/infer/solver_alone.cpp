// The Solver's way with a case that shares no plan: the races, and what it does when elimination is out of reach.
#include <algorithm>

#include "compiler/infer/bounds/estimate.h"
#include "compiler/infer/elimination/bounded_best.h"
#include "compiler/infer/solver_worker.h"
#include "compiler/ir/findings.h"

namespace qbn {

bool Solver::race_by_search(Worker& worker, Row row, Estimate estimate, Result& result) {
  // Search wins by far if it wins at all, so it gets a large share. It gets less while a better order may yet be found,
  // and if elimination is out of reach, it will have the rest of the time in any case.
  constexpr double share = 0.3;
  constexpr double at_first = 0.3;
  const double left = std::min(elimination::most_seconds, worker.deadline.left());
  const double seconds =
      std::min(share * estimate.seconds, estimate.is_final && estimate.seconds < left ? left / 8 : at_first);
  // It takes tables in full, which wide functions make large.
  constexpr double a_cell = 20e-9;
  if (seconds <
      elimination::planning_seconds(task_.graph) / 2 + a_cell * static_cast<double>(task_.graph.cells_of_functions()))
    return false;
  bounds::BestSearch* search = search_for(worker, row);
  if (search != nullptr && search->run(seconds) && search->read(result) && !result.bounds)
    return ++worker.searches, true;
  result.reset();
  return false;
}

bool Solver::race_for_one(Worker& worker, Row row, const Draws& draws, Estimate estimate, Result& result) {
  if (!estimate.is_final) worker.spent = {};
  if (task_.goal == Goal::Best && race_by_search(worker, row, estimate, result)) return true;
  // Losing a race for each row of a table would add up, so only a row that is slow by itself gets one.
  constexpr double slow = 0.1;
  if (!row.nodes.empty() && estimate.seconds < slow) return false;
  std::optional<Network> given;
  if (!row.nodes.empty()) add_findings(given.emplace(network_), row);
  const auto own = race(given ? *given : network_, {}, estimate, 1, worker.spent);
  if (own || estimate.is_final) worker.spent = {};
  if (!own) return false;
  circuit::Evaluator evaluator(own->circuit(), own->semiring(), false, walks_);
  own->run(evaluator, {}, 1);
  own->read(evaluator, 0, {}, draws, result);
  ++worker.circuits;
  worker.most_gates = std::max(worker.most_gates, own->circuit().size());
  return true;
}

bounds::BestSearch* Solver::search_for(Worker& worker, Row row) {
  if (worker.search) return worker.search.get();
  std::optional<elimination::Problem> problem = worker.tables.cases.problem_for(row);
  if (!problem) return nullptr;
  const auto sum = [this, &worker, row](std::span<const State> states) {
    Network given = network_;
    add_findings(given, row);
    add_findings(given, {task_.maximised, states});
    Options options{.memory = task_.memory / 2, .kernels = options_.kernels};
    if (options_.time) options.time = worker.deadline.left() / 4;
    Result result;
    Solver(given, options).solve({}, result);
    return result.bounds.value_or(Result::Bounds{result.log_evidence, result.log_evidence});
  };
  worker.search = std::make_unique<bounds::BestSearch>(task_, std::move(*problem), worker.tables.cases.last_order, sum);
  return worker.search.get();
}

bool Solver::solve_exactly(Worker& worker, Row row, const Draws& draws, double cases_left, Result& result) {
  // What is left of the time must do for an estimate.
  const runtime::Deadline deadline = worker.tables.cases.deadline = worker.deadline.after(0.85);
  try {
    return deadline.allows([&] {
      if (is_loosened_) {
        Network given = network_;
        add_findings(given, row);
        std::optional<Result> best;
        deadline.after(0.5).allows([&] {
          best = elimination::best_by_bounds(given, task_.targets, task_.count, task_.memory, *options_.kernels);
        });
        if (best) return ++worker.searches, void(result = std::move(*best));
      }
      worker.tables.cases.solve(row, draws, cases_left, result);
    });
  } catch (const elimination::OutOfReach&) {
    if (!options_.time && task_.goal != Goal::Best) throw;
    worker.tables.cases.machine = {};
    return false;
  }
}

void Solver::solve_within_bounds(Worker& worker, Row row, const Draws& draws, Result& result) {
  result.reset();
  bool has_answer = true;
  if (task_.goal != Goal::Best) {
    const std::optional<elimination::Problem> problem = worker.tables.cases.problem_for(row);
    if (!problem) return;
    ++worker.estimates;
    bounds::Estimated found = bounds::estimate(task_, *problem, worker.tables.cases.last_order, draws,
                                               {std::numeric_limits<double>::infinity(), worker.deadline});
    has_answer = found.has_worlds || task_.goal == Goal::Evidence || task_.goal == Goal::Marginals;
    result = std::move(found.result);
  } else if (bounds::BestSearch* search = search_for(worker, row)) {
    ++worker.searches;
    // However short the time, the first round gives an assignment and a bound.
    search->run(0);
    constexpr double long_search = 3;
    if (!options_.time && options_.on_long_search && !search->run(long_search) && search->read(result) && result.bounds)
      options_.on_long_search(*result.bounds);
    worker.deadline.allows([&] {
      search->run(options_.time ? std::numeric_limits<double>::infinity() : elimination::most_seconds, worker.deadline);
    });
    has_answer = search->read(result);
  }
  if (!has_answer)
    throw Error(Status::Limit, {},
                "no possible world was found within the limit of time, though there may be one; give more --time");
}

void Solver::solve_alone(Worker& worker, Row row, const Draws& draws, double cases_left, Result& result) {
  if (options_.time) worker.deadline = runtime::Deadline(*options_.time);
  worker.search.reset();
  try {
    if (!solve_exactly(worker, row, draws, cases_left, result)) solve_within_bounds(worker, row, draws, result);
  } catch (const runtime::Interrupted&) {
    // The caller will be stopped at its next poll, and can first say what was found.
    if (!worker.search || !worker.search->read(result) || !result.bounds) throw;
  }
  worker.search.reset();
}

}  // namespace qbn
