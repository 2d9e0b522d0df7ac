#include "compiler/driver/by_solving.h"

#include <algorithm>

#include "compiler/driver/each_case.h"
#include "compiler/support/stopwatch.h"
#include "compiler/support/text.h"
#include "runtime/parallel.h"
#include "runtime/random.h"

namespace qbn {
namespace {

Goal goal_of(Ask ask) {
  return ask == Ask::Marginals  ? Goal::Marginals
         : ask == Ask::Evidence ? Goal::Evidence
         : ask == Ask::Samples  ? Goal::Samples
         : ask == Ask::Joint    ? Goal::Joint
                                : Goal::Best;
}

std::vector<std::string> figures_of(Goal goal, bool has_bounds) {
  std::vector<std::string> names;
  if (goal != Goal::Samples)
    names.emplace_back(goal == Goal::Best ? "log_probability" : goal == Goal::Joint ? "probability" : "log_evidence");
  if (!has_bounds) return names;
  if (goal == Goal::Evidence || goal == Goal::Marginals) names.emplace_back("lower_bound");
  if (goal != Goal::Samples && goal != Goal::Joint) names.emplace_back("upper_bound");
  names.emplace_back(exact_flag);
  return names;
}

/// `line` says which case this is. With no evidence at all, its logarithm is 0 without any rounding.
void add_lines(const Task& task, const Result& result, bool has_evidence, bool has_bounds, Line line, Page& page) {
  line.impossible = result.impossible();
  if (line.impossible) return page.add(line);
  const auto [lower, upper] = result.bounds.value_or(Result::Bounds{result.log_evidence, result.log_evidence});
  const double exact = result.bounds ? 0 : 1;
  const auto add = [&](std::initializer_list<double> figures) {
    line.numbers = std::span(figures).first(has_bounds ? figures.size() : task.goal == Goal::Samples ? 0 : 1);
    page.add(line);
  };
  const std::size_t width = task.targets.size();
  if (task.goal == Goal::Marginals || task.goal == Goal::Evidence) {
    line.values = result.values;
    has_evidence ? add({result.log_evidence, lower, upper, exact})
                 : add({0, 0, 0, task.goal == Goal::Evidence ? 1 : exact});
  } else if (task.goal == Goal::Joint) {
    std::vector<State> sizes;
    for (const NodeId target : task.targets) sizes.push_back(task.graph.sizes[target]);
    std::vector<State> states(width);
    line.states = states;
    for (const double probability : result.values) {
      add({probability, exact});
      next_combination(states, sizes);
    }
  } else {
    for (std::size_t i = 0; i * width < result.assignments.size(); ++i) {
      line.states = std::span(result.assignments).subspan(i * width, width);
      task.goal == Goal::Best ? add({result.log_probabilities[i], upper, exact}) : add({exact});
    }
  }
}

class ExactAnswer {
 public:
  explicit ExactAnswer(Question& question)
      : question_(question),
        cases_(with_figures(question)),
        // Rows from a pipe are answered as they come, and not held back until later ones arrive.
        // With a time limit, each row is to have all the memory and the threads.
        threads_(!cases_.reader || question.request.time || cases_.reader->path() == "-" ? 1
                                                                                         : question.request.threads),
        solver_(question.network, options()),
        task_(solver_.task()),
        has_evidence_(!std::ranges::all_of(task_.graph.factors, &Factor::conditional)) {}

  const Solver& run() {
    const Stopwatch watch;
    try {
      cases_.reader ? solve_table() : solve_one();
    } catch (...) {
      report_unproved();
      throw;
    }
    for (const auto& [name, value] : solver_.statistics()) question_.answers.statistic(name, value);
    question_.answers.statistic("inference seconds", fmt::format("{:.6f}", watch.seconds()));
    cases_.finish();
    return solver_;
  }

 private:
  struct Job {
    CaseBlock block;
    Batch batch;
    std::unique_ptr<Page> page;
    std::vector<std::size_t> impossible;
  };

  static Question& with_figures(Question& question) {
    question.heading.numbers = figures_of(goal_of(question.ask), question.request.time.has_value());
    return question;
  }

  [[nodiscard]] Solver::Options options() const {
    Solver::Options options =
        solver_options(question_.ask, question_.network, question_.heading.nodes, question_.request);
    options.memory /= threads_;
    options.threads = question_.request.threads;
    if (!cases_.reader) options.progress = std::bind_front(&Answers::progress, &question_.answers);
    options.columns.assign(cases_.columns().begin(), cases_.columns().end());
    options.time = question_.request.time;
    options.on_long_search = [&answers = question_.answers,
                              caller = std::this_thread::get_id()](Result::Bounds bounds) {
      if (std::this_thread::get_id() != caller) return;
      answers.warn({Severity::Note,
                    {},
                    fmt::format("the best so far has a log probability of {:.6g}, and none has more than {:.6g}. A "
                                "proof may take long; --time SECONDS or Ctrl-C gives the best that is found",
                                bounds.lower, bounds.upper)});
    };
    options.kernels = question_.kernels;
    return options;
  }

  [[nodiscard]] bool has_evidence_in(std::span<const State> row) const {
    return has_evidence_ || std::ranges::any_of(row, [](State state) { return state != unobserved; });
  }

