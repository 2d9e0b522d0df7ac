// Time series whose step is too large for a Program, and the long run.
#include <doctest/doctest.h>

#include <cmath>

#include "tests/support/ask.h"

namespace {

using namespace qbn;
using namespace qbn::test;

Network series(const std::string& text) { return network_from(text, "model.dbn"); }

Network units(int n) {
  return series(fmt::format(R"(
    for i in 1..{0} {{ node down[i]: bool ~ (if prev down[i] then 0.9 else 0.4) initially false }}
    node failed: bool = sum(down) >= {0} - 1)",
                            n));
}

/// That all but one at most are down.
double failure(int n, double down) { return std::pow(down, n) + n * (1 - down) * std::pow(down, n - 1); }

Network ring(int n) {
  return series(fmt::format(R"(
    for i in 1..{0} {{
      node x[i]: bool ~ 0.1 + 0.5 * prev x[i] + 0.3 * prev x[i % {0} + 1] initially 0.2
      node y[i]: bool ~ if x[i] then 0.9 else 0.1
    }})",
                            n));
}

}  // namespace

TEST_CASE("an output that is not observed does not couple the units that feed it") {
  const Replies replies = ask(units(40), "filter(failed)", {.steps = 12});
  REQUIRE(replies.lines.size() == 12);
  for (double down = 0; const Reply& step : replies.lines) {
    CHECK(std::abs(step.values[1] - failure(40, down)) <= 1e-9 * failure(40, down));
    down = 0.9 * down + 0.4 * (1 - down);
  }
}

TEST_CASE("particles agree with the exact filter within their errors") {
  const TemporaryFolder folder;
  const std::string data = folder.write("steps.csv", "y[1],y[3]\ntrue,false\ntrue,\nfalse,true\n,\ntrue,true\n");
  const Replies exact = ask(ring(5), "filter", {.data = data});
  const Replies sampled = ask(ring(5), "filter", {.data = data, .method = Method::Weighted});
  REQUIRE(sampled.lines.size() == 5);
  for (std::size_t step = 0; step < 5; ++step) {
    const Reply& own = sampled.lines[step];
    for (std::size_t i = 0; i < own.values.size(); ++i)
      CHECK(std::abs(own.values[i] - exact.lines.at(step).values[i]) <= 5 * own.errors[i] + 1e-3);
    CHECK(std::abs(own.numbers.at("log_evidence") - exact.lines.at(step).numbers.at("log_evidence")) < 0.05);
  }
}

TEST_CASE("particles filter a state that is too large to list") {
  CHECK(ask(ring(30), "filter(x[1])", {.steps = 4}).status == Status::Limit);
  const Replies replies = ask(ring(30), "filter(x[1])", {.steps = 4, .method = Method::Weighted, .samples = 2000});
  REQUIRE(replies.lines.size() == 4);
  for (double mean = 0.2; const Reply& step : replies.lines) {
    CHECK(std::abs(step.values[1] - mean) <= 5 * step.errors[1] + 1e-3);
    mean = 0.1 + 0.8 * mean;
  }
}

TEST_CASE("the long run, of chains that are stiff, that cycle and that are absorbed") {
  const auto long_run = [](const Network& network, const std::string& node) {
    return ask(network, fmt::format("stationary({})", node)).lines.at(0).values;
  };
  CHECK(long_run(units(40), "failed")[1] / failure(40, 0.8) == doctest::Approx(1));
  CHECK(long_run(series("node down: bool ~ (if prev down then 0.5 else 1e-15) initially true"), "down")[1] / 2e-15 ==
        doctest::Approx(1));
  CHECK(distance(long_run(series("node x: 0..3 = (prev x + 1) % 4 initially 0"), "x"), std::vector(4, 0.25)) < 1e-12);
  const Network ruin = series(R"(
    node wins: bool ~ 0.5
    node purse: 0..4 = if prev purse % 4 == 0 then prev purse else max(0, min(4, prev purse + 2 * wins - 1)) initially 1)");
  CHECK(distance(long_run(ruin, "purse"), std::array{0.75, 0.0, 0.0, 0.0, 0.25}) < 1e-12);
}

TEST_CASE("a table that is mostly zeros stays sparse in a time step") {
  const Network walk = series(R"(
    param n = 20000
    node at: 0..n ~ table(prev at) { for i in 0..n { i -> {j: 0.5 for j in [i, (i + 1) % (n + 1)]} } } initially 0)");
  const std::vector<double> last = ask(walk, "filter", {.steps = 4}).lines.at(3).values;
  CHECK(distance(std::span(last).first(5), std::array{0.125, 0.375, 0.375, 0.125, 0.0}) < 1e-12);
}
