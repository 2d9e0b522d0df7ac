// What the tests against the oracle have in common.
#pragma once

#include <doctest/doctest.h>

#include <functional>

#include "tests/support/ask.h"
#include "tests/support/oracle.h"

namespace qbn::test {

struct Trial {
  std::uint64_t seed;
  oracle::Model model;
  oracle::Worlds worlds;
  std::vector<int> some_nodes;
  std::string some_names;
  Request request;  ///< The JIT takes a share of the trials, because compiling is most of their time.
};

/// Further nodes that change no answer, but that only a circuit can deal with: each is tied to all the others, and
/// they have one solution, which propagation does not find.
constexpr const char* knot = R"(
  for i in 1..36 { node knot[i]: bool ~ 0.5; for j in 1..i - 1 { observe knot[i] == knot[j] } }
  observe knot[1] != knot[2] || knot[3]
  weigh pow(2, 36)
)";

/// The recipes take turns.
inline void for_mixed_models(int count, std::span<const oracle::Recipe> recipes,
                             const std::function<void(Trial&)>& check) {
  for (int seed = oracle::first_seed(); seed < oracle::first_seed() + oracle::model_count(count); ++seed) {
    Trial trial{static_cast<std::uint64_t>(seed), oracle::random_model(seed, recipes[seed % recipes.size()])};
    INFO("seed ", seed, "\n", trial.model.text);
    trial.worlds = oracle::possible_worlds(trial.model);
    for (int node = static_cast<int>(trial.model.nodes.size()) - 1; node >= 0; node -= 1 + (seed + node) % 3) {
      trial.some_nodes.push_back(node);
      trial.some_names += (trial.some_names.empty() ? "" : ",") + trial.model.nodes[node].name;
    }
    trial.request.engine = seed % 16 == 0 ? Engine::Jit : Engine::Interpreter;
    trial.request.seed = seed;
    check(trial);
  }
}

inline void for_random_models(int count, const oracle::Recipe& recipe, const std::function<void(Trial&)>& check) {
  for_mixed_models(count, {&recipe, 1}, check);
}

/// Whether there is an answer to look at, having checked that the status is right.
inline bool answered(const Trial& trial, const Replies& replies) {
  REQUIRE_MESSAGE(replies.status == (trial.worlds.empty() ? Status::Impossible : Status::Answered), replies.message);
  return !trial.worlds.empty();
}

}  // namespace qbn::test
