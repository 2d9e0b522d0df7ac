// Oku's equation 1 by message passing. Forwards, the remembered steps give a belief. Backwards, the
// chance of the reward from each state does not depend on the history, so it is worked out once.
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "compiler/infer/decision/policy.h"
#include "compiler/support/limits.h"
#include "runtime/interrupt.h"
#include "runtime/random.h"

namespace qbn::decision {
namespace {

/// `values[k][s]`: what is still to gain of P(R) in state s, after k of the planned steps.
using Values = std::vector<std::vector<double>>;

constexpr double minus_infinity = -std::numeric_limits<double>::infinity();

class Equation {
 public:
  explicit Equation(const Pomdp& pomdp) : pomdp_(pomdp), expected_(pomdp.states) {
    for (int step = pomdp.agent.horizon; step-- > 1;) expected_ = step_back(step, expected_, false);
  }

  [[nodiscard]] Decision decide(const Situation& situation) const {
    const std::span<const Step> steps = remembered(pomdp_, situation.history);
    Belief belief{{steps.size() < situation.history.size() ? pomdp_.forgotten() : pomdp_.before_start(), 1}};
    for (const Step& step : steps) belief = pomdp_.update(belief, step, Reading::AsEquation);
    Decision decision{.marginals = std::vector<double>(pomdp_.actions)};
    for (const auto& [state, weight] : belief) {
      for (State action = 0; action < pomdp_.actions; ++action) {
        decision.marginals[action] += weight * pomdp_.prior(state, action) * gain(state, action, 0, expected_);
      }
    }
    choose_likeliest(situation, decision);
    if (!situation.wants_detail || std::ranges::max(decision.marginals) == 0) return decision;
    Search search(*this);
    std::vector<Branch> branches;
    for (const auto& [state, weight] : belief) branches.push_back({state, weight, 0});
    search.extend(branches, 0);
    decision.sequence = std::move(search.best);
    decision.sequence_is_best = search.work <= Search::most_work;
    return decision;
  }

 private:
  [[nodiscard]] bool counts_visits() const { return !pomdp_.agent.reward; }

  [[nodiscard]] double gain(std::int32_t state, State action, int step, const std::vector<double>& after) const {
    double total = 0;
    for (const Outcome& outcome : pomdp_.outcomes(state, action)) {
      total +=
          outcome.probability * (counts_visits() ? (outcome.is_goal ? 1 : after[outcome.next])
                                                 : share_of_reward(pomdp_, step, outcome.reward) + after[outcome.next]);
    }
    return total;
  }

  /// With `at_best`, actions are not drawn from their prior but chosen, which gives upper bounds.
  [[nodiscard]] std::vector<double> step_back(int step, const std::vector<double>& after, bool at_best) const {
    runtime::poll();
    std::vector<double> values(pomdp_.states);
    for (std::int32_t state = 0; state < pomdp_.states; ++state) {
      for (State action = 0; action < pomdp_.actions; ++action) {
        const double own = gain(state, action, step, after);
        values[state] = at_best ? std::max(values[state], own) : values[state] + pomdp_.prior(state, action) * own;
      }
    }
    return values;
  }

  /// The logarithm of an upper bound on the prior of any one sequence of the remaining actions.
  [[nodiscard]] std::vector<double> likeliest_before(const std::vector<double>& after) const {
    std::vector<double> values(pomdp_.states, minus_infinity);
    for (std::int32_t state = 0; state < pomdp_.states; ++state) {
      for (State action = 0; action < pomdp_.actions; ++action) {
        const double log_prior = std::log(pomdp_.prior(state, action));
        for (const Outcome& outcome : pomdp_.outcomes(state, action))
          values[state] = std::max(values[state], log_prior + after[outcome.next]);
      }
    }
    return values;
  }

  /// The paths that reach a state by some actions: their probability, and that with R earned so far.
  struct Branch {
    std::int32_t state;
    double mass;
    double earned;
  };

  /// Branch and bound for the likeliest sequence, with the states summed out.
  struct Search {
    explicit Search(const Equation& equation) : equation(equation) {
      const Pomdp& pomdp = equation.pomdp_;
      if (2.0 * pomdp.agent.horizon * pomdp.states > limits::all_cells)
        exceed(pomdp.agent.location, limits::all_cells,
               "cells to find the best sequence; shorten the horizon, or use --method policy");
      gains = likeliest = Values(pomdp.agent.horizon + 1, std::vector<double>(pomdp.states));
      for (int step = pomdp.agent.horizon; step-- > 0;) {
        gains[step] = equation.step_back(step, gains[step + 1], true);
        likeliest[step] = equation.likeliest_before(likeliest[step + 1]);
      }
    }

