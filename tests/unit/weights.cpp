// `weigh`, and probabilities from circuits, against the oracle.
#include <algorithm>
#include <cmath>

#include "tests/support/check.h"

namespace {

using namespace qbn::test;

double log_of(oracle::Real weight) { return static_cast<double>(std::log(weight)); }

/// Weighs the worlds in which two nodes are both in their first state.
void add_weight(Trial& trial, int a, int b) {
  const auto is_first = [&](int node) {
    return fmt::format("({} == {})", trial.model.nodes[node].name, trial.model.nodes[node].states[0]);
  };
  trial.model.text += fmt::format("\nweigh 0.5 + 3 * {} * {}\n", is_first(a), is_first(b));
  for (auto& [world, weight] : trial.worlds) weight *= world[a] == 0 && world[b] == 0 ? 3.5 : 0.5;
}

}  // namespace

TEST_CASE("a weight multiplies each world") {
  for_random_models(300, {}, [](Trial& trial) {
    add_weight(trial, 0, trial.some_nodes[0]);
    const Replies exact = ask(trial.model.text, "marginals", trial.request);
    if (!answered(trial, exact)) return;
    CHECK(distance(exact.lines.at(0).values, oracle::marginals(trial.model, trial.worlds)) < 1e-9);
    CHECK(exact.lines[0].numbers.at("log_evidence") == doctest::Approx(log_of(oracle::total(trial.worlds))));
  });
}

TEST_CASE("a weight between two steps is the same swept and unrolled") {
  const qbn::Network network = network_from(
      "node x: bool ~ if prev x then 0.7 else 0.2 initially 0.5\nnode y: bool ~ 0.4\n"
      "weigh 1 + 2 * (prev y == x)\n",
      "model.dbn");
  const Replies swept = ask(network, "evidence", {.steps = 4});
  const Replies unrolled = ask(network, "marginals", {.steps = 4});
  REQUIRE_MESSAGE(!swept.lines.empty(), swept.message);
  CHECK(swept.lines.back().numbers.at("log_evidence") ==
        doctest::Approx(unrolled.lines.at(0).numbers.at("log_evidence")));
  CHECK(swept.lines.back().numbers.at("log_evidence") > 1);
}

// With the rules X -> X X and X -> a, every tree over n words has the same probability, and there
// are Catalan(n - 1) of them. Elimination could not hold this network.
TEST_CASE("a probabilistic grammar over a long sentence") {
  constexpr int words = 16;
  constexpr double trees = 9'694'845;
  const std::string model = fmt::format(R"(import parser
    param rules = [{{id: pair, head: X, body: [X, X], p: 0.4}}, {{id: leaf, head: X, body: [a], p: 0.6}}]
    use probabilistic_parser(rules, ["X"], ["a" for i in 1..{}]))",
                                        words);
  const double one_tree = (words - 1) * std::log(0.4) + words * std::log(0.6);
  const Replies marginals = ask(model, "marginals(C[1,3])");
  REQUIRE_MESSAGE(marginals.statistics.contains("circuit gates"), marginals.message);
  CHECK(marginals.lines.at(0).numbers.at("log_evidence") == doctest::Approx(one_tree + std::log(trees)));
  CHECK(marginals.lines[0].values.at(0) == doctest::Approx(2'674'440 / trees));
  CHECK(ask(model, "mpe").lines.at(0).numbers.at("log_probability") == doctest::Approx(one_tree));
}
