#include "tests/support/oracle.h"

#include <cstdlib>

namespace oracle {
namespace {

void extend(const Model& model, World& world, std::size_t next, Real weight, Worlds& worlds) {
  if (next == model.nodes.size()) {
    for (const Evidence& evidence : model.evidence) {
      if (!evidence.holds(world)) return;
    }
    worlds[world] = weight;
    return;
  }
  for (int state = 0; state < std::ssize(model.nodes[next].states); ++state) {
    const Real p = model.nodes[next].probability(world, state);
    world[next] = state;
    if (p > 0) extend(model, world, next + 1, weight * p, worlds);
  }
}

}  // namespace

Worlds possible_worlds(const Model& model) {
  Worlds worlds;
  World world(model.nodes.size());
  extend(model, world, 0, 1, worlds);
  return worlds;
}

Real total(const Worlds& worlds) {
  Real sum = 0;
  for (const auto& [world, weight] : worlds) sum += weight;
  return sum;
}

Worlds project(const Worlds& worlds, const std::vector<int>& nodes) {
  Worlds projected;
  for (const auto& [world, weight] : worlds) {
    World part;
    for (const int node : nodes) part.push_back(world[node]);
    projected[part] += weight;
  }
  return projected;
}

std::vector<double> marginals(const Model& model, const Worlds& worlds) {
  const Real evidence = total(worlds);
  std::vector<double> all;
  for (int node = 0; node < std::ssize(model.nodes); ++node) {
    Worlds own = project(worlds, {node});
    for (int state = 0; state < std::ssize(model.nodes[node].states); ++state)
      all.push_back(static_cast<double>(own[{state}] / evidence));
  }
  return all;
}

int first_seed() {
  const char* first = std::getenv("QBN_TEST_FIRST_SEED");
  return first == nullptr ? 0 : std::stoi(first);
}

int model_count(int usual) {
  const char* scale = std::getenv("QBN_TEST_SCALE");
  return usual * (scale == nullptr ? 1 : std::stoi(scale));
}

}  // namespace oracle
