#include "compiler/infer/elimination/problem.h"

#include <algorithm>
#include <cmath>

#include "compiler/support/limits.h"

namespace qbn::elimination {
namespace {

std::vector<bool> needed_variables(const Task& task, std::span<const Variable> observed,
                                   std::span<const Column> columns) {
  std::vector<bool> needed(task.roles.size());
  for (std::size_t v = 0; v < needed.size(); ++v) needed[v] = task.roles[v] != Role::Summed;
  for (const NodeId target : task.targets) needed[target] = true;
  for (const Variable variable : observed) needed[variable] = true;
  for (const Column& column : columns) needed[column.variable] = true;
  task.add_ancestors(needed);
  return needed;
}

class Reducer {
 public:
  Reducer(const Task& task, Problem& problem, bool keeps_functions)
      : task_(task), graph_(task.graph), problem_(problem), keeps_functions_(keeps_functions) {}

  void add(const Factor& factor) {
    Problem::Input input{{}, problem_.values.size(), {}, static_cast<std::size_t>(&factor - graph_.factors.data())};
    find_rows(factor, input.scope);
    if (keeps_functions_ && is_wide_function(factor, input.scope)) return add_function(factor, std::move(input));
    copy(factor);
    if (!factor.learnt.empty()) note_places(factor, input);
    for (std::size_t i = input.scope.size(); i-- > 0 && factor.learnt.empty();) drop_if_flat(input, i);
    if (input.scope.empty()) {
      problem_.log_constant += std::log(problem_.values.back());
      problem_.values.pop_back();
    } else {
      problem_.inputs.push_back(std::move(input));
    }
  }

 private:
  /// A listed term costs about as much as 32 in a vector, and offsets are 32-bit words.
  [[nodiscard]] bool is_wide_function(const Factor& factor, const Scope& scope) const {
    return !factor.function.empty() && problem_.sizes[factor.scope.back()] >= 32 && problem_.cells(scope) < 1U << 31U;
  }

  void add_function(const Factor& factor, Problem::Input input) {
    const Variable child = factor.scope.back();
    const std::span states = std::span(problem_.states).subspan(problem_.first_state[child], problem_.sizes[child]);
    for (const std::size_t row : rows_) {
      const auto found = std::ranges::lower_bound(states, factor.function[row]);
      const bool is_left = found != states.end() && *found == factor.function[row];
      input.function.push_back(is_left ? static_cast<State>(found - states.begin()) : unobserved);
    }
    problem_.inputs.push_back(std::move(input));
  }

  void find_rows(const Factor& factor, Scope& scope) {
    const std::size_t outer = factor.scope.empty() ? 0 : factor.scope.size() - 1;
    rows_.assign(1, 0);
    for (const Variable variable : factor.scope) {
      if (problem_.sizes[variable] > 1) scope.push_back(variable);
    }
    for (const Variable variable : std::span(factor.scope).first(outer)) {
      const std::size_t size = problem_.sizes[variable];
      rows_.resize(rows_.size() * size);
      for (std::size_t row = rows_.size() / size; row-- > 0;) {
        const std::size_t start = rows_[row] * graph_.sizes[variable];
        for (std::size_t s = 0; s < size; ++s)
          rows_[row * size + s] = start + problem_.original(variable, static_cast<State>(s));
      }
    }
  }

  void copy(const Factor& factor) {
    const bool is_function = !factor.function.empty();
    std::vector<double>& values = problem_.values;
    if (factor.scope.empty()) return values.push_back(factor.weights[0]);
    const Variable last = factor.scope.back();
    const std::span states = std::span(problem_.states).subspan(problem_.first_state[last], problem_.sizes[last]);
    std::size_t next = values.size();

    if (next + rows_.size() * states.size() > limits::all_cells)
      exceed({}, limits::all_cells, "cells in the model's tables; {}", task_.way_out());
    values.resize(next + rows_.size() * states.size());
    for (const std::size_t row : rows_) {
      if (is_function) {
        for (const State state : states) values[next++] = factor.function[row] == state ? 1 : 0;
      } else {
        const double* weights = &factor.weights[row * graph_.sizes[last]];
        for (const State state : states) values[next++] = weights[state];
      }
    }
  }

