// Decision diagrams, cut sets and importance on seeded random gate networks, against a list of all their worlds.
#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <set>

#include "compiler/infer/circuit/by_diagram.h"
#include "compiler/infer/circuit/evaluator.h"
#include "compiler/infer/circuit/solutions.h"
#include "tests/support/ask.h"
#include "tests/support/oracle.h"

namespace {

using namespace qbn;
using namespace qbn::test;
using oracle::Real;

/// Events come first, and the last gate is the top.
struct Tree {
  int events;
  std::vector<double> probabilities;
  std::vector<std::vector<bool>> values;  ///< By node and then world, whose bit i is event i.
  std::string text;

  explicit Tree(int seed) {
    std::mt19937 random(seed);
    events = 2 + static_cast<int>(random() % 9);
    for (int i = 0; i < events; ++i) {
      probabilities.push_back(
          std::array{0.5, 0.3, 0.9, 0.01, 1e-7, 1e-20, 0.1, 0.2, 0.0, 0.3}.at(random() % (seed % 2 == 0 ? 10 : 4)));
      text += fmt::format("node n{}: bool ~ {}\n", i, probabilities.back());
      std::vector<bool>& own = values.emplace_back();
      for (unsigned world = 0; world < worlds(); ++world) own.push_back(((world >> i) & 1U) != 0);
    }
    std::vector<std::size_t> unread(events);
    for (int i = 0; i < events; ++i) unread[i] = i;
    for (const auto gates = 1 + random() % 9; values.size() < events + gates;) add_gate(random, unread, seed % 3 == 0);
  }

  [[nodiscard]] unsigned worlds() const { return 1U << events; }
  [[nodiscard]] std::string top() const { return fmt::format("n{}", values.size() - 1); }

  /// Of a world's events, apart from one.
  [[nodiscard]] Real weight(unsigned world, int apart_from = -1) const {
    Real p = 1;
    for (int i = 0; i < events; ++i)
      p *= i == apart_from ? 1 : values[i][world] ? probabilities[i] : 1 - Real{probabilities[i]};
    return p;
  }

 private:
  /// It mostly reads nodes that nothing else does, which makes modules.
  void add_gate(std::mt19937& random, std::vector<std::size_t>& unread, bool negates) {
    std::vector<std::string> names;
    std::vector<int> counts(worlds());
    for (const auto size = 2 + random() % 3; names.size() < size;) {
      const std::size_t input =
          !unread.empty() && random() % 3 != 0 ? unread[random() % unread.size()] : random() % values.size();
      std::erase(unread, input);
      const bool is_negated = negates && random() % 4 == 0;
      names.push_back(fmt::format("{}n{}", is_negated ? "!" : "", input));
      for (unsigned world = 0; world < worlds(); ++world) counts[world] += values[input][world] != is_negated ? 1 : 0;
    }
    const auto kind = random() % (negates ? 7 : 5);
    const std::array forms{"any({})",      "any({})",          "all({})",     "all({})",
                           "sum({}) >= 2", "sum({}) % 2 == 1", "sum({}) <= 1"};
    text += fmt::format("node n{}: bool = {}\n", values.size(),
                        fmt::format(fmt::runtime(forms.at(kind)), fmt::format("[{}]", fmt::join(names, ", "))));
    unread.push_back(values.size());
    std::vector<bool>& own = values.emplace_back();
    for (const int count : counts)
      own.push_back(kind < 2    ? count > 0
                    : kind < 4  ? count == std::ssize(names)
                    : kind == 4 ? count >= 2
                    : kind == 5 ? count % 2 == 1
                                : count <= 1);
  }
};

template <class Check>
void for_random_trees(int count, const Check& check) {
  for (int seed = oracle::first_seed(); seed < oracle::first_seed() + oracle::model_count(count); ++seed) {
    const Tree tree(seed);
    CAPTURE(seed);
    CAPTURE(tree.text);
    check(tree, seed);
  }
}

bool is_near(double found, Real expected, Real slack = 0) {
  return found == expected || std::abs(found - expected) <= 1e-8 * std::abs(expected) + slack;
}

}  // namespace

TEST_CASE("the circuit of a decision diagram has the right weights, leaves and projections") {
  circuit::Walks walks(Engine::Interpreter);
  for_random_trees(600, [&](const Tree& tree, int seed) {
    const std::size_t gate = tree.events + seed % (tree.values.size() - tree.events);
    const Network network = network_from(tree.text + "observe " + tree.top());
    const std::array shown{NodeId(gate), NodeId(1)};
    const auto compile = [&](bool weighted, bool projects) {
      const FactorGraph graph = lower_for_search(network, weighted ? Reading::Probabilities : Reading::Possibilities);
      circuit::Roles roles{std::vector(graph.sizes.size(), !projects), std::vector(graph.sizes.size(), false),
                           weighted};
      for (const NodeId node : shown) roles.outer[node] = roles.shown[node] = true;
      const diagram::Wiring wiring = diagram::wire(graph);
      REQUIRE(suits_diagram(wiring, roles));
      circuit::Meter meter([](circuit::Effort) { return true; });
      return compile_by_diagram(graph, wiring, roles, meter);
    };
    std::array<Real, 4> joint{};
    std::size_t solutions = 0;
    for (unsigned world = 0; world < tree.worlds(); ++world) {
      if (!tree.values.back()[world] || tree.weight(world) == 0) continue;
      joint.at((tree.values[gate][world] ? 2 : 0) + (tree.values[1][world] ? 1 : 0)) += tree.weight(world);
      ++solutions;
    }
    CHECK(count_solutions(compile(false, false)) == solutions);
    CHECK(count_solutions(compile(false, true)) == 4 - std::ranges::count(joint, 0));
    const circuit::Circuit summed = compile(true, false);
    circuit::Evaluator evaluator(summed, circuit::Semiring::Sum, false, walks);
    for (int cell = 0; cell < 4; ++cell) {
      const std::array cells{cell / 2, cell % 2};
      evaluator.run(std::array{Row{shown, cells}}, false, 1);
      CHECK(is_near(std::exp(evaluator.value<double>(summed.root, 0)), joint.at(cell)));
    }
    const circuit::Circuit maximised = compile(true, true);
    circuit::Evaluator best(maximised, circuit::Semiring::Best, false, walks);
    best.run({}, false, 1);
    CHECK(is_near(std::exp(best.value<double>(maximised.root, 0)), std::ranges::max(joint)));
  });
}

