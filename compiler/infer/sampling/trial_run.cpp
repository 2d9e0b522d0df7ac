#include "compiler/infer/sampling/trial_run.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "compiler/infer/sampling/driver.h"
#include "compiler/infer/sampling/forward.h"
#include "compiler/ir/probabilities.h"

namespace qbn::sampling {
namespace {

struct Samples final : Answers, WeightedSamples {
  struct Recorder final : Page {
    explicit Recorder(Samples& samples) : samples(samples) {}
    void add(const Line& line) override {
      samples.states.insert(samples.states.end(), line.states.begin(), line.states.end());
      samples.weights.push_back(line.numbers[0]);
    }
    void commit() override {}
    [[nodiscard]] bool full() const override { return false; }

    Samples& samples;
  };

  void begin(const Network& /*network*/, Heading /*heading*/) override {}
  std::unique_ptr<Page> page() override { return std::make_unique<Recorder>(*this); }
};

struct Account {
  double taken = 0;
  double proposed = 0;
  double variance = 0;
};

}  // namespace

WeightedSamples collect_samples(Model model, Run run) {
  ForwardSampler sampler(std::move(model), run.targets, true);
  const std::array<double, 1> place_for_weight{};
  const Line listing{.numbers = place_for_weight};
  run.listing = &listing;
  Samples samples;
  samples.effective = run_sampler(sampler, run, samples).effective_samples;
  const double largest = samples.weights.empty() ? 0 : std::ranges::max(samples.weights);
  for (double& weight : samples.weights) weight = std::exp(weight - largest);
  return {std::move(samples.states), std::move(samples.weights), samples.effective};
}

std::vector<NodeId> learn_from_trial(const Model& proposal, const Guard& guard, std::uint64_t attempts,
                                     std::uint64_t seed, std::vector<std::vector<double>>& learnt) {
  const Network& network = proposal.network;
  const std::vector<NodeId> nodes = network.all_nodes();
  WeightedSamples samples =
      collect_samples(proposal, {.cycles = attempts, .seed = seed, .engine = Engine::Interpreter, .targets = nodes});
  // With weights this even there is little to gain.
  if (samples.weights.empty() || samples.effective > 0.8 * static_cast<double>(attempts)) return {};

  std::vector<std::vector<Account>> accounts(nodes.size());
  for (const NodeId id : network.order) accounts[id].resize(network.nodes[id].states());
  for (std::size_t i = 0; i < samples.weights.size(); ++i) {
    const double weight = samples.weights[i];
    const std::span world = std::span(samples.states).subspan(i * nodes.size(), nodes.size());
    world[guard.chooser] = 0;
    for (const NodeId id : network.order) {
      const Node& node = network.nodes[id];
      const double* row =
          &std::get<Table>(node.distribution).probabilities[find_row(network, node.parents, {}, world) * node.states()];
      for (State state = 0; state < node.states(); ++state) {
        const double taken = world[id] == state ? weight : 0;
        Account& account = accounts[id][state];
        account.taken += taken;
        account.proposed += weight * row[state];
        account.variance += std::max((taken - weight * row[state]) * (taken - weight * row[state]),
                                     weight * weight * row[state] * (1 - row[state]));
      }
    }
  }

  // Chasing noise would cost more than it gains, so an error must stand out by three deviations.
  std::vector<NodeId> changed;
  for (const NodeId id : network.order) {
    const auto stands_out = [](const Account& each) {
      return (each.taken - each.proposed) * (each.taken - each.proposed) > 9 * each.variance + 1e-9;
    };
    if (id == guard.chooser || std::ranges::none_of(accounts[id], stands_out)) continue;
    changed.push_back(id);
    learnt[id].resize(accounts[id].size());
    for (std::size_t state = 0; state < learnt[id].size(); ++state) {
      const auto [taken, proposed, variance] = accounts[id][state];
      if (proposed > 0)
        learnt[id][state] +=
            std::log((taken + std::sqrt(variance) / 4 + 1e-9) / (proposed + std::sqrt(variance) / 4 + 1e-9));
    }
  }
  return changed;
}

}  // namespace qbn::sampling
