#include "tests/support/field.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <random>

namespace oracle {
namespace {

struct Factor {
  std::vector<int> scope;
  std::vector<double> weights;
};

std::vector<Factor> random_factors(std::mt19937_64& random, const std::vector<int>& sizes) {
  const auto uniform = [&] { return static_cast<double>(random() >> 11U) * 0x1p-53; };
  const double strength = std::array{0.3, 1.0, 3.0, 30.0}.at(random() % 4);
  const double zeros = std::array{0.0, 0.0, 0.01, 0.04}.at(random() % 4);
  const double attraction = random() % 3 == 0 ? strength : 0;
  // Whole numbers make ties.
  const bool rounds = random() % 4 == 0;
  std::vector<Factor> factors;
  const auto add = [&](std::vector<int> scope) {
    int cells = 1;
    for (const int node : scope) cells *= sizes[node];
    std::vector<double> weights;
    for (int cell = 0; cell < cells; ++cell) {
      const bool agrees = scope.size() == 2 && cell / sizes[scope[1]] == cell % sizes[scope[1]];
      const double level = strength * (2 * uniform() - 1) + (agrees ? attraction : 0);
      weights.push_back(uniform() < zeros ? 0 : std::exp(rounds ? std::round(level) : level));
    }
    factors.push_back({std::move(scope), std::move(weights)});
  };
  for (int a = 0; a < std::ssize(sizes); ++a) {
    add({a});
    for (int b = 0; b < a; ++b) {
      if (uniform() < 0.75) add(random() % 2 == 0 ? std::vector{a, b} : std::vector{b, a});
      if (b > 0 && uniform() < 0.05) add({b, a, static_cast<int>(random() % b)});
    }
  }
  return factors;
}

}  // namespace

Field random_field(std::uint64_t seed, double assignments) {
  std::mt19937_64 random(seed);
  Field field;
  std::vector<int> sizes;
  for (double all = 1; 2 * all <= assignments; all *= sizes.back()) {
    Node& node = field.model.nodes.emplace_back(Node{std::to_string(sizes.size())});
    sizes.push_back(random() % 4 == 0 ? 3 : 2);
    for (int state = 0; state < sizes.back(); ++state) node.states.push_back(std::to_string(state));
  }
  const std::vector<Factor> factors = random_factors(random, sizes);
  std::string& text = field.model.text =
      fmt::format("MARKOV\n{}\n{}\n{}\n", sizes.size(), fmt::join(sizes, " "), factors.size());
  for (const Factor& factor : factors)
    text += fmt::format("{} {}\n", factor.scope.size(), fmt::join(factor.scope, " "));
  for (const Factor& factor : factors)
    text += fmt::format("{} {}\n", factor.weights.size(), fmt::join(factor.weights, " "));

  for (World world(sizes.size());;) {
    Real weight = 1;
    for (const Factor& factor : factors) {
      int cell = 0;
      for (const int node : factor.scope) cell = cell * sizes[node] + world[node];
      weight *= factor.weights[cell];
    }
    if (weight > 0) field.worlds.emplace_hint(field.worlds.end(), world, weight);
    std::size_t digit = sizes.size();
    while (digit > 0 && ++world[digit - 1] == sizes[digit - 1]) world[--digit] = 0;
    if (digit == 0) return field;
  }
}

}  // namespace oracle
