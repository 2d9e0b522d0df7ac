// Circuits by way of clauses, with each simplification on and off.
#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "compiler/infer/circuit/by_search.h"
#include "compiler/infer/circuit/recount.h"
#include "compiler/infer/circuit/weighted.h"
#include "compiler/infer/clauses/search.h"
#include "compiler/infer/clauses/simplify.h"
#include "tests/support/check.h"

namespace {

using namespace qbn;
using namespace qbn::test;
using circuit::Circuit;
using circuit::Roles;

circuit::Meter no_limit() {
  return circuit::Meter([](circuit::Effort) { return true; });
}

/// The bits of `switches` turn on the five simplifications and the SAT solver.
Circuit compile(const FactorGraph& graph, const Roles& roles, std::uint64_t switches) {
  const auto is_on = [&](unsigned bit) { return ((switches >> bit) & 1U) != 0; };
  circuit::Meter meter = no_limit();
  clauses::Formula formula(graph, roles, false);
  simplify(formula, {is_on(0), is_on(1), is_on(2), is_on(3), is_on(4)}, 1e9, is_on(5), meter);
  double work = 0;
  return search(formula, decompose(formula, switches, work), meter);
}

Roles roles_for(const FactorGraph& graph, bool all_are_outer, bool weighted = false) {
  return {std::vector(graph.sizes.size(), all_are_outer), std::vector(graph.sizes.size(), false), weighted};
}

using Clauses = std::vector<std::vector<int>>;

/// Gates and equalities, which simplifications look for, among plain clauses.
Clauses random_clauses(std::mt19937& random, int variables, double density) {
  const auto literal = [&] { return static_cast<int>(1 + random() % variables) * (random() % 2 == 0 ? 1 : -1); };
  Clauses clauses;
  while (static_cast<double>(clauses.size()) < density * variables) {
    const auto [a, b, c] = std::array{literal(), literal(), literal()};
    const auto kind = random() % 20;
    if (kind == 0) clauses.insert(clauses.end(), {{a, -b}, {-a, b}});
    if (kind == 1 || kind == 2) clauses.insert(clauses.end(), {{-a, b}, {-a, c}, {a, -b, -c}});
    if (kind == 3) clauses.insert(clauses.end(), {{a, b, c}, {a, -b, -c}, {-a, b, -c}, {-a, -b, c}});
    if (kind > 3)
      clauses.push_back(kind == 4  ? std::vector{a, b}
                        : kind < 9 ? std::vector{a, b, c, literal()}
                                   : std::vector{a, b, c});
  }
  return clauses;
}

Network network_of(const Clauses& clauses, int variables) {
  std::string text = fmt::format("p cnf {} {}\n", variables, clauses.size());
  for (const std::vector<int>& clause : clauses) text += fmt::format("{} 0\n", fmt::join(clause, " "));
  return network_from(text, "model.cnf");
}

std::vector<unsigned> solutions_of(const Clauses& clauses, int variables) {
  std::vector<unsigned> solutions;
  for (unsigned world = 0; world < 1U << variables; ++world) {
    const auto holds = [&](int literal) { return ((world >> (std::abs(literal) - 1)) & 1U) == (literal > 0 ? 1 : 0); };
    if (std::ranges::all_of(clauses, [&](const auto& clause) { return std::ranges::any_of(clause, holds); }))
      solutions.push_back(world);
  }
  return solutions;
}

}  // namespace

TEST_CASE("random clauses keep their count, their projections and their counts under evidence") {
  for (int seed = oracle::first_seed(); seed < oracle::first_seed() + oracle::model_count(1280); ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const int variables = 3 + static_cast<int>(random() % 10);
    const Clauses clauses = random_clauses(random, variables, 0.5 + static_cast<double>(random() % 35) / 10);
    const std::vector<unsigned> solutions = solutions_of(clauses, variables);
    const FactorGraph graph = lower_for_search(network_of(clauses, variables), Reading::Possibilities);
    CHECK(count_solutions(compile(graph, roles_for(graph, true), seed)) == solutions.size());

    const unsigned outer = random() % (1U << variables);
    const std::array shown{NodeId(0), NodeId(1 + random() % (variables - 1))};
    Roles roles = roles_for(graph, false);
    for (int i = 0; i < variables; ++i) roles.outer[i] = ((outer >> i) & 1U) != 0;
    for (const NodeId node : shown) roles.shown[node] = true;
    const Circuit projected = compile(graph, roles, seed);
    circuit::Recounter recounter(projected);
    for (const auto& cells : {std::array{-1, -1}, std::array{0, -1}, std::array{1, 0}, std::array{-1, 1}}) {
      std::set<unsigned> expected;
      for (const unsigned world : solutions) {
        const auto agrees = [&](int i) {
          return cells.at(i) < 0 || static_cast<int>((world >> shown.at(i)) & 1U) == cells.at(i);
        };
        if (agrees(0) && agrees(1)) expected.insert(world & outer);
      }
      CHECK(count_solutions(projected, {shown, cells}) == expected.size());
      CHECK(recounter.count({shown, cells}) == expected.size());
    }
  }
}

