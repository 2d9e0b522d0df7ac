// The questions that need no numbers. One circuit serves all the rows of a file. If that is too hard
// to compile, each row gets its own; and where some solutions are enough, the SAT solver steps in.
#include <algorithm>
#include <functional>
#include <limits>
#include <optional>

#include "compiler/driver/each_case.h"
#include "compiler/infer/circuit/compile.h"
#include "compiler/infer/circuit/evaluator.h"
#include "compiler/infer/circuit/solutions.h"
#include "compiler/infer/logic/sat_solver.h"
#include "compiler/support/stopwatch.h"
#include "compiler/support/text.h"
#include "runtime/random.h"

namespace qbn {
namespace {

using circuit::Circuit;

constexpr double no_limit = std::numeric_limits<double>::infinity();

class Logician {
 public:
  explicit Logician(Question& question)
      : question_(question), ask_(question.ask), targets_(question.heading.nodes), cases_(question) {}

  void run() {
    if (cases_.reader) {
      constexpr double shared_work = 5e8;
      if (const std::optional<Circuit> shared = compile(cases_.columns(), shared_work)) return answer_rows(*shared);
    }
    cases_.for_each([&](const Line& line) {
      const auto page = question_.answers.page();
      const std::optional<Circuit> own = compile({}, work_for_one_case());
      if (!own && (ask_ == Ask::Count || ask_ == Ask::Samples)) {
        throw Error(Status::Limit, {},
                    fmt::format("the circuit of this model is past the limit of {} that --memory sets, or too deep; "
                                "'possible' and 'solutions' need none",
                                bytes_text(memory_for(question_.request))));
      }
      std::optional<circuit::Evaluator> evaluator;
      if (own && ask_ == Ask::Possible)
        evaluator.emplace(*own, circuit::Semiring::Possible, false, question_.request.engine).run({}, true, 1);
      const bool possible =
          own ? answer(*own, evaluator ? &*evaluator : nullptr, 0, {}, line, *page) : answer_by_solver(line, *page);
      page->commit();
      return possible;
    });
  }

 private:
  /// Beyond this the solver is the better bet.
  [[nodiscard]] double work_for_one_case() const {
    constexpr double few = 1000;
    if (ask_ == Ask::Count || ask_ == Ask::Samples) return no_limit;
    const bool wants_few = ask_ == Ask::Possible || static_cast<double>(question_.request.limit.value_or(~0ULL)) <= few;
    return (wants_few ? 5e6 : 5e8) + 500.0 * static_cast<double>(question_.network.nodes.size());
  }

  std::optional<Circuit> compile(std::span<const NodeId> columns, double work) {
    const Stopwatch watch;
    const bool projects = question_.projected && ask_ != Ask::Possible;
    circuit::Order order{
        projects ? targets_ : std::span<const NodeId>{}, {columns.begin(), columns.end()}, false, question_.projected};
    if (ask_ != Ask::Count) order.shown.insert(order.shown.end(), targets_.begin(), targets_.end());
    circuit::Compiled compiled = circuit::compile(question_.network, order, {memory_for(question_.request), work});
    Answers& answers = question_.answers;
    answers.statistic("circuit by", compiled.circuit ? std::string(compiled.method) : "none");
    answers.statistic("circuits", std::to_string(++circuits_));
    if (compiled.circuit) answers.statistic("circuit gates", std::to_string(compiled.circuit->size()));
    answers.statistic("circuit seconds", fmt::format("{:.6f}", watch.seconds()));
    return std::move(compiled.circuit);
  }

  void answer_rows(const Circuit& shared) {
    std::optional<circuit::Evaluator> evaluator;
    if (ask_ == Ask::Possible ||
        (ask_ == Ask::Count && circuit::count_solutions(shared) <= std::numeric_limits<std::int64_t>::max())) {
      evaluator.emplace(shared, ask_ == Ask::Count ? circuit::Semiring::Count : circuit::Semiring::Possible, true,
                        question_.request.engine);
    }
    cases_.for_each_in_batches(
        evaluator ? evaluator->lanes() : 1,
        [&](const Cases::Batch& batch) {
          if (evaluator) evaluator->run(batch.rows, ask_ == Ask::Possible, batch.rows_left);
        },
        [&](int lane, Row row, const Line& line, Page& page) {
          return answer(shared, evaluator ? &*evaluator : nullptr, lane, row, line, page);
        });
  }

  /// Adds a line for each solution that `source` gives, and returns whether there was one.
  bool list(Line line, Page& page, bool has_all_nodes, const std::function<void(const circuit::Visit&)>& source) const {
    const std::uint64_t most =
        ask_ == Ask::Samples ? samples_to_list(question_.request) : question_.request.limit.value_or(~0ULL);
    std::uint64_t listed = 0;
    std::vector<State> states(targets_.size());
    source([&](Assignment all) {
      if (has_all_nodes) std::ranges::transform(targets_, states.begin(), [&](NodeId node) { return all[node]; });
      line.states = has_all_nodes ? states : all;
      page.add(line);
      // The solver can be long in finding the next.
      if (page.full() || !has_all_nodes) page.commit();
      return ++listed != most;
    });
    return listed > 0;
  }

  bool answer(const Circuit& circuit, const circuit::Evaluator* evaluator, int lane, Row row, Line line,
              Page& page) const {
    if (ask_ == Ask::Solutions)
      return list(line, page, true, [&](const auto& visit) { circuit::list_solutions(circuit, row, visit); });
    if (ask_ == Ask::Samples) {
      const std::uint64_t key = runtime::derive_key(question_.request.seed, line.labels[0]);
      return list(line, page, true, [&](const auto& visit) { circuit::draw_solutions(circuit, row, key, visit); });
    }
    const std::string count = evaluator != nullptr ? std::to_string(evaluator->value<std::int64_t>(circuit.root, lane))
                                                   : circuit::count_solutions(circuit, row).str();
    std::vector<double> possible;
    if (ask_ == Ask::Count) {
      line.texts = {&count, 1};
    } else {
      if (count == "0") return false;
      evaluator->read_flows(targets_, lane, possible);
      line.values = possible;
    }
    page.add(line);
    return true;
  }

  bool answer_by_solver(Line line, Page& page) const {
    SatSolver solver(
        lower_for_search(question_.network, Reading::Possibilities, relevant_nodes(question_.network, targets_)));
    if (ask_ == Ask::Solutions)
      return list(line, page, false, [&](const auto& visit) { solver.for_each_solution(targets_, visit); });
    const std::vector<double> possible = solver.possible_states(targets_);
    line.values = possible;
    if (!possible.empty()) page.add(line);
    return !possible.empty();
  }

  Question& question_;
  Ask ask_;
  std::span<const NodeId> targets_;
  Cases cases_;
  std::uint64_t circuits_ = 0;
};

void answer_with_conflicts(Question& question) {
  question.heading.list = "conflict";
  Cases(question).for_each([&](Line line) {
    const Conflict conflict = find_conflict(question.network, false)
                                  .value_or(Conflict{{}, {{Severity::Note, {}, "the evidence is possible"}}});
    line.list = conflict.evidence;
    line.notes = conflict.reasons;
    question.answers.add_one(line);
    return true;
  });
}

}  // namespace

void answer_by_search(Question& question) {
  if (question.ask == Ask::Conflict) return answer_with_conflicts(question);
  if (question.ask == Ask::Count) question.heading.texts = {"count"};
  Logician(question).run();
}

}  // namespace qbn
