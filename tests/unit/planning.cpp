// The planner's values and bounds, against value iteration and exhaustive search.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/support/ask.h"

namespace {

using namespace qbn;
using namespace qbn::test;
using Numbers = std::vector<double>;

constexpr int actions = 3;

struct Problem {
  int states;
  double discount;
  Numbers start;
  std::array<std::vector<Numbers>, actions> moves;   ///< By action and state.
  std::array<std::vector<Numbers>, actions> sights;  ///< By action and next state.
  std::array<Numbers, actions> rewards;

  [[nodiscard]] Network network() const {
    std::string text =
        fmt::format("discount: {}\nvalues: reward\nstates: {}\nactions: {}\nobservations: {}\nstart: {:.17f}\n",
                    discount, states, actions, sights[0][0].size(), fmt::join(start, " "));
    for (int a = 0; a < actions; ++a) {
      for (int s = 0; s < states; ++s) {
        text += fmt::format("T: {0} : {1}\n{2:.17f}\nO: {0} : {1}\n{3:.17f}\nR: {0} : {1} : * : * {4:.17f}\n", a, s,
                            fmt::join(moves.at(a)[s], " "), fmt::join(sights.at(a)[s], " "), rewards.at(a)[s]);
      }
    }
    return network_from(text, "model.pomdp");
  }

  /// Of the best plan of that many steps that starts with the action. The belief need not be normalised.
  [[nodiscard]] double search(const Numbers& belief, int action, int steps) const {  // NOLINT(misc-no-recursion)
    double value = std::inner_product(belief.begin(), belief.end(), rewards.at(action).begin(), 0.0);
    for (std::size_t sight = 0; steps > 1 && sight < sights[0][0].size(); ++sight) {
      Numbers next(states);
      for (int s = 0; s < states; ++s) {
        for (int t = 0; t < states; ++t) next[t] += belief[s] * moves.at(action)[s][t] * sights.at(action)[t][sight];
      }
      value +=
          discount * std::max({search(next, 0, steps - 1), search(next, 1, steps - 1), search(next, 2, steps - 1)});
    }
    return value;
  }
};

class Maker {
 public:
  explicit Maker(unsigned seed) : random_(seed) {}

  /// Over `count` of the `size` states, from the `first`.
  Numbers row(int size, int first, int count) {
    Numbers row(size);
    for (int i = 0; i < count; ++i) row[first + i] = i == 0 || random_() % 3 != 0 ? uniform() + 0.01 : 0;
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& p : row) p /= total;
    return row;
  }

  /// The last action now and then has a vast penalty, which need never be paid.
  double reward(int action) {
    if (action == actions - 1 && random_() % 3 == 0) return -1e6;
    return (2 * uniform() - 1) * std::pow(10.0, static_cast<double>(random_() % 4) - 2);
  }

 private:
  double uniform() { return static_cast<double>(random_()) / 0x1p32; }
  std::mt19937 random_;
};

Numbers certain(int size, int state) {
  Numbers row(size);
  row[state] = 1;
  return row;
}

void check_plan(const Problem& problem, const std::array<double, actions>& values) {
  const Replies replies = ask(problem.network(), "plan", {.time = 2});
  REQUIRE_MESSAGE(replies.status == Status::Answered, replies.message);
  const Reply& plan = replies.lines.at(0);
  const double best = std::ranges::max(values);
  const double slack = 1e-6 * (std::abs(best) + 0.01);
  CHECK(std::abs(plan.numbers.at("value") - best) < slack);
  CHECK(std::abs(plan.numbers.at("upper_bound") - best) < slack);
  CHECK(values.at(std::stoi(plan.texts.at("action"))) > best - slack);
  for (int a = 0; a < actions; ++a)
    CHECK(plan.numbers.at(fmt::format("value({})", a)) < values.at(a) + 1e-6 * (std::abs(values.at(a)) + 0.01));
}

