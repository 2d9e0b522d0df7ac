// Whatever elimination can answer, a circuit can, through every client of the solver.
#include "compiler/infer/solver.h"

#include <fmt/format.h>
#include <qbn/qbn.h>

#include <cmath>
#include <random>
#include <utility>

#include "compiler/ir/probabilities.h"
#include "compiler/ir/rows.h"
#include "tests/support/compare.h"

namespace {

using namespace qbn;
using namespace qbn::test;

constexpr oracle::Recipe recipe{.most_nodes = 7, .tiny_probabilities = true};

std::vector<std::string> names_in(const oracle::Model& model) {
  std::vector<std::string> names;
  for (const oracle::Node& node : model.nodes) names.push_back(node.name);
  return names;
}

/// Each state of one node, and a blank, several times over.
CaseTable rows_for(const Trial& trial, std::size_t rows) {
  const int node = trial.some_nodes[0];
  CaseTable table{.nodes = {NodeId(node)}, .rows = rows};
  for (std::size_t row = 0; row < rows; ++row)
    table.cells.push_back(static_cast<State>(row % (trial.model.nodes[node].states.size() + 1)) - 1);
  return table;
}

oracle::Worlds given(const Trial& trial, State cell) {
  oracle::Worlds worlds = trial.worlds;
  std::erase_if(worlds,
                [&](const auto& world) { return cell != unobserved && world.first[trial.some_nodes[0]] != cell; });
  return worlds;
}

void check_questions(const Trial& trial, std::size_t rows) {
  const Network network = network_from(trial.model.text + knot);
  const auto table = rows > 0 ? std::make_shared<const CaseTable>(rows_for(trial, rows)) : nullptr;
  const auto each_case = [&](const std::string& query, Request request, const auto& check) {
    INFO(query);
    request.table = table;
    request.engine = trial.request.engine;
    const Replies replies = ask(network, query, request);
    if (!table && !answered(trial, replies)) return;
    // Search unties the knot too, unless the rows are many enough to share a circuit.
    const bool may_search = rows < 20 && (query.starts_with("mpe") || query.starts_with("map"));
    if (!trial.worlds.empty() && !may_search) REQUIRE(replies.statistics.at("solved by") == "circuit");
    for (std::size_t row = 0; row < std::max<std::size_t>(rows, 1); ++row) {
      std::vector<Reply> lines;
      std::ranges::copy_if(replies.lines, std::back_inserter(lines),
                           [&](const Reply& line) { return !table || line.labels[0] == row + 1; });
      const oracle::Worlds worlds = given(trial, table ? table->cells[row] : unobserved);
      REQUIRE(lines.at(0).impossible == worlds.empty());
      if (!worlds.empty()) check(worlds, lines);
    }
  };
  const std::string all = fmt::format("({})", fmt::join(names_in(trial.model), ","));
  const std::string some = "(" + trial.some_names + ")";
  using Lines = std::span<const Reply>;
  each_case("marginals" + all, {},
            [&](const auto& worlds, Lines lines) { check_marginals(trial.model, worlds, lines[0]); });
  each_case("mpe" + all, {.top = 5}, [&](const auto& worlds, Lines lines) { check_best(worlds, lines, 5); });
  each_case("map" + some, {.top = 3},
            [&](const auto& worlds, Lines lines) { check_best(oracle::project(worlds, trial.some_nodes), lines, 3); });
  each_case("joint" + some, {},
            [&](const auto& worlds, Lines lines) { check_joint(oracle::project(worlds, trial.some_nodes), lines); });
  each_case("samples" + all, {.samples = 100},
            [&](const auto& worlds, Lines lines) { check_samples(trial, worlds, lines); });
}

/// Gives each row of the first nodes a place among the counts, and returns the number of places.
std::int32_t open_rows(Network& network, std::size_t nodes) {
  std::int32_t places = 0;
  for (Node& node : std::span(network.nodes).first(nodes)) {
    for (std::size_t row = 0; row < row_count(node) && !follows_parents(node); ++row)
      node.learnt.push_back(std::exchange(places, places + node.states()));
  }
  return places;
}

std::vector<double> counts_from(Solver& solver, const CaseTable& table, std::int32_t places) {
  std::vector<double> counts(places);
  Batch batch{table.cells, table.rows, 0, static_cast<double>(table.rows)};
  solver.assign(batch, batch.rows_left);
  solver.solve(batch, [&](std::size_t, const Result& result) {
    for (std::size_t i = 0; i < result.places.size() && !result.impossible(); ++i)
      counts[result.places[i]] += result.values[i];
  });
  return counts;
}

}  // namespace

