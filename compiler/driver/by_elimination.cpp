// Exact answers with numbers, for one case or a table of them.

#include <algorithm>

#include "compiler/driver/each_case.h"
#include "compiler/infer/circuit/weighted.h"
#include "compiler/infer/elimination/batches.h"
#include "compiler/infer/elimination/bounded_best.h"
#include "compiler/support/stopwatch.h"
#include "compiler/support/text.h"
#include "runtime/parallel.h"
#include "runtime/random.h"

namespace qbn {
namespace {

Task make_task(const Question& question) {
  return exact_task(question.ask, question.network, question.heading.nodes, question.request);
}

std::vector<std::string> figures_of(Goal goal) {
  if (goal == Goal::Samples) return {};
  return {goal == Goal::Best ? "log_probability" : goal == Goal::Joint ? "probability" : "log_evidence"};
}

/// `line` says which case this is. With no evidence at all, its logarithm is 0 without any rounding.
void add_lines(const Task& task, const Result& result, bool has_evidence, Line line, Page& page) {
  line.impossible = result.impossible();
  if (line.impossible) return page.add(line);
  const std::size_t width = task.targets.size();
  if (task.goal == Goal::Marginals || task.goal == Goal::Evidence) {
    const double log_evidence = has_evidence ? result.log_evidence : 0;
    line.values = result.values;
    line.numbers = {&log_evidence, 1};
    page.add(line);
  } else if (task.goal == Goal::Joint) {
    std::vector<State> sizes;
    for (const NodeId target : task.targets) sizes.push_back(task.graph.sizes[target]);
    std::vector<State> states(width);
    line.states = states;
    for (const double& probability : result.values) {
      line.numbers = {&probability, 1};
      page.add(line);
      next_combination(states, sizes);
    }
  } else {
    for (std::size_t i = 0; i * width < result.assignments.size(); ++i) {
      line.states = std::span(result.assignments).subspan(i * width, width);
      if (task.goal == Goal::Best) line.numbers = {&result.log_probabilities[i], 1};
      page.add(line);
    }
  }
}

void answer_by_bounds(Question& question) {
  const Task task = make_task(question);

  question.heading.numbers = figures_of(Goal::Best);
  Cases(question).for_each([&](const Line& line) {
    const Result best =
        elimination::best_by_bounds(question.network, task.targets, task.count, task.memory, *question.kernels);
    if (best.impossible()) return false;
    const auto page = question.answers.page();
    add_lines(task, best, true, line, *page);
    page->commit();
    return true;
  });
}

class Elimination {
 public:
  explicit Elimination(Question& question)
      : question_(question),
        task_(make_task(question)),
        base_(task_.graph),
        kernels_(*question.kernels),
        has_evidence_(!std::ranges::all_of(task_.graph.factors, &Factor::conditional)) {}

  void run() {
    question_.heading.numbers = figures_of(task_.goal);
    const Stopwatch watch;
    Cases cases(question_);
    if (const auto weighted = circuit::WeightedCircuit::if_better(question_.network, task_, base_, cases.columns(),
                                                                  question_.request.engine)) {
      return solve_by_circuit(*weighted, cases);
    }
    cases.reader ? solve_table(cases) : solve_one();
    Answers& answers = question_.answers;
    answers.statistic("engine", kernels_.any_native() ? "jit" : "interpreter");
    answers.statistic("plans", fmt::format("{}", size_.plans));
    answers.statistic("plan steps", fmt::format("{}", size_.steps));
    answers.statistic("plan products", fmt::format("{:.0f}", size_.terms));
    answers.statistic("plan memory", bytes_text(size_.bytes));
    answers.statistic("compile seconds", fmt::format("{:.6f}", kernels_.compile_seconds()));
    answers.statistic("inference seconds", fmt::format("{:.6f}", watch.seconds()));
    cases.finish();
  }

 private:
  struct Job {
    CaseBlock block;
    elimination::Batch batch;
    std::unique_ptr<Page> page;
    std::vector<std::size_t> impossible;
  };

  void solve_by_circuit(circuit::WeightedCircuit& weighted, Cases& cases) {
    question_.answers.statistic("circuit gates", std::to_string(weighted.circuit.size()));
    cases.for_each_in_batches(
        weighted.evaluator.lanes(), [&](const Cases::Batch& batch) { weighted.run(batch.rows, batch.rows_left); },
        [&](int lane, Row row, const Line& line, Page& page) {
          const Result result = weighted.read(lane, runtime::derive_key(task_.seed, line.labels[0]));
          if (!result.impossible()) add_lines(task_, result, has_evidence_in(row.cells), line, page);
          return !result.impossible();
        });
  }

  [[nodiscard]] bool has_evidence_in(std::span<const State> row) const {
    return has_evidence_ || std::ranges::any_of(row, [](State state) { return state != unobserved; });
  }

