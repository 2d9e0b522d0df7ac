// Sets of states in cells, conditions as text, and evidence at single steps, against the oracle.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "tests/support/compare.h"

namespace {

using namespace qbn;
using namespace qbn::test;

/// A random cell, which is blank, a state or a set. The model gets the evidence that it stands for.
std::string random_cell(oracle::Model& model, int node, std::mt19937_64& random) {
  std::vector<bool> allowed;
  std::vector<std::string> names;
  for (const std::string& state : model.nodes[node].states) {
    allowed.push_back(random() % 2 == 0);
    if (allowed.back()) names.push_back(state);
  }
  if (!names.empty()) model.evidence.push_back({{node}, [=](const oracle::World& w) { return allowed[w[node]]; }});
  return fmt::format("{}", fmt::join(names, "|"));
}

void check_rows_with_sets(const Trial& trial) {
  std::mt19937_64 random(trial.seed);
  std::string data = trial.some_names + ",id\n";
  std::vector<oracle::Worlds> expected;
  // Enough rows share a plan; a few get their own.
  for (std::size_t row = 0; row < (trial.seed % 2 == 0 ? 40 : 2); ++row) {
    oracle::Model model = trial.model;
    for (const int node : trial.some_nodes) data += random_cell(model, node, random) + ",";
    data += "x\n";
    expected.push_back(oracle::possible_worlds(model));
  }
  INFO(data);
  const TemporaryFolder folder;
  const Request request{.data = folder.write("rows.csv", data), .keep = {"id"}, .engine = trial.request.engine};
  const Network network = network_from(trial.model.text);
  const Replies marginals = ask(network, "marginals", request);
  const Replies best = ask(network, "mpe", request);
  const Replies counts = ask(network, "count", request);
  for (std::size_t row = 0; row < expected.size(); ++row) {
    CHECK(counts.lines.at(row).texts.at("count") == std::to_string(expected[row].size()));
    REQUIRE(marginals.lines.at(row).impossible == expected[row].empty());
    if (expected[row].empty()) continue;
    check_marginals(trial.model, expected[row], marginals.lines[row]);
    check_best(expected[row], std::span(best.lines).subspan(row, 1), 1);
  }
}

struct Series {
  oracle::Model model;
  Network network;
  std::vector<std::pair<int, std::vector<double>>> likelihoods;
  std::string story;
};

void add_step_evidence(Series& series, int slice, std::mt19937_64& random) {
  std::vector<oracle::Node>& nodes = series.model.nodes;
  const auto node = static_cast<int>(random() % nodes.size());
  const auto name = [&](int id) { return fmt::format("n{}[{}]", id % slice, id / slice + 1); };
  const auto state = static_cast<int>(random() % nodes[node].states.size());
  std::string text = name(node) + "=" + nodes[node].states[state];
  const std::uint64_t kind = random() % 4;
  if (kind == 0) {
    intervene(series.network, {{text}});
    nodes[node].probability = [=](const oracle::World&, int own) { return own == state ? 1 : 0; };
  } else if (kind == 1) {
    std::vector<double>& weights = series.likelihoods.emplace_back(node, nodes[node].states.size()).second;
    for (double& weight : weights) weight = static_cast<double>(1 + random() % 9) / 4;
    add_likelihood(series.network, text = fmt::format("{}={}", name(node), fmt::join(weights, ",")));
  } else if (kind == 2) {
    observe(series.network, text);
    series.model.evidence.push_back({{node}, [=](const oracle::World& world) { return world[node] == state; }});
  } else {
    const int other = std::max(0, node - static_cast<int>(random() % (slice + 1)));
    observe(series.network, text = fmt::format("{} != {} || {} == {}", name(node), nodes[node].states[state],
                                               name(other), nodes[other].states[0]));
    series.model.evidence.push_back(
        {{other, node}, [=](const oracle::World& world) { return world[node] != state || world[other] == 0; }});
  }
  series.story += fmt::format("{}: {}\n", kind, text);
}

void check_series(std::uint64_t seed) {
  const int slice = 1 + static_cast<int>(seed % 2);
  constexpr int steps = 4;
  std::mt19937_64 random(seed);
  Series series{oracle::random_dynamic_model(seed, {.tiny_probabilities = seed % 5 == 0}, slice, steps)};
  series.network = network_from(series.model.text, "model.dbn");
  std::string data = "n0,id\n";
  for (int step = 0; step < steps; ++step) data += random_cell(series.model, step * slice, random) + ",x\n";
  for (std::uint64_t i = 0; i < seed % 4; ++i) add_step_evidence(series, slice, random);
  INFO("seed ", seed, "\n", series.model.text, data, series.story);
  Trial trial{seed, series.model, oracle::possible_worlds(series.model)};
  for (auto& [world, weight] : trial.worlds) {
    for (const auto& [node, weights] : series.likelihoods) weight *= weights[world[node]];
  }
  const TemporaryFolder folder;
  const Request request{.data = folder.write("steps.csv", data),
                        .keep = {"id"},
                        .engine = seed % 25 == 0 ? Engine::Jit : Engine::Interpreter};
  const Replies smoothed = ask(series.network, "smooth", request);
  if (!answered(trial, smoothed)) return;
  Reply whole = ask(series.network, "evidence", request).lines.at(0);
  for (const Reply& line : smoothed.lines)
    whole.values.insert(whole.values.end(), line.values.begin(), line.values.end());
  check_marginals(trial.model, trial.worlds, whole);
  std::vector<State> path;
  for (const Reply& line : ask(series.network, "viterbi", request).lines)
    path.insert(path.end(), line.states.begin(), line.states.end());
  const auto highest = std::ranges::max_element(trial.worlds, {}, [](const auto& entry) { return entry.second; });
  CHECK(trial.worlds.at(path) / highest->second > 1 - 1e-9);

  std::erase(data, 'x');
  const Request unrolled{.data = folder.write("steps.csv", "n0,\n" + data.substr(data.find('\n') + 1))};
  check_marginals(trial.model, trial.worlds, ask(series.network, "marginals", unrolled).lines.at(0));
}

}  // namespace

TEST_CASE("sets of states in rows") {
  for_random_models(150, {.most_nodes = 6, .tiny_probabilities = true}, check_rows_with_sets);
}

TEST_CASE("sets of states and evidence at single steps of a series") {
  for (int seed = 0; seed < oracle::model_count(400); ++seed) check_series(seed);
}