    static constexpr std::uint64_t most_work = 200'000'000;
    const Equation& equation;
    Values gains;
    Values likeliest;
    std::vector<State> path;
    std::vector<State> best;
    double best_score = minus_infinity;
    std::uint64_t work = 0;

    [[nodiscard]] std::vector<Branch> after(const std::vector<Branch>& branches, State action) {
      const Pomdp& pomdp = equation.pomdp_;
      std::map<std::int32_t, Branch> merged;
      for (const auto [state, mass, earned] : branches) {
        for (const Outcome& outcome : pomdp.outcomes(state, action)) {
          const double p = pomdp.prior(state, action) * outcome.probability;
          Branch& next = merged.try_emplace(outcome.next, Branch{outcome.next, 0, 0}).first->second;
          next.mass += p * mass;
          next.earned +=
              p * (equation.counts_visits()
                       ? (outcome.is_goal ? mass : earned)
                       : earned + mass * share_of_reward(pomdp, static_cast<int>(path.size()), outcome.reward));
          ++work;
        }
      }
      std::vector<Branch> all;
      for (const auto& [state, branch] : merged) all.push_back(branch);
      return all;
    }

    /// The branches lack a factor, whose logarithm is `scale`: a long sequence's prior would underflow.
    void extend(std::vector<Branch> branches, double scale) {
      const std::size_t step = path.size();
      double total = 0;
      double top = minus_infinity;
      for (const Branch& branch : branches) {
        total += branch.mass;
        top = std::max(top, likeliest[step][branch.state]);
      }
      double sum = 0;
      for (auto& [state, mass, earned] : branches) {
        mass /= total;
        earned /= total;
        sum += (earned + (equation.counts_visits() ? mass - earned : mass) * gains[step][state]) *
               std::exp(likeliest[step][state] - top);
      }
      scale += std::log(total);
      const double bound = scale + top + std::log(sum);
      if (!(bound > best_score + 1e-10)) return;
      if (std::ssize(path) == equation.pomdp_.agent.horizon) {
        std::tie(best_score, best) = std::pair(bound, path);
        return;
      }
      runtime::poll();
      for (State action = 0; action < equation.pomdp_.actions && work <= most_work; ++action) {
        std::vector<Branch> next = after(branches, action);
        path.push_back(action);
        extend(std::move(next), scale);
        path.pop_back();
      }
    }
  };

  const Pomdp& pomdp_;
  std::vector<double> expected_;  ///< After the first planned step.
};

class ExactPolicy final : public Policy {
 public:
  explicit ExactPolicy(std::shared_ptr<const Equation> equation) : equation_(std::move(equation)) {}
  Decision decide(const Situation& situation) override { return equation_->decide(situation); }

 private:
  std::shared_ptr<const Equation> equation_;
};

}  // namespace

Policies exact_policies(const Pomdp& pomdp) {
  return [equation = std::make_shared<const Equation>(pomdp)] { return std::make_unique<ExactPolicy>(equation); };
}

double share_of_reward(const Pomdp& pomdp, int steps_ahead, double reward) {
  const double discount = pomdp.agent.discount;
  const double all =
      discount == 1 ? pomdp.agent.horizon : (1 - std::pow(discount, pomdp.agent.horizon)) / (1 - discount);
  const double range = pomdp.largest_reward - pomdp.least_reward;
  return std::pow(discount, steps_ahead) / all *
         (range > 0 ? std::clamp((reward - pomdp.least_reward) / range, 0.0, 1.0) : 1);
}

void choose_likeliest(const Situation& situation, Decision& decision) {
  std::vector<double>& marginals = decision.marginals;
  const double total = std::accumulate(marginals.begin(), marginals.end(), 0.0);
  double largest = 0;
  for (std::size_t action = 0; action < marginals.size(); ++action) {
    if (total > 0) marginals[action] /= total;
    if (situation.allowed[action]) largest = std::max(largest, marginals[action]);
  }
  std::vector<double> tied(marginals.size());
  for (std::size_t action = 0; action < tied.size(); ++action)
    tied[action] = situation.allowed[action] && marginals[action] >= largest * (1 - 1e-12) ? 1 : 0;
  decision.action = static_cast<State>(runtime::pick(tied, runtime::uniform_at(situation.key, 0)));
}

}  // namespace qbn::decision