constexpr const char* corridor = R"(
  param n = 400
  node move: {back, on} ~ uniform
  node at: 0..n = max(0, min(n, prev at + (move == on) - (move == back))) initially 0
)";

}  // namespace

TEST_CASE("a fully observed problem gets the values of value iteration, whatever the scales of its rewards") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Maker maker(seed);
    const int states = 2 + static_cast<int>(seed % 6);
    Problem problem{states, seed % 2 == 0 ? 0.95 : 0.6, certain(states, 0)};
    for (int a = 0; a < actions; ++a) {
      for (int s = 0; s < states; ++s) {
        problem.moves.at(a).push_back(maker.row(states, 0, states));
        problem.sights.at(a).push_back(certain(states, s));
        problem.rewards.at(a).push_back(maker.reward(a));
      }
    }
    Numbers values(states);
    const auto values_at = [&](int s) {
      std::array<double, actions> own{};
      for (int a = 0; a < actions; ++a) {
        own.at(a) =
            problem.rewards.at(a)[s] +
            problem.discount * std::inner_product(values.begin(), values.end(), problem.moves.at(a)[s].begin(), 0.0);
      }
      return own;
    };
    for (int i = 0; i < 1000 * states; ++i) values[i % states] = std::ranges::max(values_at(i % states));
    check_plan(problem, values_at(0));
  }
}

TEST_CASE("a problem that ends gets the values of exhaustive search, also with no discount") {
  constexpr int steps = 4;
  constexpr int width = 3;
  constexpr int end = steps * width;
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Maker maker(seed);
    Problem problem{end + 1, seed % 2 == 0 ? 1 : 0.9, maker.row(end + 1, 0, width)};
    for (int a = 0; a < actions; ++a) {
      for (int s = 0; s <= end; ++s) {
        const int next = (s / width + 1) * width;
        problem.moves.at(a).push_back(next >= end ? certain(end + 1, end) : maker.row(end + 1, next, width));
        problem.sights.at(a).push_back(maker.row(2, 0, 2));
        problem.rewards.at(a).push_back(s == end ? 0 : maker.reward(a));
      }
    }
    const auto value = [&](int action) { return problem.search(problem.start, action, steps); };
    check_plan(problem, {value(0), value(1), value(2)});
  }
}

TEST_CASE("a goal is reached however far off it is") {
  for (const char* discount : {"0.95", "0.1", "1"}) {
    const Network network = network_from(
        fmt::format("{}agent {{action: move, sensors: [at], goal: at == n, discount: {}}}", corridor, discount),
        "model.dbn");
    CHECK(ask(network, "simulate", {.steps = 1000, .trials = 2}).lines.at(0).numbers.at("mean_steps") == 400);
  }
}

TEST_CASE("a discount of 1 is refused where rewards pile up for ever") {
  const Replies replies =
      ask(network_from(fmt::format("{}agent {{action: move, sensors: [at], reward: at, discount: 1}}", corridor),
                       "model.dbn"),
          "plan");
  CHECK(replies.message.find("the value has no bound") != std::string::npos);
}

TEST_CASE("the action of step 1 ends no trial") {
  const Network network =
      network_from(fmt::format("{}agent {{action: move, sensors: [at], goal: move == back}}", corridor), "model.dbn");
  CHECK(ask(network, "simulate").lines.at(0).numbers.at("mean_steps") == 1);
}

TEST_CASE("a sensor's noise is summed out, and not listed") {
  const Network network = network_from(R"(
    node guess: bool ~ uniform
    node truth: bool ~ 0.5
    for i in 1..30 { node fault[i]: bool ~ 0.01 }
    node seen: bool = truth || any(fault)
    agent {action: guess, sensors: [seen], reward: guess == prev truth, discount: 0.5})",
                                       "model.dbn");
  const double right = 0.5 + 0.5 * std::pow(0.99, 30);
  CHECK(ask(network, "simulate", {.steps = 1, .trials = 20'000}).lines.at(0).numbers.at("mean_reward") ==
        doctest::Approx(right).epsilon(0.006));
}
