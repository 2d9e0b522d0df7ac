#include "compiler/infer/sampling/ties.h"

#include <boost/pending/disjoint_sets.hpp>

#include <algorithm>
#include <optional>
#include <unordered_map>

namespace qbn::sampling {
namespace {

using Part = Ties::Part;

/// Whether some combination of states that are still possible has no weight. With `as_function`
/// the child is left to follow its parents, and only needs to have a state to go to.
bool forbids_something(const FactorGraph& graph, const Factor& factor, const Propagator& state, bool as_function) {
  const bool is_function = !factor.function.empty();
  const auto inputs = std::span(factor.scope).first(factor.scope.size() - (is_function ? 1 : 0));
  if (is_function && !as_function && state.size(factor.scope.back()) > 1) return true;
  std::vector<State> sizes;
  for (const Variable variable : inputs) sizes.push_back(graph.sizes[variable]);
  std::vector<State> digits(inputs.size());
  std::size_t cell = 0;
  do {
    const bool allowed =
        is_function ? factor.function[cell] != unobserved && state.has(factor.scope.back(), factor.function[cell])
                    : factor.weights[cell] > 0;
    if (!allowed && std::ranges::equal(inputs, digits, [&](Variable v, State s) { return state.has(v, s); }))
      return true;
    ++cell;
  } while (next_combination(digits, sizes));
  return false;
}

std::vector<Part> parts_of(const Network& network, const FactorGraph& graph, const Propagator& state) {
  const std::vector<bool> relevant = relevant_nodes(network, {});
  std::vector<Part> parts(network.nodes.size());
  for (const Factor& factor : graph.factors) {
    if (!factor.conditional || static_cast<std::size_t>(factor.scope.back()) >= graph.declared) continue;
    const Variable node = factor.scope.back();
    parts[node] = state.size(node) == 1     ? Part::Fixed
                  : !relevant[node]         ? Part::Barren
                  : factor.function.empty() ? Part::Drawn
                                            : Part::Dependent;
  }
  return parts;
}

}  // namespace

std::vector<FactorRange> origins_of(const FactorGraph& graph) {
  std::vector<FactorRange> ranges;
  for (std::size_t i = 0; i < graph.factors.size(); ++i) {
    const Factor& factor = graph.factors[i];
    const bool continues = i > 0 && graph.factors[i - 1].origin == factor.origin;
    if (!continues) ranges.emplace_back(i, i);
    ++ranges.back().second;
  }
  return ranges;
}

Ties find_ties(const Network& network, const FactorGraph& graph, const Propagator& state) {
  Ties ties{parts_of(network, graph, state)};
  const std::size_t variables = graph.sizes.size();
  const auto follows = [&](Variable v) {
    return static_cast<std::size_t>(v) >= graph.declared || ties.parts[v] == Part::Dependent;
  };
  const auto is_barren = [&](const Factor& factor) {
    return factor.origin.kind == Origin::Kind::Node && ties.parts[factor.origin.index] == Part::Barren;
  };

  // Going upwards, a function passes a tie on to its own inputs.
  boost::disjoint_sets_with_storage<> sets(variables);
  std::vector<bool> tied(variables);
  for (auto factor = graph.factors.rbegin(); factor != graph.factors.rend(); ++factor) {
    const bool defines = !factor->function.empty() && follows(factor->scope.back());
    if (is_barren(*factor) ||
        !((defines && tied[factor->scope.back()]) || forbids_something(graph, *factor, state, defines)))
      continue;
    std::optional<Variable> first;
    for (const Variable variable : factor->scope) {
      if (state.size(variable) == 1) continue;
      tied[variable] = true;
      sets.union_set(first.emplace(first.value_or(variable)), variable);
    }
  }

  // Breadth first, so that halving the list keeps neighbours together.
  std::vector<std::vector<Variable>> neighbours(variables);
  for (const Factor& factor : graph.factors) {
    for (std::size_t i = 1; i < factor.scope.size() && !is_barren(factor); ++i) {
      neighbours[factor.scope.back()].push_back(factor.scope[i - 1]);
      neighbours[factor.scope[i - 1]].push_back(factor.scope.back());
    }
  }
  std::vector<Variable> queue;
  std::vector<bool> queued(variables);
  std::unordered_map<std::size_t, std::size_t> unit_of_set;
  const auto enqueue = [&](Variable variable) {
    if (!queued[variable]) queue.push_back(variable);
    queued[variable] = true;
  };
  for (std::size_t start = 0, next = 0; start < graph.declared; ++start) {
    for (enqueue(static_cast<Variable>(start)); next < queue.size(); ++next) {
      const Variable variable = queue[next];
      std::ranges::for_each(neighbours[variable], enqueue);
      if (follows(variable) || ties.parts[variable] != Part::Drawn) continue;
      const auto [entry, is_new] = unit_of_set.try_emplace(sets.find_set(variable), ties.units.size());
      if (is_new) ties.units.emplace_back();
      ties.units[entry->second].emplace_back(variable);
    }
  }
  return ties;
}

}  // namespace qbn::sampling
