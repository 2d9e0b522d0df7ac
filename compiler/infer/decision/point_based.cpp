// Point-based value iteration (Pineau, Gordon and Thrun), with the beliefs that trial runs of the
// policy itself visit, and sweeps that skip a belief once another has improved it (Perseus, by Spaan
// and Vlassis). Values start from those of acting at random and only rise, and reaching the goal
// later is worth less, so the agent does not dither.
#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "compiler/infer/decision/policy.h"
#include "compiler/infer/decision/value_function.h"
#include "runtime/interrupt.h"
#include "runtime/random.h"

namespace qbn::decision {
namespace {

constexpr std::size_t most_beliefs = 2000;
// Planning stops after so many products: a few seconds, counted so that it is the same everywhere.
constexpr double most_work = 2.5e10;
// What a call costs besides its products.
constexpr double work_per_call = 600;

/// Looks one step ahead from a belief. For one thread.
class Lookahead {
 public:
  Lookahead(const Pomdp& pomdp, const ValueFunction& values)
      : discount(std::min(pomdp.agent.discount, 0.995)),
        pomdp_(pomdp),
        values_(values),
        branches_(pomdp.observations.size()),
        dense_(pomdp.states) {}

  /// Without a limit to the rewards that count, no plan would be better than another.
  const double discount;
  double work = 0;

  struct Choice {
    State action = 0;
    double value = -std::numeric_limits<double>::infinity();
    std::vector<std::pair<std::int32_t, std::size_t>> vectors;  ///< The best after each observation.
  };

  ValueFunction::Best value_of(const Belief& belief) {
    states_.clear();
    weights_.clear();
    for (const auto& [state, weight] : belief) {
      if (dense_[state] == 0) states_.push_back(state);
      dense_[state] += std::max(weight, std::numeric_limits<double>::min());
    }
    for (const std::int32_t state : states_) weights_.push_back(std::exchange(dense_[state], 0));
    work += work_per_call + static_cast<double>(states_.size() * values_.size() + 60 * belief.size());
    return values_.best(states_, weights_, caller_);
  }

  Choice choose(const Belief& belief, const std::vector<bool>& allowed) {
    Choice best;
    for (State action = 0; action < pomdp_.actions; ++action) {
      if (!allowed[action]) continue;
      Choice own{action, 0};
      for (const auto& [state, weight] : belief) {
        if (pomdp_.prior(state, action) == 0) own.value += weight * worst();
        for (const Outcome& outcome : pomdp_.outcomes(state, action)) {
          own.value += weight * outcome.probability * outcome.reward;
          if (outcome.ends) continue;
          if (branches_[outcome.observation].empty()) own.vectors.emplace_back(outcome.observation, 0);
          branches_[outcome.observation].emplace_back(outcome.next, weight * outcome.probability);
        }
      }
      for (auto& [observation, vector] : own.vectors) {
        const ValueFunction::Best next = value_of(branches_[observation]);
        vector = next.vector;
        own.value += discount * next.value;
        branches_[observation].clear();
      }
      if (own.value > best.value) best = std::move(own);
    }
    return best;
  }

  /// The value by state of taking the action, and then following the vector for what is seen.
  std::vector<double> vector_of(const Choice& choice, std::size_t otherwise) {
    std::vector<std::size_t> after(pomdp_.observations.size(), otherwise);
    for (const auto& [observation, vector] : choice.vectors) after[observation] = vector;
    std::vector<double> vector(pomdp_.states);
    for (std::int32_t state = 0; state < pomdp_.states; ++state) {
      if (pomdp_.prior(state, choice.action) == 0) vector[state] = worst();
      for (const Outcome& outcome : pomdp_.outcomes(state, choice.action)) {
        vector[state] +=
            outcome.probability *
            (outcome.reward + (outcome.ends ? 0 : discount * values_.at(after[outcome.observation], outcome.next)));
        work += 30;
      }
    }
    return vector;
  }

  [[nodiscard]] double worst() const { return pomdp_.least_reward / (1 - discount); }

 private:
  const Pomdp& pomdp_;
  const ValueFunction& values_;
  runtime::Caller caller_;
  std::vector<Belief> branches_;
  std::vector<double> dense_;
  std::vector<std::int32_t> states_;
  std::vector<double> weights_;
};

class SatSolver {
 public:
  SatSolver(const Pomdp& pomdp, ValueFunction& values)
      : pomdp_(pomdp), values_(values), ahead_(pomdp, values), informed_(by_state(true)) {
    values.add(by_state(false));
  }

  void solve(const std::vector<Belief>& start) {
    const double tolerance = 1e-5 * std::max(pomdp_.largest_reward - pomdp_.least_reward, 1e-100);
    constexpr int rounds = 10;
    for (int round = 1; round <= rounds; ++round) {
      const std::size_t wanted = most_beliefs * round / rounds;
      const double budget = most_work * round / rounds;
      // There may be far fewer beliefs than are wanted. The sweeps keep at least half of the round's work.
      constexpr int most_barren_runs = 30;
      const double enough = ahead_.work + most_work / rounds / 2;
      for (int barren = 0; beliefs_.size() < wanted && barren < most_barren_runs && ahead_.work < enough;) {
        const std::size_t known = beliefs_.size();
        explore(start[draw(start.size())], round == 1 || draw(4) == 0);
        barren = beliefs_.size() > known ? 0 : barren + 1;
      }
      for (bool moving = true; moving && ahead_.work < budget;)
        moving = sweep(tolerance, true) || sweep(tolerance, false);
    }
  }