  void solve_one() {
    const auto page = question_.answers.page();
    Draws draws;
    if (task_.goal == Goal::Samples) {
      draws = {task_.count, runtime::derive_key(task_.seed, 0), [&](std::span<const State> states) {
                 page->add({.states = states});
                 if (page->full()) page->commit();
               }};
    }
    elimination::CaseSolver solver(task_, kernels_, base_);
    Result result;
    solver.solve({}, draws, 1, result);
    size_ = solver.size;
    if (result.impossible()) throw_impossible(question_.network);
    add_lines(task_, result, has_evidence_, {}, *page);
    page->commit();
  }

  /// Enough rows to fill the lanes, and few enough for their text to stay in the cache.
  [[nodiscard]] std::size_t rows_in_block() const {
    const std::size_t items = task_.value_count() + task_.count * task_.targets.size() + task_.graph.factors.size() / 4;
    const std::size_t rows = (1U << 16U) / (items + 8);
    return items > 1U << 20U ? 1 : runtime::round_up(std::max<std::size_t>(rows, 1), elimination::vector_lanes);
  }

  void solve_table(Cases& cases) {
    CaseReader& reader = *cases.reader;
    // Rows from a pipe are answered as they come, and not held back until later ones arrive.
    const int threads = reader.path() == "-" ? 1 : question_.request.threads;
    task_.memory /= threads;
    const std::vector<NodeId>& columns = reader.nodes();
    elimination::BatchPlanner planner(task_, kernels_, base_, columns);
    runtime::Pool<elimination::BatchSolver> solvers(
        [&] { return std::make_unique<elimination::BatchSolver>(task_, kernels_, base_, columns); });
    std::vector<Job> jobs(runtime::Pipeline::slots_for(threads));
    const auto prepare = [&](std::size_t slot) {
      Job& job = jobs[slot];
      if (!reader.read(job.block, rows_in_block())) return false;
      const double rows_left = reader.rows_left() + static_cast<double>(job.block.rows);
      job.batch = {job.block.cells, job.block.rows, job.block.first_row, rows_left / threads, {}, job.block.sets.get()};
      planner.assign(job.batch, rows_left);
      question_.answers.progress(reader.share_read());
      return true;
    };
    const auto work = [&](std::size_t slot) {
      Job& job = jobs[slot];
      if (!job.page) job.page = question_.answers.page();
      job.impossible.clear();
      solvers.borrow()->solve(job.batch, [&](std::size_t row, const Result& result) {
        add_lines(task_, result, has_evidence_in(job.block.row(row)),
                  {.kept = job.block.kept_in(row), .labels = {job.block.first_row + row + 1}}, *job.page);
        if (result.impossible()) job.impossible.push_back(row);
      });
    };
    const auto finish = [&](std::size_t slot) {
      jobs[slot].page->commit();
      for (const std::size_t row : jobs[slot].impossible) cases.note_impossible(jobs[slot].block, row);
    };
    runtime::Pipeline{prepare, work, finish}.run(threads, jobs.size());
    size_ = planner.size;
    for (const auto& solver : solvers.idle()) size_.note(solver->cases.size);
  }

  Question& question_;
  Task task_;
  Propagator base_;

  elimination::Kernels& kernels_;
  bool has_evidence_;
  elimination::PlanSize size_;
};

}  // namespace

Task exact_task(Ask ask, const Network& network, const std::vector<NodeId>& nodes, const Request& request) {
  const Goal goal = ask == Ask::Marginals  ? Goal::Marginals
                    : ask == Ask::Evidence ? Goal::Evidence
                    : ask == Ask::Samples  ? Goal::Samples
                    : ask == Ask::Joint    ? Goal::Joint
                                           : Goal::Best;
  const std::vector<NodeId> maximised = ask == Ask::Mpe   ? network.all_nodes()
                                        : ask == Ask::Map ? nodes
                                                          : std::vector<NodeId>{};
  Task task(lower_to_factors(network, Reading::Probabilities), goal,
            goal == Goal::Evidence ? std::vector<NodeId>{} : nodes, maximised);
  task.count = goal == Goal::Samples ? samples_to_list(request) : request.top;
  task.seed = request.seed;
  task.memory = memory_for(request);
  return task;
}

void answer_exactly(Question& question) {
  if (question.ask == Ask::Mpe && !elimination::wide_noisy_nodes(question.network).empty())
    return answer_by_bounds(question);
  Elimination(question).run();
}

runtime::Program exact_program(const Question& question) {
  const bool maximises = question.ask == Ask::Mpe || question.ask == Ask::Map;
  return elimination::write_kernels(maximises ? elimination::Arithmetic::Logarithms : elimination::Arithmetic::Scaled,
                                    has_data(question.request) ? elimination::vector_lanes : 1);
}

}  // namespace qbn
