// The public C++ and C interfaces.
#include <qbn/c.h>
#include <qbn/qbn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <functional>
#include <random>
#include <thread>

#include "tests/support/allocations.h"
#include "tests/support/check.h"

namespace {

using namespace qbn;
using namespace qbn::test;

Model example(const std::string& name, const LoadOptions& options = {}) {
  return Model::load(QBN_SOURCE_DIR "/examples/" + name, options);
}

Status status_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.status();
  }
  return Status::Answered;
}

double resident_megabytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
}

void check_compiled(const Trial& trial) {
  const Model model = Model::parse(trial.model.text);
  const CompileOptions options{trial.seed % 4 == 0 ? Engine::Jit : Engine::Interpreter};
  const CompiledQuery marginals(model, "marginals", {trial.some_names}, {}, options);
  const CompiledQuery joint(model, "joint", {trial.some_names}, {trial.some_names}, {Engine::Interpreter});
  const CompiledQuery best(model, "mpe", {trial.some_names}, {}, {Engine::Interpreter});
  std::mt19937 random(trial.seed);
  constexpr std::size_t rows = 20;
  std::vector<std::vector<State>> columns;
  std::vector<const State*> pointers;
  for (const int node : trial.some_nodes) {
    std::generate_n(std::back_inserter(columns.emplace_back()), rows,
                    [&] { return static_cast<State>(random() % (trial.model.nodes[node].states.size() + 1)) - 1; });
    pointers.push_back(columns.back().data());
  }
  std::vector<double> all(rows * marginals.output_size());
  std::vector<double> logarithms(rows);
  marginals.run(pointers, all, logarithms);
  for (std::size_t r = 0; r < rows; ++r) {
    std::vector<State> row;
    oracle::Worlds worlds = trial.worlds;
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const State state = row.emplace_back(columns[c][r]);
      std::erase_if(
          worlds, [&](const auto& world) { return state != unobserved && world.first[trial.some_nodes[c]] != state; });
    }
    std::vector<double> values(marginals.output_size());
    std::vector<double> cells(joint.output_size());
    std::vector<State> states(best.output_size());
    const std::array found{marginals.run(row, values), joint.run(row, cells), logarithms[r], best.run(row, states)};
    for (const double logarithm : found) REQUIRE(std::isinf(logarithm) == worlds.empty());
    if (worlds.empty()) continue;
    for (const double logarithm : std::span(found).first(3))
      REQUIRE(logarithm == doctest::Approx(std::log(oracle::total(worlds))));
    REQUIRE(distance(values, oracle::marginals(trial.model, worlds)) < 1e-12);
    REQUIRE(distance(values, std::span(all).subspan(r * values.size(), values.size())) < 1e-12);
    REQUIRE(found[3] == doctest::Approx(std::log(worlds.at(states))));
    REQUIRE(found[3] == doctest::Approx(std::log(
                            std::ranges::max_element(worlds, {}, &oracle::Worlds::value_type::second)->second)));
    for (const auto& [world, p] : oracle::project(worlds, trial.some_nodes)) {
      std::size_t place = 0;
      for (std::size_t c = 0; c < world.size(); ++c)
        place = place * trial.model.nodes[trial.some_nodes[c]].states.size() + world[c];
      REQUIRE(cells[place] == doctest::Approx(p / oracle::total(worlds)));
    }
  }
}

}  // namespace

TEST_CASE("compiled queries against the oracle") {
  for_random_models(60, {}, check_compiled);
  for_random_models(60, {.tiny_probabilities = true}, check_compiled);
}

