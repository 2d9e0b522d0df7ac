// Time series: small random ones against the oracle, and large ones against their unrolled networks.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "compiler/ir/dynamics.h"
#include "tests/support/check.h"

namespace {

using namespace qbn;
using namespace qbn::test;

std::vector<double> joined_values(const Replies& replies) {
  std::vector<double> values;
  for (const Reply& line : replies.lines) values.insert(values.end(), line.values.begin(), line.values.end());
  return values;
}

std::vector<State> joined_states(std::span<const Reply> lines) {
  std::vector<State> states;
  for (const Reply& line : lines) states.insert(states.end(), line.states.begin(), line.states.end());
  return states;
}

void check_small(std::uint64_t seed) {
  const int slice = 1 + static_cast<int>(seed % 3);
  const int steps = slice == 3 ? 3 : 4;
  oracle::Model model = oracle::random_dynamic_model(seed, {.tiny_probabilities = seed % 4 == 0}, slice, steps);
  std::mt19937_64 random(seed);
  std::string data = slice == 1 ? "n0,id\n" : fmt::format("n{},n{},id\n", slice - 1, seed % 2 == 0 ? 0 : slice - 2);
  const std::vector<int> columns = slice == 1 ? std::vector{0} : std::vector{slice - 1, seed % 2 == 0 ? 0 : slice - 2};
  std::vector<oracle::Worlds> so_far;
  for (int step = 0; step < steps; ++step) {
    for (const int column : columns) {
      const int node = step * slice + column;
      const auto state = static_cast<int>(random() % model.nodes[node].states.size());
      const bool blank = random() % 3 == 0;
      data += blank ? "," : model.nodes[node].states[state] + ",";
      if (!blank) model.evidence.push_back({{node}, [=](const oracle::World& world) { return world[node] == state; }});
    }
    data += "x\n";
    oracle::Model start = model;
    start.nodes.resize(static_cast<std::size_t>(step + 1) * slice);
    so_far.push_back(oracle::possible_worlds(start));
  }
  INFO("seed ", seed, "\n", model.text, data);
  const TemporaryFolder folder;
  const Network network = network_from(model.text, "model.dbn");
  Request request{.data = folder.write("steps.csv", data),
                  .keep = {"id"},
                  .engine = seed % 25 == 0 ? Engine::Jit : Engine::Interpreter};
  const Trial trial{seed, model, so_far.back()};

  const Replies filtered = ask(network, "filter", request);
  REQUIRE(std::ssize(filtered.lines) == std::ranges::count(so_far, false, &oracle::Worlds::empty));
  for (std::size_t step = 0; step < filtered.lines.size(); ++step) {
    oracle::Model start = model;
    start.nodes.resize((step + 1) * slice);
    const std::vector<double> all = oracle::marginals(start, so_far[step]);
    CHECK(distance(filtered.lines[step].values, std::span(all).last(filtered.lines[step].values.size())) < 1e-10);
    CHECK(std::abs(filtered.lines[step].numbers.at("log_evidence") - std::log(oracle::total(so_far[step]))) < 1e-9);
  }
  const Replies smoothed = ask(network, "smooth", request);
  const Replies best = ask(network, "viterbi", request);
  answered(trial, filtered);
  answered(trial, smoothed);
  if (!answered(trial, best)) return;
  const std::vector<double> expected = oracle::marginals(model, trial.worlds);
  CHECK(distance(joined_values(smoothed), expected) < 1e-10);
  const double evidence = ask(network, "evidence", request).lines.at(0).numbers.at("log_evidence");
  CHECK(std::abs(evidence - std::log(oracle::total(trial.worlds))) < 1e-9);
  REQUIRE(trial.worlds.contains(joined_states(best.lines)));
  const oracle::Real highest =
      std::ranges::max_element(trial.worlds, {}, [](const auto& entry) { return entry.second; })->second;
  CHECK(trial.worlds.at(joined_states(best.lines)) / highest > 1 - 1e-9);

  request.samples = 400;
  const Replies samples = ask(network, "samples", request);
  oracle::Worlds drawn;
  for (std::size_t first = 0; first < samples.lines.size(); first += steps)
    ++drawn[joined_states(std::span(samples.lines).subspan(first, steps))];
  for (const auto& [world, count] : drawn) REQUIRE(trial.worlds.contains(world));
  CHECK(distance(oracle::marginals(model, drawn), expected) < 0.14);
}

/// Two coupled chains, one of them sparse, and a third on its own.
std::string coupled(int a, int b, int c) {
  return fmt::format(R"(
    function row(n, seed) = normalise([(seed * 31 + i * i * 17) % 23 + 1 + i / 7 for i in 1..n])
    node x: 1..{0} ~ table(prev x, prev y) {{
      for i in 1..{0} {{ for j in 1..{1} {{ i, j -> {{(i): 0.3, (i + j % 2) % {0} + 1: 0.7}} }} }}
    }} initially row({0}, 0)
    node y: 1..{1} ~ table(prev y) {{ for j in 1..{1} {{ j -> row({1}, j) }} }} initially uniform
    node z: 1..{2} ~ table(prev z) {{ for k in 1..{2} {{ k -> row({2}, 3 * k) }} }} initially row({2}, 5)
    node seen: 1..9 ~ table(x, y) {{ for i in 1..{0} {{ for j in 1..{1} {{ i, j -> row(9, i * j + i) }} }} }}
    node heard: 1..3 ~ table(z) {{ for k in 1..{2} {{ k -> row(3, k) }} }})",
                     a, b, c);
}

}  // namespace

