// The questions that need no numbers, against the oracle.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "compiler/driver/tools/restricted.h"
#include "compiler/infer/circuit/by_elimination.h"
#include "compiler/infer/circuit/solutions.h"
#include "compiler/infer/logic/sat_solver.h"
#include "tests/support/check.h"

namespace {

using namespace qbn::test;

constexpr oracle::Recipe quasi_models{.most_nodes = 7, .quasi = true};

std::string count_of(const Replies& replies, std::size_t line = 0) { return replies.lines.at(line).texts.at("count"); }

}  // namespace

TEST_CASE("a circuit by elimination has the same solutions") {
  for_random_models(500, quasi_models, [](const Trial& trial) {
    const qbn::FactorGraph graph = lower_to_factors(network_from(trial.model.text), qbn::Reading::Possibilities);
    qbn::circuit::Roles roles{std::vector(graph.sizes.size(), false), std::vector(graph.sizes.size(), false), false};
    for (const int node : trial.some_nodes) roles.outer[node] = roles.shown[node] = true;
    const auto circuit = qbn::circuit::compile_by_elimination(graph, roles, 1e9);
    if (!circuit) throw std::logic_error("no circuit");
    oracle::Worlds expected = oracle::project(trial.worlds, trial.some_nodes);
    CHECK(count_solutions(*circuit) == expected.size());
    const std::vector<qbn::NodeId> targets(trial.some_nodes.begin(), trial.some_nodes.end());
    list_solutions(*circuit, targets, {},
                   [&](qbn::Assignment states) { return expected.erase({states.begin(), states.end()}) == 1; });
    CHECK(expected.empty());
  });
}

TEST_CASE("the solver lists the same solutions") {
  for_random_models(500, quasi_models, [](const Trial& trial) {
    qbn::SatSolver solver(lower_for_search(network_from(trial.model.text), qbn::Reading::Possibilities));
    const std::vector<qbn::NodeId> targets(trial.some_nodes.begin(), trial.some_nodes.end());
    oracle::Worlds expected = oracle::project(trial.worlds, trial.some_nodes);
    solver.for_each_solution(targets, [&](std::span<const qbn::State> states) {
      CHECK(expected.erase({states.begin(), states.end()}) == 1);
      return true;
    });
    CHECK(expected.empty());
  });
}

TEST_CASE("one circuit counts every row of a file") {
  const TemporaryFolder folder;
  for_random_models(300, quasi_models, [&](Trial& trial) {
    const int node = trial.some_nodes[0];
    const std::vector<std::string>& states = trial.model.nodes[node].states;
    std::string rows = trial.model.nodes[node].name + "\n";
    for (const std::string& state : states) rows += state + "\n";
    trial.request.data = folder.write("rows.csv", rows);
    const Replies replies = ask(trial.model.text, "count", trial.request);
    CHECK(replies.statistics.at("circuits") == "1");
    for (int state = 0; state < std::ssize(states); ++state) {
      const auto has_state = [&](const auto& world) { return world.first[node] == state; };
      CHECK(count_of(replies, state) == std::to_string(std::ranges::count_if(trial.worlds, has_state)));
    }
  });
}

TEST_CASE("samples of a quasi model are even over its solutions") {
  for_random_models(150, {.most_nodes = 4, .quasi = true}, [](Trial& trial) {
    if (trial.worlds.empty() || first_quasi_node(network_from(trial.model.text)) == nullptr) return;
    constexpr int each = 200;
    trial.request.samples = each * trial.worlds.size();
    std::map<oracle::World, int> tally;
    for (const Reply& line : ask(trial.model.text, "samples", trial.request).lines) ++tally[line.states];
    CHECK(tally.size() == trial.worlds.size());
    for (const auto& [world, times] : tally)
      CHECK((trial.worlds.contains(world) && std::abs(times - each) < 5.5 * std::sqrt(each)));
  });
}

TEST_CASE("a conflict is impossible, and no part of it is") {
  int conflicts = 0;
  for_random_models(600, {.most_nodes = 7, .quasi = true, .compound_evidence = false}, [&](Trial& trial) {
    qbn::Network network = network_from(trial.model.text);
    network.observations.clear();
    std::map<std::string, oracle::Evidence> findings;
    for (int node = 0; node < std::ssize(trial.model.nodes); ++node) {
      const std::vector<std::string>& states = trial.model.nodes[node].states;
      const auto state = static_cast<int>((trial.seed / (node + 1)) % states.size());
      const std::string text = trial.model.nodes[node].name + "=" + states[state];
      findings[text] = {{node}, [=](const oracle::World& world) { return world[node] == state; }};
      observe(network, text);
    }
    const auto is_possible = [&](std::span<const std::string> texts, std::string_view without) {
      trial.model.evidence.clear();
      for (const std::string& text : texts) {
        if (text != without) trial.model.evidence.push_back(findings.at(text));
      }
      return !oracle::possible_worlds(trial.model).empty();
    };
    std::vector<std::string> conflict = ask(std::move(network), "conflict").lines.at(0).list;
    for (const std::string& part : conflict) CHECK(is_possible(conflict, part));
    const bool none = conflict.empty();
    for (auto finding = findings.begin(); none && finding != findings.end(); ++finding)
      conflict.push_back(finding->first);
    CHECK(is_possible(conflict, "") == none);
    conflicts += none ? 0 : 1;
  });
  CHECK(conflicts > 100);
}

TEST_CASE("the restricted form has the same solutions") {
  for_random_models(500, quasi_models, [](const Trial& trial) {
    const std::string text = to_restricted(network_from(trial.model.text));
    INFO(text);
    const qbn::Network restricted = network_from(text);
    CHECK_NOTHROW(require_restricted(restricted));
    REQUIRE(count_of(ask(restricted, "count")) == std::to_string(trial.worlds.size()));
    const qbn::NameIndex names = index_nodes(restricted);
    for (const Reply& line : ask(restricted, "solutions", {.limit = 20}).lines) {
      oracle::World world;
      for (const oracle::Node& node : trial.model.nodes) {
        int state = 0;
        for (int s = 1; s < std::ssize(node.states); ++s) {
          const auto bit = names.find(node.states[s] == "true" ? node.name : node.name + "=" + node.states[s]);
          state += s * line.states.at(bit.value_or(line.states.size()));
        }
        world.push_back(state);
      }
      CHECK(trial.worlds.contains(world));
    }
  });
}