TEST_CASE("a filter gives the answers of the question filter") {
  for (int seed = 0; seed < oracle::model_count(100); ++seed) {
    const oracle::Model drawn = oracle::random_dynamic_model(seed, {.tiny_probabilities = seed % 2 == 0}, 3, 1);
    INFO("seed ", seed, "\n", drawn.text);
    const Model model = Model::parse(drawn.text, "model.dbn");
    Filter filter(model, {model.name(NodeId(2))}, {}, {seed % 16 == 0 ? Engine::Jit : Engine::Interpreter});
    auto taken = std::make_shared<CaseTable>(CaseTable{.nodes = {NodeId(2)}, .starts = {0}});
    std::mt19937 random(seed);
    std::vector<double> values(filter.output_size());
    for (int step = 0; step < 8; ++step, taken->rows = taken->cells.size()) {
      taken->cells.push_back(static_cast<State>(random() % (model.states(NodeId(2)).size() + 1)) - 1);
      ++taken->rows;
      const double logarithm = filter.step({{taken->cells.back()}}, values);
      const Answer whole =
          qbn::ask(model, {.queries = {"filter"}, .table = taken, .engine = Engine::Interpreter}).at(0);
      REQUIRE(std::isinf(logarithm) == (whole.impossible.back() == 1));
      if (std::isinf(logarithm)) {
        taken->cells.pop_back();
        continue;
      }
      REQUIRE(logarithm == doctest::Approx(whole.numbers.back()));
      REQUIRE(distance(values, std::span(whole.values).last(values.size())) < 1e-12);
    }
  }
}

TEST_CASE("warm calls allocate nothing") {
  const Model model = example("sprinkler.qbn");
  const CompiledQuery marginals(model, "marginals", {"sky", "sprinkler"}, {"rain"});
  const CompiledQuery best(model, "mpe", {"sky", "sprinkler"});
  Filter filter(example("umbrella.dbn"), {"umbrella"}, {"rain"});
  const std::array<State, 3> column{0, unobserved, 1};
  const auto calls = [&] {
    std::array<double, 6> values{};
    std::array<double, 3> logarithms{};
    std::array<State, 4> states{};
    marginals.run(std::span(column).first(2), std::span(values).first(2));
    marginals.run(std::array{column.data(), column.data()}, values, logarithms);
    best.run(std::span(column).first(2), states);
    filter.step(std::span(column).first(1), std::span(values).first(2));
  };
  calls();
  const std::size_t before = allocations();
  calls();
  CHECK(allocations() == before);
}

TEST_CASE("threads share models and queries") {
  const Model model = example("sprinkler.qbn");
  const std::array queries{CompiledQuery(model, "marginals", {"sky"}, {"rain"}),
                           CompiledQuery(model, "marginals", {"sky"}, {"rain"}, {Engine::Auto})};
  std::array<double, 2> expected{};
  queries[0].run({{1}}, expected);
  std::atomic<int> wrong = 0;
  const auto work = [&] {
    std::array<double, 2> rain{};
    for (int call = 0; call < 20'000; ++call) {
      queries.at(call % 2).run({{1}}, rain);
      wrong += distance(rain, expected) < 1e-12 ? 0 : 1;
    }
    Model own = example("sprinkler.qbn");
    own.observe(own.node("sky"), 1);
    wrong += std::abs(qbn::ask(own)[0].value("rain", "true") - expected[1]) < 1e-12 ? 0 : 1;
    wrong += qbn::ask(model, {.method = Method::Weighted, .engine = Engine::Jit, .threads = 2})[0].lines == 1 ? 0 : 1;
    wrong += qbn::ask(model)[0].lines == 1 ? 0 : 1;
  };
  {
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) thread = std::jthread(work);
  }
  CHECK(wrong == 0);
}

TEST_CASE("compiled code is freed with its query") {
  const Model model = example("sprinkler.qbn");
  const auto rounds = [&](int count) {
    std::array<double, 8> values{};
    for (int round = 0; round < count; ++round) CompiledQuery(model, "marginals", {"sky"}).run({{0}}, values);
    return resident_megabytes();
  };
  const double warm = rounds(10);
  const double later = rounds(oracle::model_count(100));
  MESSAGE(warm, " MB, and then ", later);
  CHECK(later - warm < 1);
}

