#include "compiler/infer/elimination/reader.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "compiler/infer/traceback.h"

namespace qbn::elimination {

/// A walk back through the decisions of one row.
struct Reader::Trace {
  const Reader& reader;
  const Machine& machine;
  int row;
  std::span<const State> cells;
  std::vector<State>& states;
  std::vector<double>& scores;

  /// A walk as traceback.h takes it.
  template <class Choose>
  void operator()(const Choose& choose) const {
    for (const Decision& decision : reader.decisions_) take(decision, choose([&] { return score(decision); }));
  }

  [[nodiscard]] std::span<double> score(const Decision& decision) const {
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
    return scores;
  }

  void take(const Decision& decision, std::size_t option) const {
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
    if (!step.decides(task_.goal)) continue;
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
  const Trace trace{*this, machine, row, cells, result.traced_states, result.scores};
  if (task_.goal == Goal::Best) {
    return trace_best(trace, task_.count, [&](double loss) {
      trace.append_targets(result.assignments);
      result.log_probabilities.push_back(result.log_evidence - loss);
    });
  }
  trace_samples(trace, plan_.arithmetic == Arithmetic::Logarithms, draws.count, draws.key, [&] {
    trace.append_targets(result.assignments);
    draws.hand_on(result);
  });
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

}  // namespace qbn::elimination
