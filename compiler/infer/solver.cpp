#include "compiler/infer/solver.h"

#include <algorithm>

#include "compiler/infer/elimination/bounded_best.h"
#include "compiler/infer/solver_worker.h"
#include "compiler/support/text.h"
#include "runtime/interrupt.h"

namespace qbn {
namespace {

Task task_for(const Network& network, const Solver::Options& options) {
  Task task(lower_to_factors(network, Reading::Probabilities), options.goal, options.targets, options.maximised);
  task.count = options.count;
  task.seed = options.seed;
  task.memory = options.memory;
  task.threads = options.threads;
  task.progress = options.progress;
  return task;
}

/// Whether every number other than 0 and 1 is on a single variable.
bool has_only_gates(const FactorGraph& graph) {
  return std::ranges::all_of(graph.factors, [](const Factor& factor) {
    return factor.scope.size() < 2 ||
           std::ranges::all_of(factor.weights, [](double weight) { return weight == 0 || weight == 1; });
  });
}

std::vector<elimination::Column> columns_of(std::span<const NodeId> nodes, bool with_blanks) {
  std::vector<elimination::Column> columns;
  for (const NodeId node : nodes) columns.push_back({static_cast<Variable>(node), with_blanks});
  return columns;
}

}  // namespace

/// All that depends on the network's numbers.
struct Solver::Elimination {
  explicit Elimination(Solver& solver)
      : base(solver.task_.graph),
        planner(solver.task_, *solver.options_.kernels, base, solver.options_.columns),
        workers([this, &solver] {
          auto worker =
              std::make_unique<Worker>(Worker{{solver.task_, *solver.options_.kernels, base, solver.options_.columns}});
          worker->tables.cases.rival = std::bind_front(&Solver::race_for_one, &solver, std::ref(*worker));
          worker->tables.alone = std::bind_front(&Solver::solve_alone, &solver, std::ref(*worker));
          return worker;
        }) {}