TEST_CASE("a model built in code") {
  Model model;
  const NodeId a = model.add_node("a, b", {"no", "yes"}, {}, {0.25, 0.75});
  const NodeId b = model.add_node("b", {"1", "2"}, {a}, {1, 0, 0.5, 0.5});
  const Model before = model;
  model.observe(b, model.state(b, "1"));
  CHECK(qbn::ask(model, {.only = {"a, b"}})[0].value("a, b", "no") == doctest::Approx(0.4));
  CHECK(qbn::ask(before)[0].value("a, b", "no") == 0.25);
  model.set_table(a, {0.5, 0.5});
  CHECK(Model::parse(model.text("m.qbn")).table(a) == std::vector{0.5, 0.5});
  CHECK(status_of([&] { model.set_table(a, {0.5, 0.6}); }) == Status::Fault);
  CHECK(status_of([&] { model.add_node("b", {"x"}); }) == Status::Fault);
  CHECK(status_of([&] { model.observe(a, 2); }) == Status::Fault);
  CHECK(status_of([&] { model.observe(NodeId(9), 0); }) == Status::WrongCall);

  const NodeId c = model.add_node("c", {"x", "y"}, {a});
  const auto data = std::make_shared<CaseTable>(CaseTable{.nodes = {a, c}, .rows = 2, .cells = {0, 0, 0, 0}});
  CHECK(fit(model, {.table = data}).model.table(c) == std::vector{0.75, 0.25, 0.5, 0.5});
  data->cells[3] = 7;
  CHECK(status_of([&] { fit(model, {.table = data}); }) == Status::Fault);
}

TEST_CASE("imports from disk can be turned off") {
  const TemporaryFolder folder;
  const std::string path = folder.write("part.qbn", "node x: bool ~ 0.5");
  const std::string text = "import parser\nimport \"" + path + "\"";
  CHECK(Model::parse(text).size() == 1);
  CHECK(status_of([&] { Model::parse(text, "m.qbn", {.imports_from_disk = false}); }) == Status::Fault);
  CHECK(Model::parse(text, "m.qbn", {.files = {{path, "node y: bool ~ 0.5"}}, .imports_from_disk = false})
            .name(NodeId(0)) == "y");
}

TEST_CASE("long work can be cancelled") {
  const Model queens = example("queens.qbn", {{"n=18"}});
  const Model pigeons =
      Model::parse("for i in 1..15 { node p[i]: 1..14 ~ any; for j in 1..i-1 { observe p[i] != p[j] } }");
  const Progress stop = [](double) { return false; };
  const std::vector<std::pair<Model, Request>> jobs{
      {queens, {.queries = {"count"}}},
      {pigeons, {.queries = {"conflict"}}},
      {example("sprinkler.qbn"), {.method = Method::Weighted, .samples = 1ULL << 50U, .threads = 2}},
      {example("sprinkler.qbn"), {.method = Method::Gibbs, .cycles = 1ULL << 50U}},
      {example("sprinkler.qbn"), {.method = Method::Neural, .samples = 1ULL << 50U}},
      {example("sprinkler.qbn"), {.queries = {"samples"}, .samples = 1ULL << 50U}},
      {example("umbrella.dbn"), {.queries = {"evidence"}, .steps = 1ULL << 50U}},
      {example("maze.dbn"), {.trials = 1ULL << 40U, .threads = 2}}};
  for (auto [model, request] : jobs) {
    request.progress = stop;
    CHECK(status_of([&, &model = model, &request = request] { qbn::ask(model, request, [](const Answer&) {}); }) ==
          Status::Cancelled);
  }
  CHECK(status_of([&] { Model::parse("let x = sum([sum(1..9000) for i in 1..9000])", "m.qbn", {.progress = stop}); }) ==
        Status::Cancelled);
}

TEST_CASE("a stream gives the first of very many solutions") {
  AnswerStream stream(Model::parse("for i in 1..80 { node x[i]: bool ~ any }"), {});
  CHECK(stream.next().value_or(Answer{}).lines > 0);
  AnswerStream wrong(Model::parse("node x: bool ~ any"), {.queries = {"marginals"}});
  CHECK(status_of([&] { wrong.next(); }) == Status::Fault);
}