TEST_CASE("random dynamic models") {
  for (int seed = 0; seed < oracle::model_count(400); ++seed) check_small(seed);
}

TEST_CASE("large slices agree with their unrolled networks") {
  const TemporaryFolder folder;
  const std::string data = folder.write("steps.csv", "seen,heard\n3,1\n9,2\n,3\n1,\n5,1\n");
  for (const auto [a, b, c] : {std::array{3, 2, 7}, {5, 3, 13}, {9, 4, 24}, {60, 2, 70}, {4, 17, 130}}) {
    INFO(a, " ", b, " ", c);
    const Network network = network_from(coupled(a, b, c), "model.dbn");
    Request request{.data = data, .steps = 2, .engine = Engine::Interpreter};
    const Replies smoothed = ask(network, "smooth", request);
    CHECK(distance(joined_values(smoothed), ask(network, "marginals", request).lines.at(0).values) < 1e-12);
    Network path = unroll(network, 7);
    const std::vector<State> states = joined_states(ask(network, "viterbi", request).lines);
    for (const NodeId node : path.all_nodes())
      path.observations.push_back(make_observation(path, node, {&states.at(node), 1}, {}));
    CHECK(ask(path, "evidence").lines.at(0).numbers.at("log_evidence") ==
          doctest::Approx(ask(network, "mpe", request).lines.at(0).numbers.at("log_probability")).epsilon(1e-12));
    request.engine = Engine::Jit;
    CHECK(ask(network, "smooth", request).lines == smoothed.lines);
  }
}

TEST_CASE("a state that has all but vanished comes back when later evidence needs it") {
  const Network network = network_from(R"(
    node coin: {fair, loaded} = prev coin initially uniform
    node side: {heads, tails} ~ if coin == fair then uniform else heads)",
                                       "model.dbn");
  constexpr int heads = 9000;
  std::string rows = "side\n";
  for (int i = 0; i < heads; ++i) rows += "heads\n";
  const TemporaryFolder folder;
  const Request request{.data = folder.write("tosses.csv", rows + "tails\n"), .threads = 2};
  const Replies filtered = ask(network, "filter(coin)", request);
  REQUIRE(filtered.lines.size() == heads + 1);
  CHECK(filtered.lines[heads - 1].values == std::vector{0.0, 1.0});
  CHECK(filtered.lines[heads].values == std::vector{1.0, 0.0});
  CHECK(filtered.lines[heads].numbers.at("log_evidence") ==
        doctest::Approx((heads + 2) * std::log(0.5)).epsilon(1e-12));
  for (const Reply& line : ask(network, "smooth(coin)", request).lines) REQUIRE(line.values == std::vector{1.0, 0.0});
  CHECK(joined_states(ask(network, "viterbi(coin)", request).lines) == std::vector<State>(heads + 1, 0));
}

TEST_CASE("a long sequence is the same across the edges of its stretches") {
  const Network network = network_from(coupled(3, 2, 2), "model.dbn");
  std::mt19937_64 random(1);
  std::string rows = "seen,heard\n";
  for (int i = 0; i < 5000; ++i) rows += fmt::format("{},{}\n", random() % 9 + 1, random() % 3 + 1);
  const TemporaryFolder folder;
  const Request request{.data = folder.write("steps.csv", rows), .threads = 2};
  const Replies smoothed = ask(network, "smooth", request);
  CHECK(distance(joined_values(smoothed), ask(network, "marginals", request).lines.at(0).values) < 1e-11);
  CHECK(ask(network, "smooth", {.data = request.data, .memory = 3e5}).lines == smoothed.lines);
}

TEST_CASE("independent chains are not multiplied together") {
  const Network network = network_from(R"(
    for i in 1..60 { node on[i]: bool ~ if prev on[i] then 0.9 else i / 100 initially true })",
                                       "model.dbn");
  CHECK(ask(network, "filter(on[50])", {.steps = 3}).lines.at(2).values[1] == doctest::Approx(0.86));
}