 private:
  /// The values of an agent that sees the state, and either chooses the best or acts by the prior.
  [[nodiscard]] std::vector<double> by_state(bool chooses) const {
    std::vector<double> values(pomdp_.states, ahead_.worst());
    const double tolerance = 1e-9 * (pomdp_.largest_reward - pomdp_.least_reward);
    for (double change = tolerance + 1; change > tolerance;) {
      runtime::poll();
      change = 0;
      for (std::int32_t state = 0; state < pomdp_.states; ++state) {
        double value = chooses ? ahead_.worst() : 0;
        for (State action = 0; action < pomdp_.actions; ++action) {
          if (pomdp_.prior(state, action) == 0) continue;
          const double own = value_of(state, action, values);
          value = chooses ? std::max(value, own) : value + pomdp_.prior(state, action) * own;
        }
        change = std::max(change, std::abs(value - std::exchange(values[state], value)));
      }
    }
    return values;
  }

  [[nodiscard]] double value_of(std::int32_t state, State action, const std::vector<double>& values) const {
    double total = 0;
    for (const Outcome& outcome : pomdp_.outcomes(state, action)) {
      total += outcome.probability * (outcome.reward + (outcome.ends ? 0 : ahead_.discount * values[outcome.next]));
    }
    return total;
  }

  std::size_t draw(std::size_t below) { return runtime::derive_key(0, draws_++) % below; }

  /// One run. A `guided` one acts as if it saw the state, which finds far rewards early.
  void explore(Belief belief, bool guided) {
    std::int32_t state = pick_by(belief, &Belief::value_type::second, runtime::uniform_at(0, draws_++)).first;
    const int length = std::min(static_cast<int>(3 / (1 - ahead_.discount)), 200);
    for (int step = 0; step < length; ++step) {
      std::vector<std::pair<std::int32_t, std::int64_t>> rounded;
      for (const auto& [each, weight] : belief) rounded.emplace_back(each, std::llround(weight * 1e4));
      if (known_.insert(std::move(rounded)).second) beliefs_.push_back(belief);
      std::vector<State> options;
      for (State action = 0; action < pomdp_.actions; ++action) {
        if (pomdp_.prior(state, action) > 0) options.push_back(action);
      }
      State action = guided
                         ? std::ranges::max(options, {}, [&](State each) { return value_of(state, each, informed_); })
                         : ahead_.choose(belief, pomdp_.allowed(belief)).action;
      if (draw(8) == 0 || pomdp_.prior(state, action) == 0) action = options[draw(options.size())];
      const Outcome& outcome =
          pick_by(pomdp_.outcomes(state, action), &Outcome::probability, runtime::uniform_at(0, draws_++));
      if (outcome.ends) return;
      runtime::poll();
      for (const auto& [each, weight] : belief)
        ahead_.work += 60 * static_cast<double>(pomdp_.outcomes(each, action).size());
      belief = pomdp_.update(belief, {action, pomdp_.observations[outcome.observation]}, Reading::AsTrialGoesOn);
      state = outcome.next;
    }
  }

  /// Late beliefs first, so that values flow back along a run. Returns whether any rose.
  bool sweep(double tolerance, bool skips_improved) {
    values_.foresee(ahead_.work);
    std::vector<double> before;
    for (const Belief& belief : beliefs_) before.push_back(ahead_.value_of(belief).value);
    bool rose = false;
    for (std::size_t i = beliefs_.size(); i-- > 0;) {
      runtime::poll();
      const ValueFunction::Best now = ahead_.value_of(beliefs_[i]);
      if (skips_improved && now.value > before[i] + tolerance) continue;
      const Lookahead::Choice choice = ahead_.choose(beliefs_[i], pomdp_.allowed(beliefs_[i]));
      if (choice.value <= now.value + tolerance) continue;
      values_.add(ahead_.vector_of(choice, now.vector));
      rose = true;
    }
    // The first vector stays: it is the only one that is informative everywhere.
    std::vector<bool> used(values_.size());
    used[0] = true;
    for (const Belief& belief : beliefs_) used[ahead_.value_of(belief).vector] = true;
    values_.keep(used);
    return rose;
  }

  const Pomdp& pomdp_;
  ValueFunction& values_;
  Lookahead ahead_;
  std::vector<double> informed_;
  std::vector<Belief> beliefs_;
  std::set<std::vector<std::pair<std::int32_t, std::int64_t>>> known_;
  std::uint64_t draws_ = 0;
};

class PointBasedPolicy final : public Policy {
 public:
  PointBasedPolicy(const Pomdp& pomdp, std::shared_ptr<const ValueFunction> values)
      : pomdp_(pomdp), values_(std::move(values)), ahead_(pomdp, *values_) {}

  void begin_trial() override { steps_seen_ = 0; }

  Decision decide(const Situation& situation) override {
    if (steps_seen_ == 0) belief_ = {{pomdp_.before_start(), 1}};
    for (const Step& step : situation.history.subspan(steps_seen_))
      belief_ = pomdp_.update(belief_, step, Reading::AsTrialGoesOn);
    steps_seen_ = situation.history.size();
    return {ahead_.choose(belief_, situation.allowed).action};
  }

 private:
  const Pomdp& pomdp_;
  std::shared_ptr<const ValueFunction> values_;
  Lookahead ahead_;
  Belief belief_;
  std::size_t steps_seen_ = 0;
};

}  // namespace

Policies point_based_policies(const Pomdp& pomdp, const std::vector<Belief>& start, Engine engine) {
  const auto values = std::make_shared<ValueFunction>(pomdp.states, engine);
  if (!start.empty()) SatSolver(pomdp, *values).solve(start);
  return [&pomdp, values] { return std::make_unique<PointBasedPolicy>(pomdp, values); };
}

}  // namespace qbn::decision