TEST_CASE("a controller finds its way through a corridor") {
  const Model model = Model::parse(
      "node go: {left, right} ~ uniform\n"
      "node at: 0..4 = min(4, max(0, prev at + (if go == right then 1 else -1))) initially {1: 0.5, 2: 0.5}\n"
      "node wall: bool = at == 0\nagent {action: go, sensors: [wall], goal: at == 4}",
      "m.dbn");
  Controller controller(model);
  CHECK(controller.act({{0}}) == 1);
  CHECK(status_of([&] { controller.act({{1}}); }) == Status::Impossible);
  CHECK(controller.act({{1}}, 0) == 1);
  const Answer plan = qbn::ask(model, {.queries = {"plan"}}).at(0);
  CHECK(plan.columns->nodes.at(0).name == "go");
  CHECK(plan.text("action") == "right");
}

TEST_CASE("options are read and checked by the table") {
  Options options;
  for (const auto& [name, text] :
       {std::pair("by", "a"), {"by", "b"}, {"samples", "1e3"}, {"memory", "2KiB"}, {"order", "random"}})
    options.set(name, text);
  CHECK(options.request.by == "a,b");
  CHECK(options.request.samples == 1000);
  CHECK(options.request.memory == 2048);
  CHECK(options.request.neural.random_order);
  CHECK(status_of([&] { options.set("samples", "5"); }) == Status::WrongCall);
  CHECK(status_of([&] { check_options(options, Command::Run); }) == Status::Answered);
  CHECK(status_of([&] { check_options(options, Command::Fit); }) == Status::WrongCall);
  for (const Option& option : all_options()) {
    using Kind = Option::Values::Kind;
    const auto [kind, least, most, choices] = option.values;
    if (kind != Kind::Whole && kind != Kind::Real) continue;
    INFO(option.name);
    const auto status_at = [&](double value) {
      return status_of([&] { Options().set(option.name, fmt::format("{}", value)); });
    };
    CHECK(status_at(least) == Status::Answered);
    CHECK(status_at(least - 1) == Status::WrongCall);
    if (most < 0x1p63) CHECK(status_at(most) == Status::Answered);
    CHECK(status_at(std::min(most, 0x1p64) + 1) == Status::WrongCall);
  }
  // The same ranges hold for members that are set directly.
  const Model model = example("sprinkler.qbn");
  CHECK(status_of([&] { qbn::ask(model, {.queries = {"mpe"}, .top = 0}); }) == Status::WrongCall);
  CHECK(status_of([&] { qbn::ask(model, {.memory = NAN}); }) == Status::WrongCall);
  CHECK(status_of([&] { fit(example("bakery.qbn"), {.data = QBN_SOURCE_DIR "/examples/bakery.csv"}, {.folds = 1}); }) ==
        Status::WrongCall);
}

TEST_CASE("a command leaves other copies of its model alone") {
  const Model model = Model::parse("node x: bool ~ 0.25\nnode y: bool = x");
  Options options;
  options.set("query", "count");
  options.set("observe", "y=true");
  std::string text;
  const Output output{.style = Style::Csv, .write = [&](std::string_view lines) { text += lines; }};
  CHECK(perform(Command::Run, model, options, output));
  qbn::ask(model, options.request, output);
  CHECK(text == "count\n1\ncount\n2\n");
  CHECK(model.node("y") == 1);
}

TEST_CASE("fit writes its model though its report cannot be written") {
  const TemporaryFolder folder;
  const Options options{.request = {.data = folder.write("x.csv", "x\ntrue\ntrue\n")},
                        .output = folder.path / "learnt.qbn"};
  const Output closed{.write = [](std::string_view) { fail({}, "closed"); }};
  CHECK(status_of([&] { perform(Command::Fit, Model::parse("node x: bool ~ ?"), options, closed); }) == Status::Fault);
  CHECK(Model::load(options.output).table(NodeId(0)) == std::vector{0.25, 0.75});
}

