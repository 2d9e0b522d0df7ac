// Search, estimates and conditioning, on fields that the oracle can list. The methods are called directly, since the
// solver would simply eliminate a network of that size.
#include <cmath>
#include <numeric>

#include "compiler/infer/bounds/best_search.h"
#include "compiler/infer/bounds/estimate.h"
#include "tests/support/compare.h"
#include "tests/support/field.h"

namespace {

using namespace qbn;
using namespace qbn::test;

struct Case {
  int seed;
  oracle::Field field;
  Network network;

  [[nodiscard]] Task task(Goal goal, const std::vector<NodeId>& targets) const {
    Task task(lower_to_factors(network, Reading::Probabilities), goal, targets,
              goal == Goal::Best ? targets : std::vector<NodeId>{});
    task.memory = 1e9;
    task.seed = seed;
    return task;
  }
};

void for_random_fields(int count, double assignments, const std::function<void(const Case&)>& check) {
  for (int seed = oracle::first_seed(); seed < oracle::first_seed() + oracle::model_count(count); ++seed) {
    INFO("seed ", seed);
    Case each{seed, oracle::random_field(seed, assignments)};
    each.network = network_from(each.field.model.text, "field.uai");
    if (Propagator(lower_to_factors(each.network, Reading::Possibilities)).consistent()) check(each);
  }
}

elimination::Problem problem_of(const Task& task) { return elimination::reduce(task, Propagator(task.graph), {}, {}); }

std::vector<Reply> lines_of(const Result& result) {
  std::vector<Reply> lines;
  for (auto next = result.assignments.begin(); const double score : result.log_probabilities) {
    const auto width = static_cast<std::ptrdiff_t>(result.assignments.size() / result.log_probabilities.size());
    lines.push_back({.states = {next, next + width}, .numbers = {{"log_probability", score}}});
    next += width;
  }
  return lines;
}

double log_of(oracle::Real value) { return static_cast<double>(std::log(value)); }

/// Stops the search again and again, and holds it to its bounds each time.
void check_search(const Task& task, const oracle::Worlds& worlds) {
  oracle::Real best = 0;
  for (const auto& [world, weight] : worlds) best = std::max(best, weight);
  const auto sum = [&](std::span<const State> states) {
    const auto found = worlds.find({states.begin(), states.end()});
    const double exact = log_of(found == worlds.end() ? 0 : found->second);
    return Result::Bounds{exact, exact};
  };
  bounds::BestSearch search(task, problem_of(task), {}, sum);
  Result result;
  for (double seconds = 1e-5; !search.run(seconds); seconds *= 1.5) {
    if (!search.read(result)) continue;
    REQUIRE(result.bounds);
    CHECK(is_log_of(result.log_evidence, worlds.at(lines_of(result)[0].states)));
    CHECK(result.bounds.value_or(Result::Bounds{}).upper >= log_of(best) - 1e-9);
  }
  REQUIRE(search.read(result));
  CHECK(!result.bounds);
  REQUIRE(result.impossible() == worlds.empty());
  if (!worlds.empty()) check_best(worlds, lines_of(result), task.count);
}

/// Nodes that all pull at each other, too many for any table or any proof.
constexpr const char* crowd = R"(
  for i in 1..70 { node x[i]: bool ~ 0.5; for j in 1..i - 1 { weigh 1 + (x[i] == x[j]) * ((i * j * 7 + i * i + j) % 11 - 5) / 8 } })";

}  // namespace

TEST_CASE("search finds the best assignments, and its bound holds on the way") {
  for_random_fields(100, 5e4, [](const Case& each) {
    Task task = each.task(Goal::Best, each.network.all_nodes());
    task.count = each.seed % 3 == 0 ? 6 : 1;
    // With little memory, nodes start again from an ancestor.
    if (each.seed % 4 == 0) task.memory = 1e4;
    check_search(task, each.field.worlds);
  });
}

TEST_CASE("so it does with some nodes summed out") {
  for_random_fields(80, 1e4, [](const Case& each) {
    std::vector<int> some(3 + each.seed % 5);
    std::iota(some.begin(), some.end(), 0);
    Task task = each.task(Goal::Best, {some.begin(), some.end()});
    task.count = each.seed % 2 == 0 ? 4 : 1;
    if (each.seed % 3 == 0) task.memory = 1e4;
    check_search(task, oracle::project(each.field.worlds, some));
  });
}

TEST_CASE("an estimate's bounds hold, and its marginals are near") {
  int estimated = 0;
  int far = 0;
  for_random_fields(100, 2e4, [&](const Case& each) {
    Task task = each.task(Goal::Marginals, each.network.all_nodes());
    task.memory = 3e4;
    const auto [result, error, errors, best, has_worlds] = bounds::estimate(task, problem_of(task), {}, {}, {0.02});
    REQUIRE(result.impossible() == each.field.worlds.empty());
    if (result.impossible()) return;
    const double truth = log_of(oracle::total(each.field.worlds));
    const auto [lower, upper] =
        result.bounds.value_or(Result::Bounds{result.log_evidence - 1e-9, result.log_evidence + 1e-9});
    estimated += result.bounds ? 1 : 0;
    CHECK(lower <= truth);
    CHECK(truth <= upper);
    const bool is_near = std::abs(result.log_evidence - truth) < 0.05 + 5 * error &&
                         distance(result.values, oracle::marginals(each.field.model, each.field.worlds)) < 0.05;
    far += is_near ? 0 : 1;
  });
  CHECK(estimated > 50);
  // Only the bounds are promised, and this memory holds just a few dozen particles.
  CHECK(100 * far <= estimated);
}

