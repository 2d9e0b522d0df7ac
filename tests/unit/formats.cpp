// A model means the same after a trip through each format.
#include <qbn/model.h>

#include <cmath>
#include <random>

#include "tests/support/check.h"

namespace {

using namespace qbn::test;

qbn::Network through(const qbn::Network& network, const std::string& name) {
  return network_from(write_model(network, name).text, name);
}

/// A format may put the nodes in another order.
std::string names_of(const qbn::Network& network) {
  std::string names;
  for (const qbn::Node& node : network.nodes) names += (names.empty() ? "" : ",") + node.name;
  return names;
}

}  // namespace

TEST_CASE("static models, through every format in turn") {
  for_random_models(300, {.tiny_probabilities = true}, [](Trial& trial) {
    qbn::Network network = network_from(trial.model.text);
    const qbn::Request in_order{.only = {names_of(network)}};
    network.observations.clear();
    trial.model.evidence.clear();
    const std::vector<double> expected = oracle::marginals(trial.model, oracle::possible_worlds(trial.model));
    CHECK(distance(ask(through(network, "m.uai"), "marginals").lines.at(0).values, expected) < 1e-12);
    for (const char* name : {"m.qbn", "m.xdsl", "m.bif", "m.net", "m.xmlbif", "m.qbn"}) {
      INFO(name);
      network = through(network, name);
      CHECK(distance(ask(network, "marginals", in_order).lines.at(0).values, expected) < 1e-12);
    }
  });
}

TEST_CASE("evidence and undirected factors, through UAI and source") {
  for_random_models(300, {}, [](const Trial& trial) {
    qbn::Network network = network_from(trial.model.text);
    for (const char* name : {"m.qbn", "m.uai", "m.qbn"}) {
      network = through(network, name);
      const Replies replies = ask(network, "marginals");
      if (!answered(trial, replies)) return;
      CHECK(distance(replies.lines.at(0).values, oracle::marginals(trial.model, trial.worlds)) < 1e-9);
      CHECK(replies.lines[0].numbers.at("log_evidence") ==
            doctest::Approx(static_cast<double>(std::log(oracle::total(trial.worlds)))));
    }
  });
}

TEST_CASE("quasi models, through source") {
  for_random_models(300, {.quasi = true}, [](const Trial& trial) {
    const Replies replies = ask(through(network_from(trial.model.text), "m.qbn"), "count");
    CHECK(replies.lines.at(0).texts.at("count") == std::to_string(trial.worlds.size()));
  });
}

TEST_CASE("dynamic models, through XDSL and source") {
  constexpr int steps = 3;
  for (int seed = 0; seed < oracle::model_count(200); ++seed) {
    oracle::Model model = oracle::random_dynamic_model(seed, {}, 2, steps);
    INFO(model.text);
    model.evidence.clear();
    const std::vector<double> expected = oracle::marginals(model, oracle::possible_worlds(model));
    qbn::Network network = network_from(model.text, "m.dbn");
    const qbn::Request request{.only = {names_of(network)}, .steps = steps};
    network.observations.clear();
    network.dynamics.front().later.observations.clear();
    for (const char* name : {"m.dbn", "m.xdsl", "m.dbn"}) {
      network = through(network, name);
      std::vector<double> found;
      for (const Reply& line : ask(network, "smooth", request).lines)
        found.insert(found.end(), line.values.begin(), line.values.end());
      CHECK(distance(found, expected) < 1e-12);
    }
  }
}

TEST_CASE("awkward names, labels and positions survive") {
  qbn::Network network = network_from(R"(node "a b, c": {"<5", "1.0", "x y", "é&"} ~ uniform
    node "2": {"if", "any", "1", "_x"} ~ if "a b, c" == "<5" then "if" else uniform
    node "node": 1..2 ~ uniform)");
  network.notes = {{"Age; in years", "50% <known>", {{10, 20}}}, {}, {}};
  const qbn::Network original = network;
  for (const char* name : {"m.xdsl", "m.net", "m.xmlbif", "m.bif", "m.qbn"}) {
    INFO(name);
    CHECK(network.notes.at(0).label == original.notes[0].label);
    CHECK(network.notes[0].comment == original.notes[0].comment);
    CHECK(network.notes[0].position == original.notes[0].position);
    network = through(network, name);
    for (const qbn::Node& node : original.nodes) {
      const std::size_t same = index_nodes(network).find(node.name).value_or(network.nodes.size());
      CHECK(network.nodes.at(same).domain->names() == node.domain->names());
    }
  }
}

TEST_CASE("rows that another tool has rounded are scaled, in every format") {
  for_random_models(100, {}, [](Trial& trial) {
    qbn::Network network = network_from(trial.model.text);
    const qbn::Request in_order{.only = {names_of(network)}};
    network.observations.clear();
    trial.model.evidence.clear();
    const std::vector<double> expected = oracle::marginals(trial.model, oracle::possible_worlds(trial.model));
    network = through(network, "m.bif");
    std::mt19937 random(trial.model.text.size());
    std::uniform_real_distribution factor(0.991, 1.009);
    for (qbn::Node& node : network.nodes) {
      std::vector<double>& cells = std::get<qbn::Table>(node.distribution).probabilities;
      double scale = 1;
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (i % node.states() == 0) scale = factor(random);
        cells[i] = cells[i] == 0 ? -1.2e-7 : cells[i] * scale;
      }
    }
    for (const std::string name : {"m.bif", "m.net", "m.xdsl", "m.xmlbif", "m.uai"}) {
      INFO(name);
      const Replies replies = ask(through(network, name), "marginals", name == "m.uai" ? qbn::Request{} : in_order);
      CHECK(distance(replies.lines.at(0).values, expected) < 1e-12);
    }
  });
}

TEST_CASE("saving spares the model's imports and files of other kinds") {
  const TemporaryFolder folder;
  const std::string part = folder.write("part.qbn", "param p = 0.25\n");
  const std::string notes = folder.write("notes", "Buy milk.\n");
  const std::string main = folder.write("main.qbn", "import \"part.qbn\"\nnode a: bool ~ p\n");
  qbn::Model model = qbn::Model::load(main);
  model.set_table(model.node("a"), {0.5, 0.5});
  CHECK_THROWS_WITH_AS(model.save(part), doctest::Contains("is part of the model"), qbn::Error);
  CHECK_THROWS_WITH_AS(model.save(notes), doctest::Contains("is not a model"), qbn::Error);
  CHECK(qbn::read_source(part)->text == "param p = 0.25\n");
  CHECK(qbn::read_source(notes)->text == "Buy milk.\n");
  model.save(main);
  CHECK(qbn::Model::load(main).table(model.node("a")) == std::vector{0.5, 0.5});
}