TEST_CASE("the C interface") {
  qbn_model* model = nullptr;
  CHECK(qbn_model_parse("node x: bool ~ y", "m.qbn", nullptr, 0, &model) == QBN_FAULT);
  CHECK(std::string(qbn_error()).starts_with("m.qbn:1:16:"));
  CHECK(qbn_model_load(nullptr, nullptr, &model) == QBN_WRONG_CALL);
  REQUIRE(qbn_model_parse("node x: bool ~ 0.25\nnode y: bool = x", "m.qbn", nullptr, 0, &model) == QBN_OK);
  std::string text;
  const qbn_receiver receiver{[](void* user, const char* lines, size_t length) {
                                return static_cast<std::string*>(user)->append(lines, length), 1;
                              },
                              nullptr, &text};
  CHECK(qbn_ask(model, std::array<const char*, 3>{"--query=count", "--observe=y=true"}.data(), &receiver) == QBN_OK);
  CHECK(text == "{\"count\": \"1\"}\n");
  CHECK(qbn_ask(model, std::array<const char*, 2>{"--top=0"}.data(), &receiver) == QBN_WRONG_CALL);
  CHECK(qbn_ask(model, std::array<const char*, 2>{"--format=csv"}.data(), &receiver) == QBN_WRONG_CALL);
  const qbn_receiver leaving{[](void*, const char*, size_t) { return 0; }};
  CHECK(qbn_ask(model, nullptr, &leaving) == QBN_CANCELLED);
  qbn_query* query = nullptr;
  REQUIRE(qbn_query_compile(model, "mpe", std::array<const char*, 3>{"x", "y"}.data(), nullptr, &query) == QBN_OK);
  qbn_model_free(model);
  const std::array x{1, 0};
  const std::array y{-1, 1};
  std::array<int32_t, 4> states{};
  std::array<double, 2> logarithms{};
  CHECK(qbn_query_states(query, std::array{x.data(), y.data()}.data(), 2, states.data(), logarithms.data()) ==
        QBN_IMPOSSIBLE);
  CHECK(states == std::array{1, 1, -1, -1});
  qbn_query_free(query);
}

TEST_CASE("count and possible are compiled without numbers") {
  const char* text = "for i in 1..100 { node x[i]: bool ~ any }; observe !x[1] || x[2]";
  const Model model = Model::parse(text);
  const CompiledQuery counter(model, "count", {"x[1]", "x[2]"});
  CHECK(counter.count(std::array{1, unobserved}) == "316912650057057350374175801344");
  CHECK(counter.count(std::array{1, 0}) == "0");
  CHECK(counter.run(std::array{0, unobserved}, std::span<double>{}) == doctest::Approx(99 * std::log(2)));
  CHECK(CompiledQuery(model, "count", {"x[1]"}, {"x[2]", "x[3]"}).count(std::array{1}) == "2");

  const CompiledQuery open(model, "possible", {"x[1]"}, {"x[2]"});
  const std::array<State, 3> column{1, unobserved, 0};
  std::array<double, 6> flags{};
  std::array<double, 3> logarithms{};
  open.run(std::array{column.data()}, flags, logarithms);
  CHECK(flags == std::array<double, 6>{0, 1, 1, 1, 1, 1});
  CHECK(status_of([&] { return open.count(std::array{1}); }) == Status::WrongCall);

  qbn_model* handle = nullptr;
  qbn_query* query = nullptr;
  const char* digits = nullptr;
  REQUIRE(qbn_model_parse(text, "model.qbn", nullptr, 0, &handle) == QBN_OK);
  REQUIRE(qbn_query_compile(handle, "count", std::array<const char*, 2>{"x[1]"}.data(),
                            std::array<const char*, 2>{"x[2]"}.data(), &query) == QBN_OK);
  CHECK(qbn_query_count(query, column.data(), &digits) == QBN_OK);
  CHECK(std::string(digits) == "1");
  qbn_query_free(query);
  qbn_model_free(handle);
}