TEST_CASE("an estimate finds the mode that a hub decides, however short the time") {
  const Network field = network_from(R"(
    node flood: bool ~ 0.01
    for i in 1..30 { for j in 1..30 {
      node x[i, j]: bool ~ if !flood then 0.5 else if i > 1 && j > 1 then 0.9 + 0.099 * (x[i - 1, j] && x[i, j - 1]) else 0.999
      weigh 0.5 + 0.05 * x[i, j]
    } })");
  Task task(lower_to_factors(field, Reading::Probabilities), Goal::Marginals, {NodeId(0)});
  // The smaller memory has no room to condition on it.
  for (const double memory : {1e9, 1e6}) {
    task.memory = memory;
    CHECK(bounds::estimate(task, problem_of(task), {}, {}, {0.02}).result.values.at(1) > 0.98);
  }
}

TEST_CASE("trees, layouts, cutsets and threads change no answer") {
  for_random_fields(6, 3e5, [](const Case& each) {
    if (each.field.worlds.empty()) return;
    const oracle::Worlds pair = oracle::project(each.field.worlds, {0, 1});
    for (const double memory : {1e9, 3e5}) {
      const Request request{.memory = memory, .threads = 2};
      check_marginals(each.field.model, each.field.worlds, ask(each.network, "marginals", request).lines.at(0));
      check_joint(pair, ask(each.network, "joint(0,1)", request).lines);
      check_best(pair, ask(each.network, "map(0,1)", request).lines, 1);
    }
  });
}

TEST_CASE("a lattice that is symmetric under a flip is even, by any number of threads and in any memory") {
  const Network lattice = network_from(R"(
    for i in 1..19 { for j in 1..19 {
      node x[i, j]: bool ~ 0.5
      if i > 1 { weigh 1 + (x[i, j] == x[i - 1, j]) * ((i + j) % 5 + 1) }
      if j > 1 { weigh 1 + (x[i, j] != x[i, j - 1]) * (i * j % 3 + 1) }
    } })");
  const Reply alone = ask(lattice, "marginals").lines.at(0);
  CHECK(distance(alone.values, std::vector(alone.values.size(), 0.5)) < 1e-10);
  CHECK(ask(lattice, "marginals", {.threads = 3}).lines.at(0) == alone);
  const Replies in_parts = ask(lattice, "evidence", {.memory = 2e6, .threads = 2});
  CHECK(in_parts.statistics.at("plans") != "1");
  CHECK(nearly(in_parts.lines.at(0).numbers.at("log_evidence"), alone.numbers.at("log_evidence")));
  CHECK(ask(lattice, "samples", {.memory = 8e6, .threads = 2}).lines == ask(lattice, "samples", {.memory = 8e6}).lines);
}

TEST_CASE("with a time limit, every question has an answer, and says whether it is exact") {
  const Network hard = network_from(crowd);
  const Network easy = network_from("for i in 1..3 { node x[i]: bool ~ 0.3 }; observe x[1] || x[2]");
  for (const std::string query : {"marginals", "evidence", "samples", "joint(x[1],x[2])", "mpe", "map(x[1],x[2])"}) {
    INFO(query);
    const Replies replies = ask(hard, query, {.time = 0.1});
    REQUIRE_MESSAGE(replies.status == Status::Answered, replies.message);
    const auto& numbers = replies.lines.at(0).numbers;
    CHECK(numbers.at("exact") == 0);
    if (numbers.contains("lower_bound")) CHECK(numbers.at("lower_bound") <= numbers.at("log_evidence"));
    if (numbers.contains("upper_bound"))
      CHECK(numbers.at("upper_bound") >=
            numbers.at(numbers.contains("lower_bound") ? "log_evidence" : "log_probability"));
    CHECK(ask(easy, query, {.time = 10}).lines.at(0).numbers.at("exact") == 1);
  }
}

TEST_CASE("a search that is interrupted hands over its best") {
  int polls = 0;
  runtime::Interrupt interrupt([&] { return ++polls < 10; });
  const runtime::Interrupt::Scope scope(&interrupt);
  std::vector<double> figures;
  EachLine keep([&](const Line& line) { figures.assign(line.numbers.begin(), line.numbers.end()); });
  CHECK_THROWS_AS(answer(network_from(crowd), {.queries = {"mpe"}}, keep), runtime::Interrupted);
  REQUIRE(figures.size() == 3);
  CHECK(figures[0] < figures[1]);
  CHECK(figures[2] == 0);
}
