#include "compiler/infer/decision/trials.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "runtime/interrupt.h"
#include "runtime/parallel.h"
#include "runtime/random.h"

namespace qbn::decision {
namespace {

using Score = std::array<double, 3>;

Step first_step(const Pomdp& pomdp, const Outcome& outcome) {
  return {unobserved, pomdp.agent.senses_start ? pomdp.observations[outcome.observation]
                                               : std::vector(pomdp.agent.sensors.size(), unobserved)};
}

// The world's random numbers do not depend on the Policy, so methods meet the same starts.
Score run_trial(const Pomdp& pomdp, Policy& policy, std::uint64_t most_steps, std::uint64_t key) {
  const std::uint64_t policy_key = runtime::derive_key(key, 0);
  std::vector<double> priors;
  for (State action = 0; action < pomdp.actions; ++action) priors.push_back(pomdp.prior(pomdp.before_start(), action));
  const auto happen = [&](std::int32_t state, State action, std::uint64_t step) {
    return &pick_by(pomdp.outcomes(state, action), &Outcome::probability, runtime::uniform_at(key, step + 2));
  };
  const Outcome* now =
      happen(pomdp.before_start(), static_cast<State>(runtime::pick(priors, runtime::uniform_at(key, 1))), 0);
  std::vector<Step> history{first_step(pomdp, *now)};
  policy.begin_trial();
  double reward = 0;
  for (double weight = 1; !now->ends && history.size() <= most_steps; weight *= pomdp.agent.discount) {
    runtime::poll();
    const State action = policy
                             .decide({history, pomdp.allowed({{now->next, 1}}),
                                      runtime::derive_key(policy_key, history.size()), false, true})
                             .action;
    now = happen(now->next, action, history.size());
    reward += weight * now->reward;
    history.push_back({action, pomdp.observations[now->observation]});
  }
  return {static_cast<double>(history.size() - 1), now->ends ? 1.0 : 0.0, reward};
}

}  // namespace

std::vector<Belief> starting_beliefs(const Pomdp& pomdp) {
  std::map<std::vector<State>, Belief> beliefs;
  for (State action = 0; action < pomdp.actions; ++action) {
    for (const Outcome& outcome : pomdp.outcomes(pomdp.before_start(), action)) {
      if (!outcome.ends)
        beliefs[first_step(pomdp, outcome).sensors].emplace_back(
            outcome.next, pomdp.prior(pomdp.before_start(), action) * outcome.probability);
    }
  }
  std::vector<Belief> all;
  for (auto& [sensors, belief] : beliefs) tidy(all.emplace_back(std::move(belief)));
  return all;
}

Scores run_trials(const Pomdp& pomdp, const Policies& policies, const Trials& trials) {
  runtime::Pool<Policy> pool(policies);
  // Trials differ much in length, so many wait in line.
  std::vector<std::pair<std::uint64_t, Score>> jobs(trials.threads == 1 ? 1 : 16 * trials.threads);
  std::uint64_t started = 0;
  double done = 0;
  Score sums{};
  Score spreads{};
  const auto prepare = [&](std::size_t slot) { return (jobs[slot].first = started++) < trials.count; };
  const auto work = [&](std::size_t slot) {
    jobs[slot].second =
        run_trial(pomdp, *pool.borrow(), trials.most_steps, runtime::derive_key(trials.seed, jobs[slot].first));
  };
  const auto finish = [&](std::size_t slot) {
    ++done;
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const double before = sums[i] / std::max(done - 1, 1.0);
      sums[i] += jobs[slot].second[i];
      spreads[i] += (jobs[slot].second[i] - before) * (jobs[slot].second[i] - sums[i] / done);
    }
    trials.progress(done / static_cast<double>(trials.count));
  };
  runtime::Pipeline{prepare, work, finish}.run(trials.threads, jobs.size());
  const auto mean = [&](std::size_t i) {
    return Mean{sums[i] / done, std::sqrt(std::max(spreads[i], 0.0) / std::max(done - 1, 1.0) / done)};
  };
  return {mean(0), mean(1), mean(2)};
}

}  // namespace qbn::decision
