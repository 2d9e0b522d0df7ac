// `neural-local`: an answer to the problem that Oku leaves open, of neurons that may update in any order and need no
// global signal.
//
// His neurons each hold one state, and a cycle counts only if none of them reports an error. Here a neuron holds its
// table and the activity of each of its states. In its turn it hears its neighbours, and tells each what the others
// make likely: predictions go down and error signals go up. These are the messages of belief propagation. They settle
// to the same values in any order, and the action is read from its own neuron, with no sample to accept or to count.
#include <cmath>
#include <numeric>

#include "compiler/infer/decision/window.h"
#include "compiler/ir/factor_graph.h"
#include "compiler/ir/findings.h"
#include "runtime/interrupt.h"
#include "runtime/random.h"

namespace qbn::decision {
namespace {

struct Neuron {
  std::vector<Variable> scope;
  std::vector<State> states;  ///< Of each cell that is not zero, by position in the scope.
  std::vector<double> weights;
  std::vector<std::vector<double>> told;  ///< By position: what it last said of that variable.
  bool is_stirred = true;                 ///< It has heard something new.
};

class Circuitry {
 public:
  explicit Circuitry(const FactorGraph& graph) : sizes_(graph.sizes), synapses_(sizes_.size()) {
    // A table within a later neuron's scope is that neuron's to hold. Apart, the two would echo each other.
    for (auto factor = graph.factors.rbegin(); factor != graph.factors.rend(); ++factor) {
      if (factor->scope.empty()) continue;
      const auto covers = [&](const Synapse& synapse) {
        return std::ranges::all_of(
            factor->scope, [&](Variable v) { return std::ranges::count(neurons_[synapse.neuron].scope, v) > 0; });
      };
      const std::vector<Synapse>& near = synapses_[factor->scope[0]];
      const auto host = std::ranges::find_if(near, covers);
      host != near.end() ? absorb(neurons_[host->neuron], *factor) : add(*factor);
    }
  }

  /// A neuron that has heard nothing new rests, so once all do, further cycles would change nothing.
  void run(std::uint64_t cycles, std::optional<std::uint64_t> shuffling) {
    std::vector<std::size_t> order(neurons_.size());
    std::iota(order.rbegin(), order.rend(), 0);
    for (std::uint64_t draws = 0; cycles > 0 && std::ranges::any_of(neurons_, &Neuron::is_stirred); --cycles) {
      runtime::poll();
      for (std::size_t i = order.size(); shuffling && i > 1; --i)
        std::swap(order[i - 1], order[runtime::derive_key(*shuffling, draws++) % i]);
      for (const std::size_t neuron : order) {
        if (neurons_[neuron].is_stirred) update(neuron);
      }
    }
  }

  /// What all its neurons but one say of a variable, in proportion.
  [[nodiscard]] std::vector<double> heard(Variable v, std::size_t apart_from = ~std::size_t{0}) const {
    std::vector<double> all(sizes_[v], 1);
    for (const auto [neuron, position] : synapses_[v]) {
      if (neuron == apart_from) continue;
      std::ranges::transform(all, neurons_[neuron].told[position], all.begin(), std::multiplies{});
      rescale(all);
    }
    return all;
  }

 private:
  struct Synapse {
    std::size_t neuron;
    std::size_t position;
  };

  static void rescale(std::vector<double>& values) {
    const double largest = std::ranges::max(values);
    for (double& value : values) value = largest > 0 ? value / largest : 0;
  }

  [[nodiscard]] double weight_at(const Factor& factor, std::size_t cell) const {
    const std::size_t states = sizes_[factor.scope.back()];
    return factor.function.empty()                                               ? factor.weights[cell]
           : factor.function[cell / states] == static_cast<State>(cell % states) ? 1
                                                                                 : 0;
  }

  void add(const Factor& factor) {
    Neuron& neuron = neurons_.emplace_back(Neuron{factor.scope});
    std::vector<State> sizes;
    for (const Variable v : factor.scope) {
      synapses_[v].push_back({neurons_.size() - 1, sizes.size()});
      neuron.told.emplace_back(sizes.emplace_back(sizes_[v]), 1);
    }
    std::vector<State> states(sizes.size());
    std::size_t cell = 0;
    do {
      const double weight = weight_at(factor, cell++);
      if (weight > 0) neuron.weights.push_back(weight);
      if (weight > 0) neuron.states.insert(neuron.states.end(), states.begin(), states.end());
    } while (next_combination(states, sizes));
  }

  void absorb(Neuron& neuron, const Factor& factor) const {
    for (std::size_t i = 0; i < neuron.weights.size(); ++i) {
      std::size_t cell = 0;
      for (const Variable v : factor.scope)
        cell = cell * sizes_[v] +
               neuron.states[i * neuron.scope.size() + (std::ranges::find(neuron.scope, v) - neuron.scope.begin())];
      neuron.weights[i] *= weight_at(factor, cell);
    }
  }

  void update(std::size_t index) {
    Neuron& neuron = neurons_[index];
    const std::size_t width = neuron.scope.size();
    std::vector<std::vector<double>> inputs;
    for (const Variable v : neuron.scope) inputs.push_back(heard(v, index));
    for (std::size_t position = 0; position < width; ++position) {
      std::vector<double> said(inputs[position].size());
      for (const State* states = neuron.states.data(); double weight : neuron.weights) {
        for (std::size_t other = 0; other < width; ++other)
          weight *= other == position ? 1 : inputs[other][states[other]];
        said[states[position]] += weight;
        states += width;
      }
      rescale(said);
      const auto is_near = [](double a, double b) { return std::abs(a - b) <= 1e-4 * std::max(a, b) + 1e-100; };
      if (std::ranges::equal(said, neuron.told[position], is_near)) continue;
      neuron.told[position] = std::move(said);
      for (const Synapse& synapse : synapses_[neuron.scope[position]]) neurons_[synapse.neuron].is_stirred = true;
    }
    neuron.is_stirred = false;
  }

  std::vector<State> sizes_;
  std::vector<std::vector<Synapse>> synapses_;  ///< By variable.
  std::vector<Neuron> neurons_;                 ///< Downstream ones first.
};

class LocalPolicy final : public Policy {
 public:
  LocalPolicy(const Pomdp& pomdp, std::uint64_t cycles, bool random_order)
      : pomdp_(pomdp), cycles_(cycles), random_order_(random_order) {}

  Decision decide(const Situation& situation) override {
    Window window = make_window(pomdp_, situation.history);
    add_findings(window.network, {window.past, findings_of(pomdp_, situation.history)});
    Circuitry circuitry(lower_to_factors(window.network, qbn::Reading::Probabilities));
    circuitry.run(cycles_, random_order_ ? std::optional(runtime::derive_key(situation.key, 1)) : std::nullopt);
    Decision decision{.marginals = circuitry.heard(static_cast<Variable>(window.actions[0]))};
    choose_likeliest(situation, decision);
    if (!situation.wants_detail || std::ranges::max(decision.marginals) == 0) return decision;
    for (const NodeId action : window.actions) {
      const std::vector<double> activity = circuitry.heard(static_cast<Variable>(action));
      decision.sequence.push_back(static_cast<State>(std::ranges::max_element(activity) - activity.begin()));
    }
    return decision;
  }

 private:
  const Pomdp& pomdp_;
  std::uint64_t cycles_;
  bool random_order_;
};

}  // namespace

Policies local_policies(const Pomdp& pomdp, std::uint64_t cycles, bool random_order) {
  return [=, &pomdp] { return std::make_unique<LocalPolicy>(pomdp, cycles, random_order); };
}

}  // namespace qbn::decision
