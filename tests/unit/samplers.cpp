// The samplers that converge to the posterior, against the oracle, and what all samplers promise.
#include <cmath>
#include <optional>

#include "tests/support/check.h"
#include "tests/support/field.h"

namespace {

using namespace qbn;
using namespace qbn::test;

constexpr const char* lawn = R"(
  node sky: {sunny, cloudy, grey} ~ [0.5, 0.4, 0.1]
  node rain: bool ~ table(sky) { sunny -> 0.1; _ -> 0.8 }
  node level: 1..40 ~ normalise([i + rain * 10 for i in 1..40])
  node wet: bool ~ or(rain @ 0.9, level > 20 @ 0.3, true @ 0.01)
  observe wet)";

void check_converges(Method method, Trial& trial) {
  const auto evidence = static_cast<double>(oracle::total(trial.worlds));
  if (evidence > 0 && evidence < 0.01) return;
  trial.request.method = method;
  trial.request.samples = 20'000;
  const Replies replies = ask(trial.model.text, "marginals", trial.request);
  if (!answered(trial, replies)) return;
  const Reply& line = replies.lines.at(0);
  const std::vector<double> expected = oracle::marginals(trial.model, trial.worlds);
  REQUIRE(line.values.size() == expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    CHECK(std::abs(line.values[i] - expected[i]) <= (expected[i] == 0 ? 0 : 6 * line.errors[i] + 0.002));
  }
  CHECK(line.numbers.at("samples") == 20'000);
  if (method != Method::Gibbs)
    CHECK(std::abs(line.numbers.at("log_evidence") - std::log(evidence)) <=
          6 * line.numbers.at("log_evidence_error") + 0.002);
}

void check_converges(Method method, int models) {
  for_random_models(models, {}, [&](Trial& trial) { check_converges(method, trial); });
}

/// Further nodes that change no answer, but are too wide to eliminate.
constexpr const char* crowd =
    "for i in 1..50 { node x[i]: bool ~ 0.5; for j in 1..i - 1 { weigh 1 + (x[i] == x[j]) / 1000 } }";

constexpr std::array unbiased{Method::Ancestral, Method::Weighted, Method::NeuralWeighted, Method::Gibbs};

/// Returns whether there was an answer.
bool check_honest(const Replies& replies, std::span<const double> expected) {
  if (replies.status == Status::Limit) return false;
  REQUIRE_MESSAGE(replies.status == Status::Answered, replies.message);
  const Reply& line = replies.lines.at(0);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    CHECK(std::abs(line.values[i] - expected[i]) <= 5 * line.errors[i] + 0.01);
    if (expected[i] > 0) CHECK(line.values[i] + line.errors[i] > 0);
  }
  return true;
}

}  // namespace

TEST_CASE("ancestral") { check_converges(Method::Ancestral, 400); }
TEST_CASE("weighted") { check_converges(Method::Weighted, 400); }
TEST_CASE("neural-weighted") { check_converges(Method::NeuralWeighted, 400); }
TEST_CASE("gibbs") { check_converges(Method::Gibbs, 300); }