  /// Stops at a search that was cut short, unless the user has asked for whatever fits in a time.
  void add_result(const Result& result, bool has_evidence, const Line& line, Page& page) {
    if (!result.bounds || (question_.request.time && !runtime::should_stop()))
      return add_lines(task_, result, has_evidence, question_.request.time.has_value(), line, page);
    if (!is_stopping_.exchange(true)) unproved_ = {result, line.labels[0], {line.kept.begin(), line.kept.end()}};
    runtime::poll();
    throw Error(Status::Limit, {},
                "the search is past the limit of about an hour, with no proof; --time SECONDS sets another");
  }

  /// If there is one: as an answer of its own, since it has further figures.
  void report_unproved() {
    if (!unproved_) return;
    const auto& best = *unproved_;
    const runtime::Interrupt::Scope uninterrupted(nullptr);
    question_.heading.numbers = figures_of(task_.goal, true);
    question_.answers.begin(question_.network, question_.heading);
    const auto page = question_.answers.page();
    add_lines(task_, best.result, true, true, {.kept = best.kept, .labels = {best.row}}, *page);
    page->commit();
  }

  void solve_one() {
    const auto page = question_.answers.page();
    Draws draws;
    if (task_.goal == Goal::Samples) draws = {task_.count, runtime::derive_key(task_.seed, 0)};
    // With a time limit, whether samples are exact is known only in the end.
    if (!question_.request.time) {
      draws.take = [&](std::span<const State> states) {
        page->add({.states = states});
        if (page->full()) page->commit();
      };
    }
    Result result;
    solver_.solve(draws, result);
    if (result.impossible()) throw_impossible(question_.network);
    add_result(result, has_evidence_, {}, *page);
    page->commit();
  }

  /// Enough rows to fill the lanes, and few enough for their text to stay in the cache.
  [[nodiscard]] std::size_t rows_in_block() const {
    const std::size_t items = task_.value_count() + task_.count * task_.targets.size() + task_.graph.factors.size() / 4;
    const std::size_t rows = (1U << 16U) / (items + 8);
    return items > 1U << 20U ? 1 : runtime::round_up(std::max<std::size_t>(rows, 1), elimination::vector_lanes);
  }

  void solve_table() {
    CaseReader& reader = *cases_.reader;
    std::vector<Job> jobs(runtime::Pipeline::slots_for(threads_));
    const auto prepare = [&](std::size_t slot) {
      Job& job = jobs[slot];
      if (!reader.read(job.block, rows_in_block())) return false;
      const double rows_left = reader.rows_left() + static_cast<double>(job.block.rows);
      job.batch = {job.block.cells,     job.block.rows, job.block.first_row, rows_left / threads_, {},
                   job.block.sets.get()};
      solver_.assign(job.batch, rows_left);
      question_.answers.progress(reader.share_read());
      return true;
    };
    const auto work = [&](std::size_t slot) {
      Job& job = jobs[slot];
      if (!job.page) job.page = question_.answers.page();
      job.impossible.clear();
      solver_.solve(job.batch, [&](std::size_t row, const Result& result) {
        add_result(result, has_evidence_in(job.block.row(row)),
                   {.kept = job.block.kept_in(row), .labels = {job.block.first_row + row + 1}}, *job.page);
        if (result.impossible()) job.impossible.push_back(row);
      });
    };
    const auto finish = [&](std::size_t slot) {
      jobs[slot].page->commit();
      for (const std::size_t row : jobs[slot].impossible) cases_.note_impossible(jobs[slot].block, row);
    };
    runtime::Pipeline{prepare, work, finish}.run(threads_, jobs.size());
  }

  Question& question_;
  Cases cases_;
  int threads_;
  Solver solver_;
  const Task& task_;
  bool has_evidence_;

  struct Unproved {
    Result result;
    std::uint64_t row;
    std::vector<std::string> kept;
  };
  std::optional<Unproved> unproved_;
  std::atomic<bool> is_stopping_ = false;
};

}  // namespace

Solver::Options solver_options(Ask ask, const Network& network, const std::vector<NodeId>& nodes,
                               const Request& request) {
  const Goal goal = goal_of(ask);
  return {.goal = goal,
          .targets = goal == Goal::Evidence ? std::vector<NodeId>{} : nodes,
          .maximised = ask == Ask::Mpe   ? network.all_nodes()
                       : ask == Ask::Map ? nodes
                                         : std::vector<NodeId>{},
          .count = goal == Goal::Samples ? samples_to_list(request) : request.top.value_or(1),
          .seed = request.seed,
          .memory = memory_for(request)};
}

void answer_exactly(Question& question) { ExactAnswer(question).run(); }

// Which Program runs is known only by running.
runtime::Program exact_program(const Question& question) {
  EachLine ignored([](const Line&) {});
  Question trial{question.ask,
                 question.method,
                 question.network,
                 question.request,
                 ignored,
                 question.heading,
                 question.projected,
                 question.condition,
                 elimination::kernels_for(question.request.engine)};
  trial.request.threads = 1;
  return ExactAnswer(trial).run().program();
}

}  // namespace qbn
