// Expected counts against the oracle, and known numbers recovered from data that is drawn here.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <random>

#include "compiler/driver/learner.h"
#include "compiler/ir/probabilities.h"
#include "compiler/ir/rows.h"
#include "tests/support/check.h"

namespace {

using namespace qbn;
using namespace qbn::test;

LoadedModel model_from(const std::string& text, const std::string& name = "model.qbn") {
  return parse_model(std::make_shared<const Source>(Source{name, text}));
}

std::shared_ptr<CaseTable> table_of(const std::vector<int>& nodes) {
  auto table = std::make_shared<CaseTable>();
  for (const int node : nodes) table->nodes.emplace_back(node);
  return table;
}

void add_row(CaseTable& table, const std::vector<State>& row) {
  table.cells.insert(table.cells.end(), row.begin(), row.end());
  ++table.rows;
}

/// Checks on the way that the objective never falls.
Network fitted(Learner& learner, const std::shared_ptr<const CaseTable>& data, const learn::Settings& settings = {},
               const Request& request = {}) {
  std::array<double, 2> last{};
  EachLine rounds([&](const Line& line) {
    if (line.labels[0] == 0) return;
    if (line.labels[1] > 1) REQUIRE(line.numbers[1] >= last[1]);
    last = {line.numbers[0], line.numbers[1]};
  });
  learner.fit(learner.expectation(data, request), {learner.parameters.network, *data}, settings, rounds);
  return learner.parameters.network;
}

/// The likelihood's gradient is the expected counts over the cells (Fisher's identity), less those on
/// the model's own evidence. So along any direction that keeps the sums, the two must agree.
void check_gradient(Learner& learner, const learn::Expectation& expectation, std::uint64_t seed) {
  learn::Parameters& parameters = learner.parameters;
  std::mt19937 random(seed);
  const auto any_numbers = [&] {
    learn::Numbers numbers(parameters.size());
    std::ranges::generate(numbers, [&] { return std::uniform_real_distribution(0.1, 2.0)(random); });
    return parameters.normalised(numbers);
  };
  const learn::Numbers here = any_numbers();
  const learn::Numbers there = any_numbers();
  const auto move_by = [&](double step) {
    learn::Numbers numbers = here;
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] += step * (there[i] - here[i]);
    parameters.set(numbers);
  };
  move_by(0);
  learn::Counts counts = expectation();
  for (std::size_t i = 0; i < counts.given.size(); ++i) counts.cells[i] -= counts.given[i];
  const auto both_at = [&](double step) {
    move_by(step);
    double expected = 0;
    auto count = counts.cells.begin();
    for (const auto& row : parameters.rows()) {
      for (const double cell : row_of(parameters.node_of(row), row.position))
        expected += cell > 0 ? *count++ * std::log(cell) : *count++;
    }
    return std::array{expectation().log_likelihood, expected};
  };
  constexpr double step = 1e-5;
  const auto after = both_at(step);
  const auto before = both_at(-step);
  REQUIRE((after[0] - before[0]) / step == doctest::Approx((after[1] - before[1]) / step).epsilon(1e-3));
}

std::optional<Learner> refitter(const std::string& text, const std::string& name) {
  try {
    return Learner(model_from(text, name), true);
  } catch (const Error& error) {
    REQUIRE(error.diagnostics().at(0).message.starts_with("there is nothing to learn"));
    return std::nullopt;
  }
}

const oracle::World& any_of(const oracle::Worlds& worlds, std::mt19937& random) {
  return std::next(worlds.begin(), static_cast<std::ptrdiff_t>(random() % worlds.size()))->first;
}

/// The log-probability of the cells that are not blank, given the model's own evidence.
double oracle_evidence(const oracle::Worlds& worlds, const std::vector<State>& cells) {
  oracle::Real total = 0;
  for (const auto& [world, p] : worlds)
    total += std::ranges::equal(cells, world, [](State cell, int state) { return cell == unobserved || cell == state; })
                 ? p
                 : 0;
  return static_cast<double>(std::log(total / oracle::total(worlds)));
}

void check_text(const Learner& learner, const std::string& name, const Request& request) {
  const std::string text = learner.write(name).text;
  INFO(text);
  const Replies ours = ask(learner.parameters.network, "evidence", request);
  const Replies theirs = ask(network_from(text, name), "evidence", request);
  REQUIRE_MESSAGE(theirs.status == Status::Answered, theirs.message);
  for (std::size_t i = 0; i < ours.lines.size(); ++i)
    REQUIRE(ours.lines[i].numbers.at("log_evidence") ==
            doctest::Approx(theirs.lines.at(i).numbers.at("log_evidence")).epsilon(1e-4));
}

}  // namespace

