// The questions that need no numbers. One circuit serves all the rows of a file. If that is too hard
// to compile, each row is settled by itself.
#include <algorithm>
#include <functional>
#include <limits>
#include <optional>

#include "compiler/driver/each_case.h"
#include "compiler/infer/circuit/evaluator.h"
#include "compiler/infer/circuit/recount.h"
#include "compiler/infer/possibilities.h"
#include "compiler/support/stopwatch.h"
#include "runtime/random.h"

namespace qbn {
namespace {

using circuit::Circuit;

class Logician {
 public:
  explicit Logician(Question& question)
      : question_(question),
        ask_(question.ask),
        targets_(question.heading.nodes),
        cases_(question),
        walks_(question.request.engine) {}

  void run() {
    const double memory = memory_for(question_.request);
    if (cases_.reader) {
      // Each row by itself would take a good part of what all take together.
      const double shared_work = std::max(5e8, 1e7 * cases_.reader->rows_left());
      const Stopwatch watch;
      const Settled shared{circuit::compile(question_.network, order_for(cases_.columns()), {memory, shared_work})};
      note(shared, watch);
      if (shared.circuit) return answer_rows(shared, *shared.circuit);
    }
    circuit::Order alone = order_for({});
    alone.may_hide = ask_ == Ask::Samples;
    cases_.for_each([&](const Line& line) {
      const Stopwatch watch;
      const Settled own = settle(question_.network, alone, need(), memory);
      note(own, watch);
      std::optional<circuit::Evaluator> evaluator;
      if (own.circuit && ask_ == Ask::Possible)
        evaluator.emplace(*own.circuit, circuit::Semiring::Possible, false, walks_).run({}, true, 1);
      const auto page = question_.answers.page();
      const bool possible = answer(own, evaluator ? &*evaluator : nullptr, 0, {}, line, *page);
      page->commit();
      return possible;
    });
  }

 private:
  [[nodiscard]] Need need() const {
    constexpr std::uint64_t few = 1000;
    if (ask_ == Ask::Solutions)
      return question_.request.limit.value_or(~0ULL) <= few ? Need::FewSolutions : Need::AllSolutions;
    return ask_ == Ask::Possible ? Need::PossibleStates : Need::Circuit;
  }

  [[nodiscard]] circuit::Order order_for(std::span<const NodeId> columns) const {
    const bool projects = question_.projected && ask_ != Ask::Possible;
    circuit::Order order{
        projects ? targets_ : std::span<const NodeId>{}, {columns.begin(), columns.end()}, false, question_.projected};
    if (ask_ != Ask::Count) order.shown.insert(order.shown.end(), targets_.begin(), targets_.end());
    return order;
  }

  void note(const Settled& settled, const Stopwatch& watch) {
    Answers& answers = question_.answers;
    answers.statistic("solved by", settled.circuit ? "circuit" : "SAT");
    if (!settled.circuit) return;
    answers.statistic("circuit by", std::string(settled.method));
    answers.statistic("circuits", std::to_string(++circuits_));
    answers.statistic("circuit gates", std::to_string(settled.circuit->size()));
    answers.statistic("circuit seconds", fmt::format("{:.6f}", watch.seconds()));
  }

  void answer_rows(const Settled& settled, const Circuit& shared) {
    std::optional<circuit::Evaluator> evaluator;
    if (ask_ == Ask::Possible ||
        (ask_ == Ask::Count && circuit::count_solutions(shared) <= std::numeric_limits<std::int64_t>::max())) {
      evaluator.emplace(shared, ask_ == Ask::Count ? circuit::Semiring::Count : circuit::Semiring::Possible, true,
                        walks_);
    }
    if (ask_ == Ask::Count && !evaluator) recounter_.emplace(shared);
    cases_.for_each_in_batches(
        evaluator ? evaluator->lanes() : 1,
        [&](const Cases::Batch& batch) {
          if (evaluator) evaluator->run(batch.rows, ask_ == Ask::Possible, batch.rows_left);
        },
        [&](int lane, Row row, const Line& line, Page& page) {
          return answer(settled, evaluator ? &*evaluator : nullptr, lane, row, line, page);
        });
  }

  /// Adds a line for each solution or sample, and returns whether there was one.
  bool list(const Settled& settled, Row row, Line line, Page& page) const {
    const std::uint64_t most =
        ask_ == Ask::Samples ? samples_to_list(question_.request) : question_.request.limit.value_or(~0ULL);
    std::uint64_t listed = 0;
    const auto add = [&](std::span<const State> states) {
      line.states = states;
      page.add(line);
      // The SAT solver can be long in finding the next.
      if (page.full() || !settled.circuit) page.commit();
      return ++listed != most;
    };
    if (ask_ == Ask::Samples && settled.circuit) {
      const std::uint64_t key = runtime::derive_key(question_.request.seed, line.labels[0]);
      settled.draw_solutions(targets_, row, key, add);
    } else {
      settled.for_each_solution(targets_, row, add);
    }
    return listed > 0;
  }

  bool answer(const Settled& settled, const circuit::Evaluator* evaluator, int lane, Row row, Line line, Page& page) {
    if (ask_ == Ask::Solutions || ask_ == Ask::Samples) return list(settled, row, line, page);
    std::string count = settled.possible_states.empty() ? "0" : "some";
    if (const std::optional<Circuit>& circuit = settled.circuit) {
      count = evaluator != nullptr ? std::to_string(evaluator->value<std::int64_t>(circuit->root, lane))
                                   : (recounter_ ? recounter_->count(row) : circuit::count_solutions(*circuit)).str();
    }
    std::vector<double> possible = settled.possible_states;
    if (ask_ == Ask::Count) {
      line.texts = {&count, 1};
    } else {
      if (count == "0") return false;
      if (evaluator != nullptr) evaluator->read_flows(targets_, lane, possible);
      line.values = possible;
    }
    page.add(line);
    return true;
  }

  Question& question_;
  Ask ask_;
  std::span<const NodeId> targets_;
  Cases cases_;
  circuit::Walks walks_;
  std::optional<circuit::Recounter> recounter_;  ///< For the shared circuit.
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
