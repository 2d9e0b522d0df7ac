#include "compiler/infer/diagram/gates.h"

#include <algorithm>
#include <utility>

namespace qbn::diagram {

Edge Gates::event(Variable variable) {
  gates.push_back({{}, variable});
  return 2 * (gates.size() - 1);
}

Edge Gates::all_of(std::vector<Edge> inputs) {
  std::vector<Edge> sorted = inputs;
  std::erase(sorted, yes);
  std::ranges::sort(sorted);
  sorted.erase(std::ranges::unique(sorted).begin(), sorted.end());
  if (sorted.size() < 2) return sorted.empty() ? yes : sorted[0];
  if (sorted[0] == no || std::ranges::adjacent_find(sorted, {}, [](Edge edge) { return edge / 2; }) != sorted.end())
    return no;
  // Authors list related inputs together, so their order is kept.
  if (sorted.size() < inputs.size()) {
    std::vector<bool> is_listed(sorted.size());
    std::erase_if(inputs, [&](Edge edge) {
      if (edge == yes) return true;
      auto listed = is_listed[std::ranges::lower_bound(sorted, edge) - sorted.begin()];
      return listed || !(listed = true);
    });
  }
  const auto [entry, is_new] = known_.try_emplace(std::move(sorted), 2 * gates.size());
  if (is_new) gates.push_back({std::move(inputs)});
  return entry->second;
}

Edge Gates::any_of(std::vector<Edge> inputs) {
  for (Edge& input : inputs) input = negation(input);
  return negation(all_of(std::move(inputs)));
}

namespace {

class Wirer {
 public:
  Wirer(const FactorGraph& graph, const std::vector<bool>& is_reversed) : graph_(graph), is_reversed_(is_reversed) {
    wiring_.states.resize(graph.sizes.size());
  }

  Wiring run() {
    auto logic = graph_.logic.begin();
    for (std::uint32_t f = 0; f <= graph_.factors.size() && !wiring_.obstacle; ++f) {
      for (; logic != graph_.logic.end() && logic->factors_before == f; ++logic) add(*logic);
      if (f < graph_.factors.size() && !add(f)) wiring_.obstacle = graph_.factors[f].origin;
    }
    return std::move(wiring_);
  }

 private:
  Edge edge_of(Literal literal) {
    const std::vector<Edge>& all = wiring_.states[literal.variable];
    std::vector<Edge> some;
    for (std::size_t state = 0; state < all.size(); ++state) {
      if (((literal.states >> state) & 1U) != 0) some.push_back(all[state]);
    }
    return gates_.any_of(std::move(some));
  }

  void add(const Logic& logic) {
    std::vector<Edge> inputs;
    for (const Literal input : logic.inputs) inputs.push_back(edge_of(input));
    if (logic.at_most_one) {
      Edge seen = no;
      for (Edge& input : inputs) input = gates_.all_of({input, std::exchange(seen, gates_.any_of({seen, input}))});
    }
    const Edge holds = gates_.any_of(std::move(inputs)) ^ (logic.at_most_one ? 1U : 0U);
    if (!logic.output) return wiring_.demands.push_back(holds);
    const Edge second = logic.output->states == 1 ? negation(holds) : holds;
    wiring_.states[logic.output->variable] = {negation(second), second};
  }

  /// Where some variables are in one of the combinations that `chosen` flags, from the `first` on.
  Edge where(std::span<const Variable> scope, const std::vector<bool>& chosen, std::size_t first, std::size_t cells) {
    const auto begin = chosen.begin() + static_cast<std::ptrdiff_t>(first);
    const auto end = begin + static_cast<std::ptrdiff_t>(cells);
    if (std::find(begin, end, !*begin) == end) return *begin ? yes : no;
    const std::vector<Edge>& states = wiring_.states[scope[0]];
    std::map<Edge, std::vector<Edge>> by_rest;
    for (std::size_t state = 0, step = cells / states.size(); state < states.size(); ++state)
      by_rest[where(scope.subspan(1), chosen, first + state * step, step)].push_back(states[state]);
    if (by_rest.size() == 1) return by_rest.begin()->first;
    std::vector<Edge> ways;
    for (auto& [rest, some] : by_rest) ways.push_back(gates_.all_of({gates_.any_of(std::move(some)), rest}));
    return gates_.any_of(std::move(ways));
  }

  bool add(std::uint32_t f) {
    const Factor& factor = graph_.factors[f];
    // A helper that draws a state stands for the chance inside some node.
    const bool is_root = factor.conditional && factor.scope.size() == 1 && factor.function.empty() &&
                         static_cast<std::size_t>(factor.scope[0]) < graph_.declared;
    if (is_root && factor.weights.size() == 2) {
      const Edge edge = gates_.event(factor.scope[0]) ^
                        (factor.scope[0] < std::ssize(is_reversed_) && is_reversed_[factor.scope[0]] ? 1U : 0U);
      wiring_.states[factor.scope[0]] = {negation(edge), edge};
    }
    const bool is_logic = std::ranges::all_of(factor.weights, [](double weight) { return weight == 0 || weight == 1; });
    if ((is_root || !is_logic) &&
        (factor.scope.empty() || (factor.scope.size() == 1 && wiring_.is_event(factor.scope[0])))) {
      wiring_.weights.push_back(f);
      return true;
    }
    constexpr std::size_t most_cells = 1'000'000;
    if (!is_logic || !factor.learnt.empty() || graph_.cells(factor.scope) > most_cells) return false;
    if (!factor.conditional) {
      wiring_.demands.push_back(
          where(factor.scope, {factor.weights.begin(), factor.weights.end()}, 0, factor.weights.size()));
      return true;
    }
    const std::span parents = std::span(factor.scope).first(factor.scope.size() - 1);
    const State states = graph_.sizes[factor.scope.back()];
    std::vector<State> function = factor.function;
    for (auto row = factor.weights.begin(); row != factor.weights.end(); row += states) {
      if (std::count(row, row + states, 1) != 1) return false;
      function.push_back(static_cast<State>(std::find(row, row + states, 1) - row));
    }
    std::vector<Edge>& own = wiring_.states[factor.scope.back()];
    std::vector<bool> chosen(function.size());
    for (State state = states == 2 ? 1 : 0; state < states; ++state) {
      for (std::size_t row = 0; row < function.size(); ++row) chosen[row] = function[row] == state;
      own.push_back(where(parents, chosen, 0, chosen.size()));
    }
    if (states == 2) own.insert(own.begin(), negation(own[0]));
    return true;
  }

  const FactorGraph& graph_;
  const std::vector<bool>& is_reversed_;
  Wiring wiring_;
  Gates& gates_ = wiring_.gates;
};

}  // namespace

Wiring wire(const FactorGraph& graph, const std::vector<bool>& is_reversed) { return Wirer(graph, is_reversed).run(); }

}  // namespace qbn::diagram