TEST_CASE("random models: likelihood, counts and the fitted text") {
  for (const bool quasi : {false, true}) {
    for_random_models(120, {.quasi = quasi}, [&](Trial& trial) {
      std::optional<Learner> learner = refitter(trial.model.text, "model.qbn");
      if (!learner || trial.worlds.empty()) return;
      std::mt19937 random(trial.seed);
      const auto data = table_of(trial.some_nodes);
      double expected = 0;
      for (std::uint64_t row = 0; row < (trial.seed % 3 == 0 ? 3 : 200); ++row) {
        const oracle::World& world = any_of(trial.worlds, random);
        std::vector<State> all(world.size(), unobserved);
        std::vector<State> cells;
        for (const int node : trial.some_nodes)
          cells.push_back(all[node] = random() % 4 < trial.seed % 2 ? unobserved : world[node]);
        add_row(*data, cells);
        expected += oracle_evidence(trial.worlds, all);
      }
      const learn::Expectation expectation = learner->expectation(data, trial.request);
      if (!quasi) REQUIRE(expectation().log_likelihood == doctest::Approx(expected).epsilon(1e-9));
      check_gradient(*learner, expectation, trial.seed);
      fitted(*learner, data, {{.starts = 1, .rounds = 8}}, trial.request);
      check_text(*learner, "model.qbn", {.table = data});
    });
  }
}

TEST_CASE("random dynamic models: likelihood, counts and the fitted text") {
  constexpr int slice = 3;
  constexpr int steps = 3;
  for (int seed = 0; seed < oracle::model_count(80); ++seed) {
    const oracle::Model model = oracle::random_dynamic_model(seed, {}, slice, steps);
    INFO("seed ", seed, "\n", model.text);
    const oracle::Worlds worlds = oracle::possible_worlds(model);
    std::optional<Learner> learner = refitter(model.text, "model.dbn");
    if (!learner || worlds.empty()) continue;
    std::mt19937 random(seed);
    const auto data = table_of({0, 1, 2});
    double expected = 0;
    for (int sequence = 0; sequence < 6; ++sequence) {
      std::vector<State> cells = any_of(worlds, random);
      for (State& cell : cells) cell = random() % 3 == 0 ? unobserved : cell;
      data->starts.push_back(data->rows);
      for (auto row = cells.begin(); row != cells.end(); row += slice) add_row(*data, {row, row + slice});
      expected += oracle_evidence(worlds, cells);
    }
    const Request request{.table = data, .engine = seed % 16 == 0 ? Engine::Jit : Engine::Interpreter};
    const learn::Expectation expectation = learner->expectation(data, request);
    REQUIRE(expectation().log_likelihood == doctest::Approx(expected).epsilon(1e-9));
    check_gradient(*learner, expectation, seed);
    fitted(*learner, data, {{.starts = 1, .rounds = 4}}, request);
    check_text(*learner, "model.dbn", request);
  }
}

TEST_CASE("counts of wide, faint and cut-up models") {
  std::mt19937 random(1);
  for (const char* faint : {"0.3", "1e-200"}) {
    Learner learner(model_from(fmt::format("node s: 1..21 ~ table(prev s) {{ _ -> ? }} initially ?\n"
                                           "node o: 1..9 ~ table(s) {{ _ -> ? }}\n"
                                           "node f: bool ~ table(s) {{ 1..9 -> {0}; _ -> 0.5 }}\n"
                                           "node g: bool ~ table(s) {{ 1..9 -> {0}; _ -> 0.5 }}",
                                           faint),
                               "model.dbn"),
                    false);
    const auto data = table_of({1, 2, 3});
    for (int step = 0; step < 1500; ++step) add_row(*data, {static_cast<State>(random() % 10) - 1, 1, 1});
    check_gradient(learner, learner.expectation(data, {.engine = Engine::Jit}), 1);
  }
  Learner grid(model_from("for i in 1..8 { for j in 1..8 {\n node x[i, j]: 1..3 ~ if i > 1 && j > 1 then "
                          "table(x[i-1, j], x[i, j-1]) { _ -> any } else any } }"),
               false);
  const auto corner = table_of({63, 12});
  add_row(*corner, {1, unobserved});
  check_gradient(grid, grid.expectation(corner, {.memory = 2e6}), 1);
}

