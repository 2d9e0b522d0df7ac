// Oku's sampler against a plain transcription of his equations.
#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "tests/support/check.h"

namespace {

using namespace qbn;
using namespace qbn::test;

/// The worlds that it keeps, and how often.
oracle::Worlds transcription(const oracle::Model& model, const NeuralParameters& p, int cycles) {
  std::mt19937_64 random(1);
  const std::size_t count = model.nodes.size();
  oracle::World z(count);
  std::vector<bool> fixed(count);
  for (const oracle::Evidence& evidence : model.evidence) {
    fixed[evidence.nodes[0]] = true;
    z[evidence.nodes[0]] = evidence.fixed_state;
  }
  std::vector<std::vector<double>> h;
  for (const oracle::Node& node : model.nodes) h.emplace_back(node.states.size());
  std::vector<int> e(count);
  oracle::Worlds kept;
  for (int cycle = 0; cycle < cycles; ++cycle) {
    for (std::size_t i = 0; i < count; ++i) {
      double errors = 0;
      for (std::size_t j = 0; j < count; ++j) errors += std::ranges::count(model.nodes[j].parents, i) > 0 ? e[j] : 0;
      h[i][z[i]] = p.gamma * h[i][z[i]] + (1 - p.gamma) * errors;
      std::vector<double> weights;
      for (int m = 0; m < std::ssize(h[i]); ++m) {
        weights.push_back(
            std::exp(p.beta * (std::log(static_cast<double>(model.nodes[i].probability(z, m)) + p.epsilon) + h[i][m])));
      }
      const int drawn = std::discrete_distribution<int>(weights.begin(), weights.end())(random);
      e[i] = fixed[i] && drawn != z[i] ? -1 : 0;
      if (!fixed[i]) z[i] = drawn;
    }
    if (std::ranges::count(e, -1) == 0) ++kept[z];
  }
  return kept;
}

}  // namespace

TEST_CASE("the neural sampler follows equations 2 to 4") {
  constexpr int cycles = 40'000;
  int compared = 0;
  for_random_models(120, {.most_nodes = 6, .compound_evidence = false}, [&](Trial& trial) {
    Request& request = trial.request;
    request.method = Method::Neural;
    request.cycles = 4 * cycles;
    request.chains = std::array{1, 5, 16}.at(trial.seed % 3);
    if (trial.seed % 2 == 1) request.neural = {.beta = 1.3, .gamma = 0.5, .epsilon = 0.05};
    if (trial.worlds.empty()) {
      CHECK(ask(trial.model.text, "marginals", request).status == Status::Impossible);
      return;
    }
    const oracle::Worlds kept = transcription(trial.model, request.neural, cycles);
    const auto samples = static_cast<double>(oracle::total(kept));
    if (samples < 1000) return;
    const Reply line = ask(trial.model.text, "marginals", request).lines.at(0);
    CHECK(std::abs(line.numbers.at("acceptance") - samples / cycles) < 0.015);
    CHECK(distance(line.values, oracle::marginals(trial.model, kept)) < 3.5 / std::sqrt(samples));
    ++compared;
  });
  CHECK(compared > 50);
}

TEST_CASE("an observed expression is one fixed child") {
  const std::string nodes = "node a: 1..12 ~ uniform\nnode b: bool ~ 0.3\n";
  const Request request{.method = Method::Neural, .cycles = 5000};
  CHECK(ask(nodes + "observe a > 4 && b", "marginals(a, b)", request).lines.at(0) ==
        ask(nodes + "node c: bool = a > 4 && b\nobserve c", "marginals(a, b)", request).lines.at(0));
}

TEST_CASE("thousands of error signals do not underflow the softmax") {
  const Reply line = ask(R"(
    node cause: bool ~ 0.5
    for i in 1..1000 { node sign[i]: bool ~ if cause then 1 else 0.01; observe sign[i] })",
                         "marginals(cause)", {.method = Method::Neural, .cycles = 1000, .engine = Engine::Interpreter})
                         .lines.at(0);
  CHECK(line.values == std::vector{0.0, 1.0});
  CHECK(line.numbers.at("acceptance") > 0.99);
}
