// Decimals against the same sums in whole cents, and products too small for a double against their logarithms.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <random>

#include "tests/support/check.h"

namespace {

using namespace qbn;
using namespace qbn::test;

std::string in_units(std::int64_t cents) { return fmt::format("{}.{:02}", cents / 100, cents % 100); }

double log_evidence(const std::string& text, const Request& request = {}) {
  const Replies replies = ask(text, "evidence", request);
  REQUIRE_MESSAGE(replies.status == Status::Answered, replies.message);
  return replies.lines.at(0).numbers.at("log_evidence");
}

}  // namespace

TEST_CASE("decimals compare as whole cents do") {
  for (int seed = 0; seed < oracle::model_count(120); ++seed) {
    std::mt19937_64 random(seed);
    const auto below = [&](std::int64_t end) { return static_cast<std::int64_t>(random() % end); };
    const std::int64_t p = 1 + below(40);
    const std::int64_t q = 1 + below(40);
    const std::int64_t large = below(std::array{10, 10'000, 2'000'000'000}.at(seed % 3));
    const std::int64_t target = p * below(70) + q * below(70);
    const std::string sum = fmt::format("(a * {0} + {2} + b * {1} - {2})", in_units(p), in_units(q), in_units(large));
    const std::string text = fmt::format(
        "node a: 0..69 ~ uniform; node b: 0..69 ~ uniform\n"
        "node same: bool = {0} == {1}; node less: bool = {0} < {1}; node most: bool = {0} <= {1}\n"
        "node divides: bool = {0} % {2} == 0; node odd: bool = floor({0} / {2}) % 2 == 1",
        sum, in_units(target), in_units(p));
    INFO(text);
    const auto expected = [&](std::int64_t a, std::int64_t b) {
      const std::int64_t cents = a * p + b * q;
      return std::array{cents == target, cents < target, cents <= target, cents % p == 0, cents / p % 2 == 1};
    };
    const Replies all = ask(text, "solutions");
    CHECK(all.lines.size() == 70 * 70);
    // A sampler computes the formulas in code of its own.
    const Replies drawn = ask(
        text, "samples",
        {.method = Method::Ancestral, .samples = 3000, .engine = seed % 20 == 0 ? Engine::Jit : Engine::Interpreter});
    CHECK(drawn.lines.size() == 3000);
    for (const Replies* replies : {&all, &drawn}) {
      for (const Reply& line : replies->lines)
        REQUIRE(std::ranges::equal(expected(line.states[0], line.states[1]), std::span(line.states).subspan(2)));
    }
  }
}

TEST_CASE("constants and states with decimals") {
  for (const char* truth :
       {"3 * 0.1 == 0.3", "0.1 + 0.2 - 0.3 == 0", "1000000.3 - 1000000 == 0.3", "1 - 1 / 3 == 2 / 3", "0.3 % 0.1 == 0",
        "floor(0.3 / 0.1) == 3", "len(1..0.7 / 0.1) == 7", "3 * 1e-30 == 3e-30", "1 - 1e-15 < 1", "1e-300 > 0",
        "1e-20 + 1e-21 > 1e-20", "9007199254740991 < 9007199254740992", "2999999999999999 % 1e15 == 999999999999999",
        "0.1 + 0.2 in {0.3}", "0.100000000000001 != 0.1", "pow(0.1, 2) == 0.01"}) {
    INFO(truth);
    CHECK(log_evidence(fmt::format("node x: bool = {}; observe x", truth)) == 0);
  }
  CHECK(log_evidence("node d: 0..3 ~ uniform; node t: {0, 0.1, 0.2, 0.3} = d * 0.1; observe t == 0.3") ==
        doctest::Approx(std::log(0.25)));
  CHECK(log_evidence("node d: 0..3 ~ uniform; observe 1 - d / 3 in {2 / 3}") == doctest::Approx(std::log(0.25)));
}

TEST_CASE("a noisy node's row does not underflow") {
  const double silent = std::log(0.5) + 400 * std::log(0.1);
  const std::string cause = "node c: bool ~ 0.5; observe c\n";
  const std::array<std::pair<std::string, double>, 4> cases{{
      {"node e: bool ~ or([c for i in 1..400] @ 0.9); observe !e", silent},
      {"node e: bool ~ or([true for i in 1..400] @ 0.9); observe !e", silent},
      {"node e: bool ~ gate(true unless [c for i in 1..400] @ 0.9); observe e", silent},
      {"node e: 0..2 ~ noisy_max([c for i in 1..400] @ [0.05, 0.05, 0.9]); observe e == 1", silent},
  }};
  for (const auto& [text, expected] : cases) {
    INFO(text);
    CHECK(log_evidence(cause + text) == doctest::Approx(expected).epsilon(1e-12));
    CHECK(log_evidence(cause + text, {.method = Method::Weighted, .samples = 100}) ==
          doctest::Approx(expected).epsilon(1e-12));
    CHECK(ask(cause + text, "mpe").lines.at(0).numbers.at("log_probability") ==
          doctest::Approx(expected).epsilon(1e-12));
    const Replies series = ask(network_from(cause + text, "model.dbn"), "evidence", {.steps = 2});
    CHECK(series.lines.at(0).numbers.at("log_evidence") == doctest::Approx(2 * expected).epsilon(1e-12));
  }
  const std::string in_a_row =
      "node e: bool ~ table(c) { true -> or([c for i in 1..400] @ 0.9); _ -> 0.5 }; observe !e";
  CHECK(ask(cause + in_a_row, "count").lines.at(0).texts.at("count") == "1");
}