  void note_places(const Factor& factor, const Problem::Input& input) {
    const Variable child = factor.scope.back();
    problem_.counted.push_back(
        {child, input.scope.empty() ? -1 : static_cast<std::int32_t>(problem_.inputs.size()), problem_.places.size()});
    for (const std::size_t row : rows_) {
      for (State state = 0; state < problem_.sizes[child]; ++state)
        problem_.places.push_back(factor.learnt[row] < 0 ? -1 : factor.learnt[row] + problem_.original(child, state));
    }
  }

  // Evidence often cuts a link, as when a gate is closed.
  void drop_if_flat(Problem::Input& input, std::size_t position) {
    std::vector<double>& values = problem_.values;
    std::size_t stride = 1;
    for (std::size_t i = position + 1; i < input.scope.size(); ++i) stride *= problem_.sizes[input.scope[i]];
    const std::size_t block = stride * problem_.sizes[input.scope[position]];
    for (std::size_t start = input.first; start < values.size(); start += block) {
      const double* slice = &values[start];
      if (!std::equal(slice + stride, slice + block, slice)) return;
    }
    std::size_t next = input.first + stride;
    for (std::size_t start = input.first + block; start < values.size(); start += block, next += stride) {
      std::copy_n(&values[start], stride, &values[next]);
    }
    values.resize(next);
    input.scope.erase(input.scope.begin() + static_cast<std::ptrdiff_t>(position));
  }

  const Task& task_;
  const FactorGraph& graph_;
  Problem& problem_;
  bool keeps_functions_;
  std::vector<std::size_t> rows_;
};

}  // namespace

std::int32_t Problem::stride(const Input& input, Variable variable) const {
  const auto at = std::ranges::find(input.scope, variable);
  return at == input.scope.end() ? 0 : static_cast<std::int32_t>(cells({at + 1, input.scope.end()}));
}

std::size_t Problem::cells(const Scope& scope) const {
  std::size_t product = 1;
  for (const Variable variable : scope) product *= sizes[variable];
  return product;
}

Problem reduce(const Task& task, const Propagator& state, std::span<const Variable> observed,
               std::vector<Column> columns, Reduction how) {
  const std::vector<bool> needed = needed_variables(task, observed, columns);
  const auto count = static_cast<Variable>(needed.size());
  Problem problem{.columns = std::move(columns), .given_by = std::vector<std::int32_t>(count, -1)};
  for (Variable variable = 0; variable < count; ++variable) {
    const State left = needed[variable] ? state.size(variable) : 1;
    const bool whole = left > 1 && how == Reduction::WholeDomains;
    problem.sizes.push_back(whole ? task.graph.sizes[variable] : left);
    problem.first_state.push_back(problem.states.size());
    for (State i = 0, value = -1; i < problem.sizes.back(); ++i)
      problem.states.push_back(value = whole ? i : state.first(variable, value + 1));
  }
  for (std::size_t c = 0; c < problem.columns.size(); ++c) {
    if (!problem.columns[c].may_be_blank) problem.given_by[problem.columns[c].variable] = static_cast<std::int32_t>(c);
  }
  problem.inputs.reserve(task.graph.factors.size());
  Reducer reducer(task, problem, how == Reduction::WideFunctions);
  for (const Factor& factor : task.graph.factors) {
    if (!factor.conditional || needed[factor.scope.back()]) reducer.add(factor);
  }
  // A variable that no table depends on still has states to sum over or to choose among.
  std::vector<bool> occurs(count);
  for (const Problem::Input& input : problem.inputs) {
    for (const Variable variable : input.scope) occurs[variable] = true;
  }
  for (Variable variable = 0; variable < count; ++variable) {
    if (occurs[variable] || !problem.is_free(variable)) continue;
    problem.inputs.push_back({{variable}, problem.values.size(), {}, task.graph.factors.size() + variable});
    problem.values.resize(problem.values.size() + problem.sizes[variable], 1);
  }
  return problem;
}

Problem reduce_in_place(const Task& task, std::span<const Variable> observed, std::vector<Column> columns,
                        Reduction how) {
  const Propagator all_possible(FactorGraph{task.graph.sizes, task.graph.declared});
  return reduce(task, all_possible, observed, std::move(columns), how);
}

}  // namespace qbn::elimination