TEST_CASE("circuits answer every question, for one case, a few, and a table") {
  for_random_models(150, recipe, [](Trial& trial) { check_questions(trial, std::array{0, 3, 20}.at(trial.seed % 3)); });
}

TEST_CASE("a compiled query by a circuit") {
  for_random_models(40, recipe, [](Trial& trial) {
    const std::vector<std::string> names = names_in(trial.model);
    const CompiledQuery query(Model::parse(trial.model.text + knot), "marginals", {names[trial.some_nodes[0]]}, names,
                              {trial.request.engine});
    CHECK((query.has_plan(true) || trial.worlds.empty()));
    std::vector<double> marginals(query.output_size());
    for (const State cell : rows_for(trial, 4).cells) {
      const oracle::Worlds worlds = given(trial, cell);
      const double evidence = query.run({&cell, 1}, marginals);
      CHECK(std::isinf(evidence) == worlds.empty());
      if (!worlds.empty()) CHECK(distance(marginals, oracle::marginals(trial.model, worlds)) < 1e-10);
    }
  });
}

// learning.cpp holds the counts of elimination to the oracle.
TEST_CASE("a circuit's expected counts are those of elimination, also after the numbers change") {
  for_random_models(150, {.most_nodes = 7}, [](Trial& trial) {
    // A constant weight is evidence on the first node, and the knot has one.
    std::array networks{network_from(trial.model.text + "weigh 1"), network_from(trial.model.text + knot)};
    const std::int32_t places = open_rows(networks[0], trial.model.nodes.size());
    open_rows(networks[1], trial.model.nodes.size());
    const CaseTable table = rows_for(trial, 20);
    const Solver::Options options{.goal = Goal::Counts,
                                  .memory = 1e9,
                                  .columns = table.nodes,
                                  .kernels = elimination::kernels_for(Engine::Interpreter)};
    Solver plain(networks[0], options);
    Solver knotted(networks[1], options);
    for (int round = 0; round < 3; ++round) {
      CHECK(distance(counts_from(plain, table, places), counts_from(knotted, table, places)) < 1e-9);
      CHECK((knotted.circuit() != nullptr || trial.worlds.empty() || round > 1));
      // The first change keeps the zeros, and the second fills them.
      for (Network& network : networks) {
        for (Node& node : network.nodes) {
          for (std::size_t row = 0; row < node.learnt.size(); ++row) {
            double sum = 0;
            for (double& p : row_of(node, row)) sum += p = std::sqrt(p) + round;
            for (double& p : row_of(node, row)) p /= sum;
          }
        }
      }
      plain.read_numbers_again();
      knotted.read_numbers_again();
    }
  });
}

TEST_CASE("what only a circuit can refute is refuted for every question") {
  const std::string pigeons = "import constraints; for i in 1..14 { node p[i]: 1..13 ~ any }; observe all_different(p)";
  for (const char* query : {"possible", "solutions"}) {
    const Replies replies = ask(pigeons, query);
    CHECK(replies.status == Status::Impossible);
    CHECK(replies.statistics.at("solved by") == "circuit");
  }
  CHECK(test_assertions(Model::parse(pigeons + "; assert impossible(p[1] < 99)")).empty());
}

TEST_CASE("a refusal names what would work") {
  const Network network = network_from(R"(
    for i in 1..60 { node x[i]: bool ~ 0.5; for j in 1..i - 1 { weigh 1 + (x[i] == x[j]) } })");
  for (const char* query : {"marginals", "evidence"}) {
    const Replies replies = ask(network, query);
    CHECK(replies.status == Status::Limit);
    CHECK(replies.message.find("--time") != std::string::npos);
  }
  CHECK(nearly(ask(network, "mpe").lines.at(0).numbers.at("log_probability"), (1770 - 60) * std::log(2)));
}
