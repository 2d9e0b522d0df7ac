// Planning and acting in the maze.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <map>

#include "compiler/ir/dynamics.h"
#include "tests/support/ask.h"

namespace {

using namespace qbn;
using namespace qbn::test;

Network maze(const std::vector<std::string>& definitions = {}) {
  return parse_model(read_source(QBN_SOURCE_DIR "/examples/maze.dbn"), {definitions}).network;
}

std::map<std::string, double> scores(const Network& network, Request request) {
  request.threads = 2;
  return ask(network, "simulate", request).lines.at(0).numbers;
}

/// A noisy walk along a line, with the same network written out as Oku's Figure 3.
constexpr const char* walk = R"(
  node move: {back, on} ~ if prev at == 1 then [0.3, 0.7] else uniform initially uniform
  node at: 1..4 ~ table(prev at, move) {
    for i in 1..4 {
      i, back -> normalise([(j == i) + 3 * (j == i - 1) for j in 1..4])
      i, on   -> normalise([(j == i) + 2 * (j == i + 1) for j in 1..4])
    }
  } initially [0.5, 0.3, 0.2, 0]
  node odd: bool ~ if at % 2 == 1 then 0.8 else 0.1
)";

}  // namespace

TEST_CASE("equation 1 agrees with inference on the unrolled network, for a goal and for a reward") {
  const TemporaryFolder folder;
  const std::string history = folder.write("history.csv", "move,odd\n,true\non,false\n");
  for (const bool has_goal : {true, false}) {
    const Network network =
        network_from(fmt::format("{}agent {{action: move, sensors: [odd], horizon: 3, discount: 1, {}}}", walk,
                                 has_goal ? "goal: at == 4" : "reward: 2 * at"),
                     "model.dbn");
    Network figure = unroll(network, 5);
    for (const char* finding : {"odd[1]=true", "move[2]=on", "odd[2]=false"}) observe(figure, finding);
    Potential rewarded{{NodeId(7), NodeId(10), NodeId(13)}, {}, {}};
    for (int cell = 0; cell < 64; ++cell) {
      const std::array at{cell / 16 + 1, cell / 4 % 4 + 1, cell % 4 + 1};
      rewarded.weights.push_back(has_goal ? std::ranges::count(at, 4) > 0 : at[0] + at[1] + at[2]);
    }
    figure.potentials.push_back(rewarded);
    const std::vector<double> expected = ask(figure, "marginals(move[3])").lines.at(0).values;
    std::vector<std::string> sequence;
    const Replies best = ask(figure, "map(move[3], move[4], move[5])");
    for (const State state : best.lines.at(0).states) sequence.emplace_back(state == 0 ? "back" : "on");

    const Reply exact = ask(network, "plan", {.data = history, .method = Method::Exact}).lines.at(0);
    CHECK(distance(exact.values, expected) < 1e-12);
    CHECK(exact.list == sequence);
    for (const Method method : {Method::Ancestral, Method::Weighted, Method::NeuralWeighted}) {
      const Reply sampled = ask(network, "plan", {.data = history, .method = method, .samples = 100'000}).lines.at(0);
      CHECK(distance(sampled.values, expected) < 0.01);
      CHECK(sampled.list == sequence);
    }
  }
}

TEST_CASE("the policy is near the best possible, also where equation 1 dithers") {
  const Network second = maze({"walls=[[1,5],[2,6],[4,8],[6,7],[9,10]]", "goal=11"});
  for (const Network& network : {maze(), second}) {
    const auto policy = scores(network, {.trials = 5000});
    CHECK(policy.at("mean_steps") < 7.3);
    CHECK(policy.at("reached") == 1);
  }
  CHECK(std::abs(scores(maze(), {.method = Method::Exact, .trials = 5000}).at("mean_steps") - 7.7) < 0.25);
  CHECK(scores(second, {.method = Method::Exact, .trials = 500}).at("reached") < 0.95);
}

TEST_CASE("the neural sampler beats ancestral sampling, unless its order is random") {
  Request request{.method = Method::Ancestral, .cycles = 3000, .trials = 120};
  const double ancestral = scores(maze(), request).at("mean_steps");
  request.method = Method::Neural;
  const double neural = scores(maze(), request).at("mean_steps");
  CHECK(neural < 0.75 * ancestral);
  request.neural.random_order = true;
  request.trials = 20;
  CHECK(scores(maze(), request).at("mean_steps") > 1.5 * neural);
}

TEST_CASE("neither engine nor threads change a simulation") {
  for (const Method method : {Method::Policy, Method::Neural, Method::Ancestral}) {
    Request request{.steps = 10, .method = method, .trials = 20, .engine = Engine::Interpreter};
    if (method != Method::Policy) request.cycles = 300;
    const auto first = ask(maze(), "simulate", request).lines.at(0).numbers;
    request.engine = Engine::Jit;
    CHECK(scores(maze(), request) == first);
  }
}

TEST_CASE("a saved policy acts as it did, and only on its own model") {
  const TemporaryFolder folder;
  Request saving{.trials = 500};
  saving.save_policy = folder.path / "maze.policy";
  const Reply planned = ask(maze(), "simulate", saving).lines.at(0);
  Request using_it{.trials = 500};
  using_it.policy = saving.save_policy;
  CHECK(ask(maze(), "simulate", using_it).lines.at(0) == planned);
  CHECK(ask(maze({"goal=11"}), "simulate", using_it).message.find("another model") != std::string::npos);
  std::filesystem::resize_file(using_it.policy, std::filesystem::file_size(using_it.policy) / 2);
  CHECK(ask(maze(), "simulate", using_it).message.find("cut short") != std::string::npos);
}

TEST_CASE("neural-local finds its way in any order") {
  Request request{.method = Method::NeuralLocal, .cycles = 1000, .trials = 60};
  const double downstream = ask(maze(), "simulate", request).lines.at(0).numbers.at("mean_steps");
  request.neural.random_order = true;
  const double shuffled = ask(maze(), "simulate", request).lines.at(0).numbers.at("mean_steps");
  CHECK(shuffled < 10);
  CHECK(std::abs(shuffled - downstream) < 1.5);
}