TEST_CASE("causes are the minimal sets, counted by size and listed from the likeliest") {
  for_random_trees(1500, [](const Tree& tree, int seed) {
    const std::string condition = tree.top() + std::array{"", " && n0", " && !n0", ""}.at(seed % 4);
    std::vector<unsigned> minimal;
    for (unsigned world = 0; world < tree.worlds(); ++world) {
      if (tree.values.back()[world] && seed % 4 != (tree.values[0][world] ? 2 : 1) &&
          std::ranges::none_of(minimal, [&](unsigned less) { return (less & ~world) == 0; }))
        minimal.push_back(world);
    }
    std::vector<int> by_size(1);
    std::vector<double> probabilities;
    std::set<std::vector<std::string>> sets;
    for (const unsigned world : minimal) {
      by_size.resize(std::max<std::size_t>(by_size.size(), 1 + std::popcount(world)));
      ++by_size[std::popcount(world)];
      std::vector<std::string> names;
      double& p = probabilities.emplace_back(1);
      for (int i = 0; i < tree.events; ++i) {
        if (tree.values[i][world]) names.push_back(fmt::format("n{}", i)), p *= tree.probabilities[i];
      }
      sets.insert(names);
    }
    std::ranges::sort(probabilities, std::greater{});

    const Replies replies = ask(tree.text, fmt::format("causes({})", condition), {.top = 1000});
    REQUIRE_MESSAGE(replies.lines.size() == 1 + minimal.size(), replies.message);
    CHECK(replies.lines[0].texts.at("count") == std::to_string(minimal.size()));
    CHECK(fmt::format("{}", fmt::join(replies.lines[0].list, " ")) ==
          fmt::format("{}", fmt::join(std::span(by_size).subspan(1), " ")));
    for (std::size_t i = 0; i < minimal.size(); ++i) {
      CHECK(sets.erase(replies.lines[1 + i].list) == 1);
      CHECK(is_near(replies.lines[1 + i].numbers.at("probability"), probabilities[i]));
    }
  });
}

TEST_CASE("importance keeps its digits, however rare the events are") {
  for_random_trees(1000, [](const Tree& tree, int seed) {
    Real p = 0;
    for (unsigned world = 0; world < tree.worlds(); ++world) p += tree.values.back()[world] ? tree.weight(world) : 0;
    const Replies replies = ask(tree.text, fmt::format("importance({})", tree.top()));
    CHECK((replies.message.find("impossible") != std::string::npos) == (p == 0));
    if (p == 0) return;
    REQUIRE_MESSAGE(replies.lines.size() == tree.events, replies.message);
    for (const Reply& line : replies.lines) {
      const int event = std::stoi(line.texts.at("node").substr(1));
      CAPTURE(event);
      std::array<Real, 2> given{};
      std::array<Real, 2> decides{};
      for (unsigned world = 0; world < tree.worlds(); ++world) {
        const int side = tree.values[event][world] ? 1 : 0;
        if (!tree.values.back()[world]) continue;
        given.at(side) += tree.weight(world, event);
        if (!tree.values.back()[world ^ (1U << event)]) decides.at(side) += tree.weight(world, event);
      }
      const Real birnbaum = decides[1] - decides[0];
      // A difference within one module is still a difference.
      const Real slack = (seed % 3 == 0 ? 1e-12 : 1e-14) * std::min(std::max(given[0], given[1]), Real{1});
      CHECK(is_near(line.numbers.at("birnbaum"), birnbaum, slack));
      CHECK(is_near(line.numbers.at("fussell_vesely"), tree.probabilities[event] * birnbaum / p,
                    tree.probabilities[event] * slack / p));
      CHECK(is_near(line.numbers.at("achievement_worth"), given[1] / p));
      CHECK(is_near(line.numbers.at("reduction_worth"), p / given[0]));
    }
  });
}

TEST_CASE("a rare module beside a likely one keeps its Birnbaum importance") {
  const Replies replies =
      ask("node a: bool ~ 0.1; node b: bool ~ 1e-15; node c: bool ~ 1e-25; node top: bool = a || (b && c)",
          "importance(top)");
  const auto b = std::ranges::find(replies.lines, "b", [](const Reply& line) { return line.texts.at("node"); });
  CHECK(is_near(b->numbers.at("birnbaum"), 0.9e-25));
}

TEST_CASE("a long chain and a wide gate are no deeper than their modules") {
  const Replies wide = ask("for i in 1..30000 { node e[i]: bool ~ 0.01 }; node top: bool = any(e)", "causes(top)");
  CHECK(wide.lines.at(0).texts.at("count") == "30000");
  const Replies deep = ask(R"(
    node g[0]: bool ~ 0.5
    for i in 1..20000 {
      node e[i]: bool ~ 0.01
      node g[i]: bool = if i % 100 == 0 then g[i - 1] && e[i] else g[i - 1] || e[i]
    })",
                           "causes(g[20000])");
  CHECK(deep.lines.at(0).texts.at("count") == "19801");
}
