#include "tests/support/compare.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace qbn::test {

bool is_log_of(double logarithm, oracle::Real value) { return std::abs(logarithm - std::log(value)) < 1e-10; }

/// Even the tiniest probabilities must have their digits right.
bool nearly(double actual, double expected) { return std::abs(actual - expected) <= 1e-10 * expected + 1e-305; }

void check_marginals(const oracle::Model& model, const oracle::Worlds& worlds, const Reply& line) {
  CHECK(is_log_of(line.numbers.at("log_evidence"), oracle::total(worlds)));
  CHECK(std::ranges::equal(line.values, oracle::marginals(model, worlds), nearly));
}

void check_best(const oracle::Worlds& worlds, std::span<const Reply> lines, std::size_t top) {
  std::vector<oracle::Real> ranked;
  for (const auto& [world, weight] : worlds) ranked.push_back(weight);
  std::ranges::sort(ranked, std::greater{});
  REQUIRE(lines.size() == std::min(top, ranked.size()));
  std::set<oracle::World> seen;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    REQUIRE((worlds.contains(lines[i].states) && seen.insert(lines[i].states).second));
    CHECK(is_log_of(lines[i].numbers.at("log_probability"), ranked[i]));
    CHECK(is_log_of(lines[i].numbers.at("log_probability"), worlds.at(lines[i].states)));
  }
}

void check_joint(oracle::Worlds worlds, std::span<const Reply> lines) {
  const oracle::Real evidence = oracle::total(worlds);
  for (const Reply& line : lines)
    CHECK(nearly(line.numbers.at("probability"), static_cast<double>(worlds[line.states] / evidence)));
  CHECK(worlds.size() == lines.size());
}

void check_samples(const Trial& trial, const oracle::Worlds& worlds, std::span<const Reply> lines) {
  oracle::Worlds drawn;
  for (const Reply& line : lines) ++drawn[line.states];
  for (const auto& [world, count] : drawn) REQUIRE(worlds.contains(world));
  const double spread = 0.5 / std::sqrt(static_cast<double>(lines.size()));
  CHECK(distance(oracle::marginals(trial.model, drawn), oracle::marginals(trial.model, worlds)) < 5.5 * spread);
}

}  // namespace qbn::test
