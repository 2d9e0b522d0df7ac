// Seeded random models, each as text and as plain functions that say what the text means. Answers
// come from listing every assignment. Nothing here uses the compiler or the runtime.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace oracle {

using World = std::vector<int>;
/// Wide enough for many factors of 1e-300.
using Real = long double;

struct Node {
  std::string name;
  std::vector<std::string> states;
  std::vector<int> parents;
  std::function<Real(const World&, int state)> probability;
};

struct Evidence {
  std::vector<int> nodes;
  std::function<bool(const World&)> holds;
  int fixed_state = -1;  ///< Set if it just fixes its one node.
};

struct Model {
  std::string text;
  std::vector<Node> nodes;  ///< Parents first, and declared in this order.
  std::vector<Evidence> evidence;
};

struct Recipe {
  int most_nodes = 7;
  bool quasi = false;
  bool tiny_probabilities = false;
  bool compound_evidence = true;
};

Model random_model(std::uint64_t seed, const Recipe& recipe);

/// The text is a .dbn of `slice` nodes, and the nodes are those of it unrolled over `steps`.
Model random_dynamic_model(std::uint64_t seed, const Recipe& recipe, int slice, int steps);

/// Each world that is possible with the evidence, and its joint probability.
using Worlds = std::map<World, Real>;

Worlds possible_worlds(const Model& model);
Real total(const Worlds& worlds);
/// Sums the other nodes out.
Worlds project(const Worlds& worlds, const std::vector<int>& nodes);
/// By node and then state.
std::vector<double> marginals(const Model& model, const Worlds& worlds);

/// How many random models a test should try: `usual`, times QBN_TEST_SCALE if that is set.
int model_count(int usual);
/// QBN_TEST_FIRST_SEED, or 0.
int first_seed();

}  // namespace oracle