  Propagator base;
  elimination::BatchPlanner planner;
  runtime::Pool<Worker> workers;
};

Solver::Solver(const Network& network, Options options)
    : network_(network),
      options_(std::move(options)),
      task_(task_for(network, options_)),
      is_loosened_(options_.maximised.size() == network.nodes.size() &&
                   !elimination::wide_noisy_nodes(network).empty()),
      goes_alone_(is_loosened_),
      elimination_(std::make_unique<Elimination>(*this)),
      walks_(options_.kernels->engine()) {}

Solver::~Solver() = default;

std::unique_ptr<circuit::WeightedCircuit> Solver::race(const Network& network, std::span<const NodeId> columns,
                                                       Estimate estimate, double rows, Spent& spent) const {
  // No better order will make up for a first estimate of years.
  const bool is_final = estimate.is_final || estimate.seconds > 1e8;
  const double rival = estimate.seconds * rows * circuit::work_per_second;
  const double in_time = options_.time.value_or(elimination::most_seconds) * rows * circuit::work_per_second;
  // A few seconds' worth, and more for a large network, whose circuit is large even where it is easy.
  const double most = std::min(4e8 + 1e4 * static_cast<double>(network.nodes.size()), in_time / 30);
  // Search that could list every solution in that time is likely to win, and is trusted with more.
  const double share = estimate.sparsity.solutions < rival ? 0.3 : 0.02;
  const double work = is_final ? std::min(share * rival, most) : std::min(share * rival / 4, most / 20);
  const double setting_up = 2 * elimination::planning_seconds(task_.graph) * circuit::work_per_second;
  // A gate costs about ten cells, so zeros must rule out nine tenths at least.
  const double at_least = estimate.sparsity.density * std::min(estimate.seconds, 1e9) * circuit::work_per_second;
  const bool may_search =
      estimate.sparsity.density <= 0.1 && work >= std::max({setting_up, at_least, 4 * spent.search});
  // A decision diagram owes nothing to zeros, and mostly wins where elimination is slow.
  const double diagram_work = has_only_gates(task_.graph)
                                  ? std::min({rival / (is_final ? 2 : 10), in_time / 4, (is_final ? 15 : 1) * most})
                                  : 0;
  const bool may_build = diagram_work > std::max(setting_up / 4, 4 * spent.diagram);
  if (!may_search && !may_build) return nullptr;
  spent = {may_search ? work : spent.search, may_build ? diagram_work : spent.diagram};
  auto found =
      circuit::WeightedCircuit::compile(network, task_, columns,
                                        {task_.memory, may_search ? work : 0,
                                         is_final ? std::min(rival / 2, 15 * most) : 0, may_build ? diagram_work : 0});
  // A better order seldom saves more than this.
  const double doubt = is_final ? 1 : 10;
  return found && doubt * found->seconds(rows > 1) < estimate.seconds ? std::move(found) : nullptr;
}

bool Solver::race_for_all(Estimate estimate, double rows) {
  if (!circuit_) circuit_ = race(network_, options_.columns, estimate, rows * options_.passes, spent_);
  return circuit_ != nullptr;
}

bool Solver::race_early(double rows) {
  if (std::exchange(has_raced_early_, true) || !elimination_->base.consistent()) return circuit_ != nullptr;
  const elimination::Problem problem = elimination::reduce(
      task_, elimination_->base, {}, columns_of(options_.columns, false), elimination::Reduction::WideFunctions);
  sparsity_ = elimination::sparsity_of(problem);
  return sparsity_.density < 1 &&
         !elimination::order_unless_beaten(
             task_, problem, 0, [&](Estimate estimate) { return !estimate.is_final && race_for_all(estimate, rows); });
}

void Solver::solve(const Draws& draws, Result& result) {
  solve_alone(*elimination_->workers.borrow(), {}, draws, 1, result);
}

void Solver::assign(Batch& batch, double rows_left) {
  // Planning for the rows together may use a quarter of their time. If that is not enough, each row goes alone.
  const auto deadline = options_.time ? runtime::Deadline(*options_.time * rows_left / 4) : runtime::Deadline();
  goes_alone_ = goes_alone_ || !deadline.allows([&] { share_plans(batch, rows_left); });
  if (goes_alone_) batch.plans.assign(batch.rows, nullptr);
}

void Solver::share_plans(Batch& batch, double rows_left) {
  // A few rows do better with a race each, which can use their evidence.
  const bool may_share = rows_left * options_.passes >= elimination::fewest_to_share;
  batch.plans.clear();
  if (circuit_ || (may_share && race_early(rows_left))) return;
  elimination_->planner.assign(batch, rows_left);
  double seconds = 0;
  for (const elimination::SharedPlan* plan : batch.plans) seconds += elimination_->planner.seconds_with(plan);
  // A plan that is this quick has no need of a rival.
  constexpr double quick = 3e-4;
  seconds /= static_cast<double>(batch.rows);
  if (may_share && seconds > quick && race_for_all({seconds, true, sparsity_}, rows_left)) batch.plans.clear();
}

void Solver::plan_ahead(double tolerated) {
  if (is_loosened_ || race_early(elimination::rows_ahead)) return;
  elimination_->planner.plan_ahead(tolerated);
  if (shared_plan(true) == nullptr)
    race_for_all({elimination_->planner.seconds_with(nullptr), true, sparsity_}, elimination::rows_ahead);
  if (const elimination::Plan* complete = shared_plan(false)) options_.kernels->for_plan(*complete, 1);
}

void Solver::assign_planned(Batch& batch) const {
  batch.plans.resize(circuit_ ? 0 : batch.rows);
  for (std::size_t r = 0; r < batch.plans.size(); ++r)
    batch.plans[r] = elimination_->planner.plan_for(batch.row(options_.columns, r).cells);
}

bool Solver::has_plan(bool with_blanks) const { return circuit_ || shared_plan(with_blanks) != nullptr; }

const elimination::Plan* Solver::shared_plan(bool with_blanks) const {
  const elimination::SharedPlan* shared =
      elimination_->planner.plan_for(std::vector<State>(options_.columns.size(), with_blanks ? unobserved : 0));
  return shared != nullptr && !circuit_ ? &shared->plan : nullptr;
}

void Solver::solve_by_circuit(Worker& worker, const Batch& batch,
                              const std::function<void(std::size_t, const Result&)>& take) {
  const bool many_rows = batch.rows > 1;
  if (!worker.evaluator || worker.evaluator->lanes() < circuit::lanes_for(circuit_->circuit(), many_rows))
    worker.evaluator.emplace(circuit_->circuit(), circuit_->semiring(), many_rows, walks_);
  circuit::Evaluator& evaluator = *worker.evaluator;
  for (std::size_t first = 0; first < batch.rows; first += evaluator.lanes()) {
    runtime::poll();
    worker.rows.clear();
    for (std::size_t r = first; r < std::min(batch.rows, first + evaluator.lanes()); ++r)
      worker.rows.push_back(batch.row(options_.columns, r));
    circuit_->run(evaluator, worker.rows, batch.rows_left * options_.passes);
    for (int lane = 0; lane < std::ssize(worker.rows); ++lane) {
      worker.result.reset();
      circuit_->read(evaluator, lane, worker.rows[lane], batch.draws_for(task_, first + lane), worker.result);
      take(first + lane, worker.result);
    }
  }
}

// A batch that has plans keeps to them, since a later batch may be winning a circuit on another thread.
void Solver::solve(const Batch& batch, const std::function<void(std::size_t, const Result&)>& take) {
  const auto worker = elimination_->workers.borrow();
  if (!batch.plans.empty()) return worker->tables.solve(batch, take);
  if (batch.rows > 0) solve_by_circuit(*worker, batch, take);
}

std::optional<Solver::FixedPlan> Solver::plan_in_place(bool with_blanks, elimination::Reduction how) {
  using namespace elimination;
  Problem problem = reduce_in_place(task_, {}, columns_of(options_.columns, with_blanks), how);
  constexpr double uses = 100;
  const auto rival = [&](Estimate estimate) { return with_blanks && race_for_all(estimate, rows_ahead); };
  const std::optional<EliminationOrder> order = order_unless_beaten(task_, problem, uses, rival);
  if (!order) return std::nullopt;
  if (order->cells <= hopeless_cells) {
    Schedule schedule = make_schedule(task_, problem, *order);
    if (bytes_of(demand_of(task_, problem, schedule), 1) <= std::min(task_.memory, most_plan_bytes))
      return FixedPlan{std::move(problem), std::move(schedule)};
  }
  throw Error(Status::Limit, {},
              fmt::format("one plan for every pattern of blanks needs {} table cells, past the limit that --memory "
                          "sets; name fewer inputs and outputs",
                          order->cells <= hopeless_cells ? fmt::format("{:.1e}", order->cells) : "more than 1e15"));
}

void Solver::read_numbers_again() {
  if (circuit_ && circuit_->read_numbers_again()) return;
  if (circuit_) std::tie(spent_, has_raced_early_) = std::pair(Spent{}, false);
  elimination_.reset();
  circuit_.reset();
  task_ = task_for(network_, options_);
  elimination_ = std::make_unique<Elimination>(*this);
}

std::vector<std::pair<std::string, std::string>> Solver::statistics() const {
  elimination::PlanSize size;
  if (!circuit_) size = elimination_->planner.size;
  std::uint64_t circuits = circuit_ ? 1 : 0;
  std::uint64_t searches = 0;
  std::uint64_t estimates = 0;
  circuit::GateId gates = circuit_ ? circuit_->circuit().size() : 0;
  for (const auto& worker : elimination_->workers.idle()) {
    size.note(worker->tables.cases.size);
    circuits += worker->circuits;
    searches += worker->searches;
    estimates += worker->estimates;
    gates = std::max(gates, worker->most_gates);
  }
  std::vector<std::pair<std::string, std::string>> all{
      {"solved by", estimates > 0     ? "mini-buckets and particles"
                    : searches > 0    ? "bounded search"
                    : circuits == 0   ? "elimination"
                    : size.plans == 0 ? "circuit"
                                      : "elimination and circuits"},
      {"engine", options_.kernels->any_native() || walks_.any_native() ? "jit" : "interpreter"}};
  if (circuits > 0)
    all.insert(all.end(), {{"circuits", std::to_string(circuits)}, {"circuit gates", std::to_string(gates)}});
  if (size.plans > 0) {
    all.insert(all.end(), {{"plans", std::to_string(size.plans)},
                           {"plan steps", std::to_string(size.steps)},
                           {"plan products", fmt::format("{:.0f}", size.terms)},
                           {"plan memory", bytes_text(size.bytes)}});
  }
  all.emplace_back("compile seconds",
                   fmt::format("{:.6f}", options_.kernels->compile_seconds() + walks_.compile_seconds()));
  return all;
}

runtime::Program Solver::program() const {
  if (std::optional<runtime::Program> walk = walks_.program()) return std::move(*walk);
  elimination::PlanSize size = elimination_->planner.size;
  for (const auto& worker : elimination_->workers.idle()) size.note(worker->tables.cases.size);
  return elimination::write_kernels(task_.goal == Goal::Best ? elimination::Arithmetic::Logarithms : size.arithmetic,
                                    size.rows);
}

}  // namespace qbn
