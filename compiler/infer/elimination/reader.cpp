#include "compiler/infer/elimination/reader.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "runtime/random.h"

namespace qbn::elimination {

/// A walk back through the decisions of one row.
struct Reader::Trace {
  const Reader& reader;
  const Machine& machine;
  int row;
  std::span<const State> cells;
  std::vector<State>& states;
  std::vector<double>& scores;

  /// Sets `scores` to what each option is worth, given the decisions before it.
  void score(const Decision& decision) {
    std::int32_t a = 0;
    std::int32_t b = 0;
    for (const Decision::Stride& stride : decision.known) {
      a += states[stride.variable] * stride.a;
      b += states[stride.variable] * stride.b;
    }
    const Plan& plan = reader.plan_;
    scores.resize(decision.a.size());
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const double x = machine.cell(plan, decision.step->a, a + decision.a[i], row);
      const double y = machine.cell(plan, decision.step->b, b + decision.b[i], row);
      scores[i] = plan.arithmetic == Arithmetic::Scaled ? x * y : x + y;
    }
  }

  void choose(const Decision& decision, std::size_t option) {
    const Scope& eliminated = decision.step->eliminated;
    auto rest = static_cast<State>(option);
    for (std::size_t i = eliminated.size(); i-- > 1; rest /= reader.plan_.problem.sizes[eliminated[i]]) {
      states[eliminated[i]] = rest % reader.plan_.problem.sizes[eliminated[i]];
    }
    states[eliminated[0]] = rest;
  }

  void append_targets(std::vector<State>& out) const {
    for (const NodeId target : reader.task_.targets)
      out.push_back(reader.target_state(static_cast<Variable>(target), states, cells));
  }
};

Reader::Reader(const Task& task, const Plan& plan) : task_(task), plan_(plan) {
  if (task.goal == Goal::Best || task.goal == Goal::Samples) find_decisions();
  if (task.goal == Goal::Joint) find_joint_places();
  if (task.goal == Goal::Counts) counts_.emplace(task, plan);
  if (task.goal != Goal::Marginals) return;
  const Problem& problem = plan.problem;
  std::vector<std::uint32_t> first(problem.sizes.size());
  std::uint32_t next = 0;
  for (const NodeId node : task.targets) {
    const auto target = static_cast<Variable>(node);
    first[target] = std::exchange(next, next + task.graph.sizes[target]);
    if (!problem.is_free(target)) certain_.emplace_back(target, first[target]);
  }
  for (const TableId result : plan.schedule.results) {
    const Variable target = plan.schedule.tables[result].scope[0];
    for (State state = 0; state < problem.sizes[target]; ++state)
      places_.push_back(first[target] + problem.original(target, state));
  }
}

void Reader::find_decisions() {
  const Schedule& schedule = plan_.schedule;
  for (std::size_t i = schedule.forward_count; i-- > 0;) {
    const Schedule::Contraction& step = schedule.contractions[i];
    if (step.eliminated.empty() || (task_.goal == Goal::Best && !step.maximises)) continue;
    Decision& decision = decisions_.emplace_back(Decision{&step});
    for (const Variable v : schedule.tables[step.out].scope)
      decision.known.push_back({v, plan_.stride(step.a, v), plan_.stride(step.b, v)});
    for (auto variable = step.eliminated.rbegin(); variable != step.eliminated.rend(); ++variable) {
      extend_offsets(decision.a, plan_.problem.sizes[*variable], plan_.stride(step.a, *variable));
      extend_offsets(decision.b, plan_.problem.sizes[*variable], plan_.stride(step.b, *variable));
    }
  }
}

State Reader::target_state(Variable target, std::span<const State> free, std::span<const State> cells) const {
  const Problem& problem = plan_.problem;
  if (problem.given_by[target] >= 0) return cells[problem.given_by[target]];
  return problem.original(target, problem.sizes[target] == 1 ? 0 : free[target]);
}

void Reader::read(const Machine& machine, int row, std::span<const State> cells, const Draws& draws,
                  Result& result) const {
  result.log_evidence = machine.log_evidence(plan_, row);
  result.assignments.clear();
  result.log_probabilities.clear();
  if (result.impossible() || task_.goal == Goal::Evidence) return;
  if (task_.goal == Goal::Marginals) return read_marginals(machine.results(plan_, row), cells, result.values);
  if (counts_) return counts_->read(machine, row, cells, result);
  if (task_.goal == Goal::Joint) return read_joint(machine.results(plan_, row), cells, result.values);
  result.traced_states.resize(plan_.problem.sizes.size());
  Trace trace{*this, machine, row, cells, result.traced_states, result.scores};
  if (task_.goal == Goal::Best) return read_best(trace, result);
  read_samples(trace, draws, result);
}