TEST_CASE("tables are recovered from data with blanks, whatever the threads") {
  const std::array<std::array<double, 3>, 2> truth{{{0.7, 0.2, 0.1}, {0, 0.4, 0.6}}};
  std::mt19937 random(2);
  const auto data = table_of({0, 1, 2});
  for (int row = 0; row < 40'000; ++row) {
    const State a = std::bernoulli_distribution(0.3)(random) ? 1 : 0;
    const State b = std::discrete_distribution(truth[a].begin(), truth[a].end())(random);
    std::vector<State> cells{a, b, std::bernoulli_distribution(b == 1 ? 0.9 : 0.1)(random) ? 1 : 0};
    for (State& cell : cells) cell = random() % 5 == 0 ? unobserved : cell;
    add_row(*data, cells);
  }
  const std::string text =
      "param slip = ?\nnode a: bool ~ any\nnode b: 1..3 ~ table(a) { true -> {2, 3}; _ -> ? }\n"
      "node c: bool ~ if b == 2 then 1 - slip else slip";
  Learner learner(model_from(text), false);
  const Network network = fitted(learner, data);
  CHECK(row_of(network.nodes[0], 0)[1] == doctest::Approx(0.3).epsilon(0.01));
  for (const std::size_t a : {0, 1}) CHECK(distance(row_of(network.nodes[1], a), truth[a]) < 0.015);
  CHECK(row_of(network.nodes[1], 1)[0] == 0);
  CHECK(row_of(network.nodes[2], 0)[1] == doctest::Approx(0.1).epsilon(0.01));
  CHECK(row_of(network.nodes[2], 0)[1] == row_of(network.nodes[2], 1)[0]);
  Learner again(model_from(text), false);
  CHECK(distance(row_of(fitted(again, data, {}, {.threads = 3}).nodes[1], 0), row_of(network.nodes[1], 0)) == 0);
}

TEST_CASE("a noisy OR with 100 parents is recovered") {
  constexpr int parents = 100;
  const auto weight = [](int i) { return 0.1 + 0.008 * i; };
  std::mt19937 random(3);
  std::vector<int> nodes(parents + 1);
  std::iota(nodes.begin(), nodes.end(), 0);
  const auto data = table_of(nodes);
  for (int row = 0; row < 60'000; ++row) {
    std::vector<State> cells(parents + 1);
    bool fired = std::bernoulli_distribution(0.05)(random);
    for (int i = 0; i < parents; ++i) {
      cells[i] = random() % 50 == 0 ? 1 : 0;
      fired = (cells[i] == 1 && std::bernoulli_distribution(weight(i))(random)) || fired;
    }
    cells[parents] = fired ? 1 : 0;
    add_row(*data, cells);
  }
  Learner learner(model_from("for i in 1..100 { node x[i]: bool ~ 0.02 }\nnode y: bool ~ or(x @ ?, true @ ?)"), false);
  fitted(learner, data, {{.tolerance = 1e-7}});
  const Node y = network_from(learner.write("model.qbn").text).nodes[parents];
  for (int i = 0; i < parents; ++i) CHECK(std::abs(row_of(y, i)[1] - weight(i)) < 0.09);
  CHECK(std::abs(row_of(y, parents)[1] - 0.05) < 0.01);
}

TEST_CASE("a hidden Markov model is recovered") {
  const std::array stay{0.9, 0.8};
  const std::array<std::array<double, 3>, 2> shows{{{0.8, 0.15, 0.05}, {0.1, 0.2, 0.7}}};
  std::mt19937 random(4);
  const auto data = table_of({1});
  for (int step = 0, state = 0; step < 100'000; ++step) {
    add_row(*data, {std::discrete_distribution(shows[state].begin(), shows[state].end())(random)});
    state = std::bernoulli_distribution(stay[state])(random) ? state : 1 - state;
  }
  Learner learner(model_from("node s: bool ~ table(prev s) { _ -> ? } initially ?\nnode o: 1..3 ~ table(s) { _ -> ? }",
                             "model.dbn"),
                  false);
  const Network later = fitted(learner, data).dynamics.front().later;
  // The data cannot say which hidden state is which.
  const std::size_t first = row_of(later.nodes[1], 0)[0] > 0.5 ? 0 : 1;
  for (const std::size_t state : {0, 1}) {
    CHECK(std::abs(row_of(later.nodes[0], state ^ first)[state ^ first] - stay[state]) < 0.015);
    CHECK(distance(row_of(later.nodes[1], state ^ first), shows[state]) < 0.015);
  }
}
