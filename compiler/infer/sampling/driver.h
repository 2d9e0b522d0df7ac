// Runs a Sampler until a bound is reached. The work is cut into jobs that depend on the seed and
// the bounds alone and are merged in order, so threads and engines cannot change the result.
#pragma once

#include <functional>

#include "compiler/codegen/engine.h"
#include "compiler/infer/answers.h"
#include "compiler/infer/sampling/estimates.h"
#include "compiler/infer/sampling/sampler.h"

namespace qbn::sampling {

constexpr std::uint64_t unbounded = ~std::uint64_t{0};

/// Refuses a run that is bounded by its samples alone, if it would take so many seconds that it is of no use.
void require_reasonable(double seconds, std::string_view cause);

struct Run {
  std::uint64_t samples = unbounded;
  std::uint64_t cycles = unbounded;
  std::uint64_t seed = 0;
  int chains = 1;
  int threads = 1;
  Engine engine = Engine::Auto;
  std::span<const NodeId> targets;
  /// If set, each kept sample is a line like this one, and no states are tallied.
  const Line* listing = nullptr;
  /// Called once if the first attempts all fail; it may throw.
  std::function<void()> on_failures;
  /// Gibbs sampling may call it with what the chains say once they first agree; it may throw.
  std::function<void(Estimates)> on_burn_in;
};

runtime::Program write_program(Sampler& sampler, const TallyLayout& layout, bool native);

Estimates run_sampler(Sampler& sampler, const Run& run, Answers& answers);

}  // namespace qbn::sampling
