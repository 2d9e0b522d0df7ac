// Exact inference against the oracle: tables of cases, large models, and too little memory.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "tests/support/compare.h"

namespace {

using namespace qbn;
using namespace qbn::test;

constexpr oracle::Recipe plain{.most_nodes = 9};
constexpr oracle::Recipe extreme{.most_nodes = 8, .tiny_probabilities = true};

/// A table of cases over some nodes, and the worlds that fit each row.
std::vector<oracle::Worlds> write_table(Trial& trial, const TemporaryFolder& folder) {
  std::mt19937_64 random(trial.seed);
  std::string text = trial.some_names + ",id\n";
  std::vector<oracle::Worlds> fitting;
  for (int row = 0; row < 40; ++row) {
    oracle::Worlds worlds = trial.worlds;
    for (const int node : trial.some_nodes) {
      const auto& states = trial.model.nodes[node].states;
      if (random() % 8 >= trial.seed % 3 * (node % 2 + 1)) {
        const auto state = static_cast<int>(random() % states.size());
        text += states[state];
        std::erase_if(worlds, [&](const auto& entry) { return entry.first[node] != state; });
      }
      text += ",";
    }
    text += "x\n";
    fitting.push_back(std::move(worlds));
  }
  trial.request.data = folder.write("cases.csv", text);
  trial.request.keep = {"id"};
  return fitting;
}

void check_rows(Trial& trial) {
  const TemporaryFolder folder;
  const std::vector<oracle::Worlds> fitting = write_table(trial, folder);
  const auto each_row = [&](const std::string& query, const auto& check) {
    const Replies replies = ask(trial.model.text, query, trial.request);
    CHECK(replies.status ==
          (std::ranges::any_of(fitting, &oracle::Worlds::empty) ? Status::Impossible : Status::Answered));
    auto first = replies.lines.begin();
    for (std::size_t row = 0; row < fitting.size(); ++row) {
      const auto end =
          std::find_if(first, replies.lines.end(), [&](const Reply& line) { return line.labels[0] != row + 1; });
      REQUIRE((first != end && first->impossible == fitting[row].empty()));
      if (!first->impossible) check(fitting[row], std::span(first, end));
      first = end;
    }
  };
  using Lines = std::span<const Reply>;
  const int last = static_cast<int>(trial.model.nodes.size()) - 1;
  const std::vector<int> pair = last > 0 ? std::vector{last, last / 2} : std::vector{0};
  const std::string named = fmt::format("(n{})", fmt::join(pair, ", n"));
  each_row("marginals", [&](const auto& worlds, Lines lines) { check_marginals(trial.model, worlds, lines[0]); });
  each_row("joint" + named,
           [&](const auto& worlds, Lines lines) { check_joint(oracle::project(worlds, pair), lines); });
  trial.request.samples = 50;
  each_row("samples", [&](const auto& worlds, Lines lines) { check_samples(trial, worlds, lines); });
  trial.request.samples.reset();
  trial.request.top = 3;
  each_row("mpe", [&](const auto& worlds, Lines lines) { check_best(worlds, lines, 3); });
  each_row("map" + named,
           [&](const auto& worlds, Lines lines) { check_best(oracle::project(worlds, pair), lines, 3); });
}

/// Every pair of causes has an observed effect, so all the causes end up in one table.
std::string dense_model(int causes, int states) {
  return fmt::format(R"(
    for i in 1..{0} {{ node x[i]: 1..{1} ~ normalise([i + s for s in 1..{1}]) }}
    for i in 1..{0} {{ for j in i + 1..{0} {{
      node y[i, j]: bool ~ ((x[i] * i + x[j] * j) % 7 + 1) / 9
      observe y[i, j]
    }} }})",
                     causes, states);
}

}  // namespace

TEST_CASE("a table of cases") { for_random_models(250, plain, check_rows); }
TEST_CASE("a table of cases with probabilities of 1e-300") { for_random_models(150, extreme, check_rows); }

TEST_CASE("interventions and soft evidence") {
  for_random_models(400, plain, [](Trial& trial) {
    oracle::Node& set = trial.model.nodes[trial.seed % trial.model.nodes.size()];
    const oracle::Node& weighed = trial.model.nodes.back();
    Network network = network_from(trial.model.text);
    intervene(network, {{set.name + "=" + set.states.back()}});
    set.probability = [&](const oracle::World&, int state) { return state + 1 == std::ssize(set.states) ? 1 : 0; };
    std::vector<double> weights(weighed.states.size());
    std::iota(weights.begin(), weights.end(), 0.5);
    add_likelihood(network, fmt::format("{}={}", weighed.name, fmt::join(weights, ",")));
    trial.worlds = oracle::possible_worlds(trial.model);
    for (auto& [world, weight] : trial.worlds) weight *= weights[world.back()];
    const Replies replies = ask(network, "marginals", trial.request);
    if (answered(trial, replies)) check_marginals(trial.model, trial.worlds, replies.lines.at(0));
  });
}