TEST_CASE("neural-weighted finds a likely region that its signals hide") {
  for (const std::uint64_t seed : {529, 1503}) {
    Trial trial{seed, oracle::random_model(seed, {})};
    trial.worlds = oracle::possible_worlds(trial.model);
    trial.request.seed = seed;
    check_converges(Method::NeuralWeighted, trial);
    const Reply line =
        ask(trial.model.text, "marginals", {.method = Method::NeuralWeighted, .cycles = 500'000}).lines.at(0);
    CHECK(distance(line.values, oracle::marginals(trial.model, trial.worlds)) < 0.01);
  }
}

TEST_CASE("neither engine nor threads change a seeded answer") {
  for (const auto& [method, chains] : std::vector<std::pair<Method, std::optional<int>>>{{Method::Ancestral, {}},
                                                                                         {Method::Weighted, {}},
                                                                                         {Method::NeuralWeighted, {}},
                                                                                         {Method::Gibbs, 12},
                                                                                         {Method::Neural, 1},
                                                                                         {Method::Neural, 3},
                                                                                         {Method::Neural, 37}}) {
    for (const std::string query : {"marginals", "samples"}) {
      INFO(method_names.at(static_cast<std::size_t>(method)), " ", query);
      Request request{.method = method, .samples = 50'001, .seed = 7, .chains = chains, .engine = Engine::Interpreter};
      const Replies first = ask(lawn, query, request);
      REQUIRE(first.lines.size() == (query == "samples" ? 50'001 : 1));
      request.engine = Engine::Jit;
      request.threads = 2;
      CHECK(ask(lawn, query, request).lines == first.lines);
      request.seed = 8;
      CHECK(ask(lawn, query, request).lines != first.lines);
    }
  }
}

TEST_CASE("sampling stops at the first bound") {
  const auto numbers = [](std::uint64_t samples, std::uint64_t cycles) {
    return ask(lawn, "marginals", {.method = Method::Ancestral, .samples = samples, .cycles = cycles, .threads = 2})
        .lines.at(0)
        .numbers;
  };
  CHECK(numbers(1234, 100'000).at("samples") == 1234);
  const auto cut = numbers(100'000, 70'001);
  CHECK(std::round(cut.at("samples") / cut.at("acceptance")) == 70'001);
}

TEST_CASE("standard errors match the spread between seeds") {
  for (const Method method : {Method::Weighted, Method::NeuralWeighted, Method::Gibbs, Method::Neural}) {
    constexpr int seeds = 100;
    double sum = 0;
    double squares = 0;
    double reported = 0;
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
      const Reply line = ask(lawn, "marginals(sky)", {.method = method, .cycles = 16'000, .seed = seed}).lines.at(0);
      sum += line.values[0];
      squares += line.values[0] * line.values[0];
      reported += line.errors[0] / seeds;
    }
    const double spread = std::sqrt((squares - sum * sum / seeds) / (seeds - 1));
    CHECK_MESSAGE(std::abs(reported / spread - 1) < 0.25, method_names.at(static_cast<std::size_t>(method)));
  }
}

TEST_CASE("weights far below the smallest double still count") {
  const Reply line =
      ask(R"(
    node cause: bool ~ 0.5
    for i in 1..1000 {
      node sign[i]: bool ~ table(cause) { true -> 0.1; false -> 0.9 }
      observe sign[i] == (i <= 501)
    })",
          "marginals(cause)", {.method = Method::Weighted, .samples = 20'000, .engine = Engine::Interpreter})
          .lines.at(0);
  CHECK(std::abs(line.values[1] - 1 / 82.0) < 0.001);
  CHECK(std::abs(line.numbers.at("log_evidence") - (499 * std::log(0.09) + std::log(0.41))) < 0.03);
}

TEST_CASE("a very rare state is drawn at its own rate") {
  const Reply line = ask("node x: {common, rare, never} ~ [1 - 5e-7, 5e-7, 0]", "marginals",
                         {.method = Method::Ancestral, .samples = 200'000'000})
                         .lines.at(0);
  CHECK(std::abs(line.values[1] / 5e-7 - 1) < 0.4);
  CHECK(line.values[2] == 0);
}

TEST_CASE("among rare causes, modes and zeros, a sampler is right or gives no answer") {
  int answers = 0;
  for (int seed = oracle::first_seed(); seed < oracle::first_seed() + oracle::model_count(60); ++seed) {
    INFO("seed ", seed);
    const oracle::Field field = oracle::random_field(seed, 3000);
    if (field.worlds.empty()) continue;
    const Network network = network_from(field.model.text, "field.uai");
    for (const Method method : unbiased) {
      const Request request{.method = method, .cycles = 5000, .engine = Engine::Interpreter};
      answers += check_honest(ask(network, "marginals", request), oracle::marginals(field.model, field.worlds)) ? 1 : 0;
    }
  }
  CHECK(answers > 40);
  for_random_models(100, {.tiny_probabilities = true}, [](Trial& trial) {
    trial.request.cycles = 5000;
    trial.request.method = unbiased.at(trial.seed % unbiased.size());
    if (!trial.worlds.empty())
      check_honest(ask(trial.model.text, "marginals", trial.request), oracle::marginals(trial.model, trial.worlds));
  });
}

TEST_CASE("a missed cause is named, also where the network is too wide to eliminate") {
  // The cause makes each sensor fire 1.9 times as often.
  const std::string fault = R"(
    node fault: bool ~ 1e-9
    for i in 1..60 { node s[i]: bool ~ if fault then 0.95 else 0.5; observe s[i] }
  )";
  for (const std::string& text : {fault, fault + crowd}) {
    const Replies replies = ask(text, "marginals(fault)", {.method = Method::Weighted, .samples = 10'000});
    CHECK(replies.status == Status::Limit);
    CHECK(replies.message.find("fault=true") != std::string::npos);
  }
}

TEST_CASE("a state that is never drawn is forced, or gets an upper limit") {
  const std::string top = "node a: bool ~ 1e-4; node b: bool ~ 1e-5; node top: bool = a && b\n";
  for (const std::string& text : {top, top + crowd}) {
    const Reply line = ask(text, "marginals(top)", {.method = Method::Weighted, .samples = 1000}).lines.at(0);
    CHECK(std::abs(line.values[1] - 1e-9) <= 3 * line.errors[1]);
    CHECK(line.errors[1] < 2e-10);
  }
  const Reply line = ask(top, "marginals(top)", {.method = Method::Neural, .samples = 1000}).lines.at(0);
  CHECK(line.values[1] == 0);
  CHECK(line.errors[1] >= 0.003);
}

TEST_CASE("too few samples are no answer, and too many are refused") {
  CHECK(ask(lawn, "marginals", {.method = Method::Weighted, .samples = 20}).status == Status::Limit);
  const Replies replies =
      ask("node x: bool ~ 1e-7; node y: bool ~ 0.5; observe x", "marginals", {.method = Method::Ancestral});
  CHECK(replies.message.find("hours") != std::string::npos);
}