TEST_CASE("learning from thousands of conflicts changes no count") {
  for (int seed = 0; seed < oracle::model_count(64); ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    // Parts that are barely possible, side by side, are where a learnt clause could spoil the cache.
    const int size = seed % 8 == 0 ? 65 : 22;
    const int parts = seed % 8 == 0 ? 1 : 3;
    Clauses clauses;
    for (int part = 0; part < parts; ++part) {
      for (std::vector<int>& clause : random_clauses(random, size, parts == 1 ? 3.2 : 4.6)) {
        for (int& literal : clause) literal += (literal > 0 ? 1 : -1) * (4 + part * size);
        if (random() % 2 == 0) clause.push_back(static_cast<int>(1 + random() % 4) * (random() % 2 == 0 ? 1 : -1));
        clauses.push_back(clause);
      }
    }
    const FactorGraph graph = lower_for_search(network_of(clauses, 4 + parts * size), Reading::Possibilities);
    circuit::Meter meter = no_limit();
    const Circuit plain =
        compile_by_search(graph, roles_for(graph, true), std::vector<std::uint32_t>(graph.sizes.size()), meter);
    CHECK(count_solutions(compile(graph, roles_for(graph, true), seed)) == count_solutions(plain));
  }
}

TEST_CASE("networks of any nodes keep their solutions as clauses") {
  for_random_models(640, {.quasi = true}, [](const Trial& trial) {
    const FactorGraph graph = lower_for_search(network_from(trial.model.text), Reading::Possibilities);
    CHECK(count_solutions(compile(graph, roles_for(graph, true), trial.seed)) == trial.worlds.size());
    Roles roles = roles_for(graph, false);
    for (const int node : trial.some_nodes) roles.outer[node] = roles.shown[node] = true;
    oracle::Worlds expected = oracle::project(trial.worlds, trial.some_nodes);
    const std::vector<NodeId> targets(trial.some_nodes.begin(), trial.some_nodes.end());
    list_solutions(compile(graph, roles, trial.seed), targets, {}, [&](Assignment states) {
      CHECK(expected.erase({states.begin(), states.end()}) == 1);
      return true;
    });
    CHECK(expected.empty());
  });
}

TEST_CASE("and their weights, whether those are summed or maximised") {
  circuit::Walks walks(Engine::Interpreter);
  for_random_models(640, {}, [&](const Trial& trial) {
    const FactorGraph graph = lower_for_search(network_from(trial.model.text), Reading::Probabilities);
    Roles roles = roles_for(graph, false, true);
    for (const int node : trial.some_nodes) roles.outer[node] = true;
    const Circuit weighted = compile(graph, roles, trial.seed);
    oracle::Real best = 0;
    for (const auto& [world, p] : oracle::project(trial.worlds, trial.some_nodes)) best = std::max(best, p);
    for (const auto& [semiring, expected] :
         {std::pair(circuit::Semiring::Sum, oracle::total(trial.worlds)), std::pair(circuit::Semiring::Best, best)}) {
      circuit::Evaluator evaluator(weighted, semiring, false, walks);
      evaluator.run({}, false, 1);
      CHECK(std::abs(std::exp(evaluator.value<double>(weighted.root, 0)) - expected) <= 1e-10 * expected);
    }
  });
}

TEST_CASE("samples are even, and whole, where defined variables have been eliminated") {
  for (int seed = 0; seed < oracle::model_count(40); ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Clauses clauses = random_clauses(random, 4, 1);
    for (int gate = 5; gate <= 8; ++gate) {
      const int a = 1 + static_cast<int>(random() % (gate - 2));
      clauses.insert(clauses.end(), {{-gate, a}, {-gate, 1 - gate}, {gate, -a, gate - 1}});
    }
    std::map<unsigned, double> drawn;
    const std::vector<unsigned> solutions = solutions_of(clauses, 8);
    for (const Reply& line : ask(network_of(clauses, 8), "samples", {.samples = 2000}).lines) {
      unsigned world = 0;
      for (unsigned i = 0; i < 8; ++i) world |= static_cast<unsigned>(line.states[i]) << i;
      ++drawn[world];
    }
    CHECK(drawn.size() == solutions.size());
    for (const unsigned world : solutions) {
      const double expected = 2000.0 / static_cast<double>(solutions.size());
      CHECK(std::abs(drawn[world] - expected) < 5 * std::sqrt(expected));
    }
  }
}

TEST_CASE("a model that is written as DIMACS reads back with its count or its evidence") {
  for (const bool quasi : {true, false}) {
    for_random_models(200, {.quasi = quasi}, [](const Trial& trial) {
      const Network network = network_from(trial.model.text);
      const Network copy = network_from(write_model(network, "model.cnf").text, "model.cnf");
      if (first_quasi_node(network) != nullptr) {
        CHECK(ask(copy, "count").lines.at(0).texts.at("count") == std::to_string(trial.worlds.size()));
      } else if (!trial.worlds.empty()) {
        CHECK(std::abs(ask(copy, "evidence").lines.at(0).numbers.at("log_evidence") -
                       std::log(oracle::total(trial.worlds))) < 1e-9);
      }
    });
  }
}