TEST_CASE("large tables give the same answers on both engines, and in little memory") {
  const Network network = network_from(dense_model(9, 3));
  oracle::Model model;
  for (int i = 1; i <= 9; ++i) {
    model.nodes.push_back({"", {"1", "2", "3"}, {}, [i](const oracle::World& world, int state) {
                             oracle::Real p = (i + state + 1.0L) / (3 * i + 6);
                             for (int j = 1; j < i; ++j)
                               p *= (((world[j - 1] + 1) * j + (state + 1) * i) % 7 + 1) / 9.0L;
                             return p;
                           }});
  }
  const Trial trial{0, model, oracle::possible_worlds(model)};
  for (const double memory : {1e9, 4e4}) {
    Request request{.memory = memory, .engine = Engine::Interpreter};
    const Replies marginals = ask(network, "marginals(x)", request);
    check_marginals(model, trial.worlds, marginals.lines.at(0));
    CHECK((marginals.statistics.at("plans") != "1") == (memory < 1e9));
    Request drawing = request;
    drawing.samples = 2000;
    check_samples(trial, trial.worlds, ask(network, "samples(x)", drawing).lines);
    request.engine = Engine::Jit;
    CHECK(ask(network, "marginals(x)", request).lines == marginals.lines);
    request.top = 20;
    check_best(trial.worlds, ask(network, "mpe(x)", request).lines, 20);
  }
}

TEST_CASE("the best explanations of an OR with 200 causes") {
  const Replies replies = ask(R"(
    for i in 1..200 { node fault[i]: bool ~ if i == 7 then 0.4 else 0.001 }
    node alarm: bool ~ or([fault[i] @ i / 400 for i in 1..200])
    observe alarm)",
                              "mpe(fault[7], fault[199], fault[200])", {.top = 3});
  REQUIRE(replies.lines.size() == 3);
  const oracle::Real quiet = std::pow(0.999L, 198);
  CHECK(replies.lines[0].states == std::vector{1, 0, 0});
  CHECK(is_log_of(replies.lines[0].numbers.at("log_probability"), quiet * 0.999 * 0.4 * 7 / 400));
  CHECK(replies.lines[1].states == std::vector{0, 0, 1});
  CHECK(is_log_of(replies.lines[2].numbers.at("log_probability"), quiet * 0.6 * 0.001 * 199 / 400));
}

TEST_CASE("a hopeless plan is refused with its estimate and a way out") {
  const Replies replies = ask(dense_model(36, 3), "marginals");
  CHECK(replies.status == Status::Limit);
  CHECK(replies.message.find("table cells") != std::string::npos);
  CHECK(replies.message.find("--time") != std::string::npos);
}

TEST_CASE("threads keep the rows in order and change no digit") {
  const TemporaryFolder folder;
  std::mt19937_64 random(1);
  std::string text = "\"x[1]\",\"x[3]\"\n";
  for (int row = 0; row < 20'000; ++row) text += fmt::format("{},{}\n", random() % 3 + 1, random() % 5 == 0 ? "" : "2");
  Request request{.data = folder.write("cases.csv", text)};
  const Replies one = ask(dense_model(4, 3), "marginals", request);
  request.threads = 2;
  CHECK(one.lines.size() == 20'000);
  CHECK(ask(dense_model(4, 3), "marginals", request).lines == one.lines);
}

TEST_CASE("wide functions: a long sum of loaded dice, and functions of it") {
  constexpr int dice = 60;
  const std::array faces{0.1, 0.1, 0.1, 0.1, 0.25, 0.35};
  std::vector<double> others{1};
  const auto add_die = [&](const std::vector<double>& sums) {
    std::vector<double> more(sums.size() + 5);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      for (std::size_t face = 0; face < 6; ++face) more[i + face] += sums[i] * faces[face];
    }
    return more;
  };
  for (int die = 1; die < dice; ++die) others = add_die(others);
  const std::vector<double> totals = add_die(others);
  const std::string text =
      "for i in 1..60 { node d[i]: 0..5 ~ [0.1, 0.1, 0.1, 0.1, 0.25, 0.35] }\n"
      "node total: 0..300 = sum(d)\nnode rest: 0..49 = total % 50\nnode twice: 0..98 = 2 * rest\n";
  CHECK(distance(ask(text, "marginals(total)").lines.at(0).values, totals) < 1e-14);

  std::vector<double> first(6);
  double evidence = 0;
  for (std::size_t total = 7; total < totals.size(); total += 50) {
    evidence += totals[total];
    for (std::size_t face = 0; face < 6; ++face) first[face] += faces[face] * others[total - face];
  }
  for (double& p : first) p /= evidence;
  const std::string observed = text + "observe twice == 14";
  const Reply reply = ask(observed, "marginals").lines.at(0);
  CHECK(reply.numbers.at("log_evidence") == doctest::Approx(std::log(evidence)));
  CHECK(distance(std::span(reply.values).first(6), first) < 1e-13);
  for (const char* question : {"mpe", "samples"}) {
    for (const Reply& line : ask(text + "observe rest < 40", question).lines) {
      CHECK(std::accumulate(line.states.begin(), line.states.begin() + dice, 0) == line.states[dice]);
      CHECK(line.states[dice + 2] == line.states[dice] % 50 * 2);
    }
  }
  CHECK(ask(text, "mpe").lines.at(0).numbers.at("log_probability") == doctest::Approx(dice * std::log(0.35)));
  CHECK(ask(text, "map(total)").lines.at(0).states[0] == std::ranges::max_element(totals) - totals.begin());
}