void Reader::read_marginals(const double* results, std::span<const State> cells, std::vector<double>& values) const {
  values.assign(task_.value_count(), 0);
  for (std::size_t i = 0; i < places_.size(); ++i) values[places_[i]] = results[i * plan_.rows];
  for (const auto& [target, first] : certain_) values[first + target_state(target, {}, cells)] = 1;
}

void Reader::read_joint(const double* results, std::span<const State> cells, std::vector<double>& values) const {
  values.assign(task_.value_count(), 0);
  std::size_t start = 0;
  for (const auto& [target, stride] : certain_)
    start += stride * static_cast<std::size_t>(target_state(target, {}, cells));
  for (std::size_t i = 0; i < places_.size(); ++i) values[start + places_[i]] = results[i * plan_.rows];
}

void Reader::find_joint_places() {
  const Problem& problem = plan_.problem;
  std::map<Variable, std::uint32_t> strides;
  auto stride = static_cast<std::uint32_t>(task_.value_count());
  for (const NodeId node : task_.targets) {
    const auto target = static_cast<Variable>(node);
    strides[target] = stride /= task_.graph.sizes[target];
    if (!problem.is_free(target)) certain_.emplace_back(target, stride);
  }
  places_ = {0};
  for (const Variable variable : plan_.schedule.tables[plan_.schedule.results[0]].scope) {
    for (const std::uint32_t start : std::exchange(places_, {})) {
      for (State state = 0; state < problem.sizes[variable]; ++state)
        places_.push_back(start + strides[variable] * problem.original(variable, state));
    }
  }
}

// Each decision knows exactly what its options cost, so the next best assignment departs from an
// earlier one at a single decision and is greedy after it (Lawler's partition).
void Reader::read_best(Trace& trace, Result& result) const {
  if (task_.count == 1) {
    for (const Decision& decision : decisions_) {
      trace.score(decision);
      trace.choose(decision, std::ranges::max_element(trace.scores) - trace.scores.begin());
    }
    trace.append_targets(result.assignments);
    return result.log_probabilities.push_back(result.log_evidence);
  }
  struct Departure {
    std::shared_ptr<const std::vector<State>> from;
    std::size_t decision;
    std::size_t option;
  };
  std::multimap<double, Departure> waiting{{0, {}}};
  while (!waiting.empty() && result.log_probabilities.size() < task_.count) {
    const auto [loss, departure] = *waiting.begin();
    waiting.erase(waiting.begin());
    const std::uint64_t wanted = task_.count - result.log_probabilities.size() - 1;
    const auto states = wanted > 0 ? std::make_shared<std::vector<State>>() : nullptr;
    if (departure.from) {
      trace.states = *departure.from;
      trace.choose(decisions_[departure.decision], departure.option);
    }
    for (std::size_t d = departure.from ? departure.decision + 1 : 0; d < decisions_.size(); ++d) {
      trace.score(decisions_[d]);
      const std::size_t best = std::ranges::max_element(trace.scores) - trace.scores.begin();
      trace.choose(decisions_[d], best);
      for (std::size_t option = 0; option < trace.scores.size() && wanted > 0; ++option) {
        const double worse = loss + (trace.scores[best] - trace.scores[option]);
        if (option == best || !std::isfinite(worse) || (waiting.size() >= wanted && worse >= waiting.rbegin()->first))
          continue;
        waiting.emplace(worse, Departure{states, d, option});
        if (waiting.size() > wanted) waiting.erase(std::prev(waiting.end()));
      }
    }
    if (states) *states = trace.states;
    trace.append_targets(result.assignments);
    result.log_probabilities.push_back(result.log_evidence - loss);
  }
}

void Reader::read_samples(Trace& trace, const Draws& draws, Result& result) const {
  std::uint64_t counter = 0;
  for (std::uint64_t sample = 0; sample < draws.count; ++sample) {
    for (const Decision& decision : decisions_) {
      trace.score(decision);
      if (plan_.arithmetic == Arithmetic::Logarithms) {
        const double largest = std::ranges::max(trace.scores);
        for (double& score : trace.scores) score = std::exp(score - largest);
      }
      trace.choose(decision, runtime::pick(trace.scores, runtime::uniform_at(draws.key, counter++)));
    }
    trace.append_targets(result.assignments);
    if (!draws.take) continue;
    draws.take(result.assignments);
    result.assignments.clear();
  }
}

}  // namespace qbn::elimination
