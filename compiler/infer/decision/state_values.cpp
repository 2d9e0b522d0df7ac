#include "compiler/infer/decision/state_values.h"

#include <cmath>
#include <limits>
#include <utility>

#include "runtime/interrupt.h"

namespace qbn::decision {
namespace {

constexpr double hair = 1e-9;
constexpr double settled = 1e-13;

/// The value of an action that is repeated for as long as the state stays, which saves iterating on such loops.
double value_of(const Pomdp& pomdp, double discount, std::int32_t state, State action, std::span<const double> values) {
  double total = 0;
  double leaves = 1 - discount;
  for (const Outcome& outcome : pomdp.outcomes(state, action)) {
    const bool stays = outcome.next == state && !outcome.ends;
    total += outcome.probability * (outcome.reward + (stays || outcome.ends ? 0 : discount * values[outcome.next]));
    leaves += stays ? 0 : discount * outcome.probability;
  }
  return total / leaves;
}

/// Calls `update` for each state, up and down by turns, until it returns false for all. False if the effort ran out.
template <class Update>
bool iterate(const Pomdp& pomdp, double updates, const Update& update) {
  constexpr double most_sweeps = 1e6;
  const auto sweeps = static_cast<int>(std::clamp(updates / pomdp.states, 100.0, most_sweeps));
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    runtime::poll();
    bool moves = false;
    for (std::int32_t i = 0; i < pomdp.states; ++i) moves |= update(sweep % 2 == 0 ? pomdp.states - 1 - i : i);
    if (!moves) return true;
  }
  return false;
}

/// Of updates for one action in one state, some seconds' worth.
double effort(const Pomdp& pomdp) {
  return 4e8 * pomdp.states * pomdp.actions / static_cast<double>(pomdp.outcome_count());
}

std::pair<double, State> best_action(const Pomdp& pomdp, double discount, std::int32_t state,
                                     std::span<const double> values) {
  std::pair<double, State> best{-std::numeric_limits<double>::infinity(), 0};
  for (State action = 0; action < pomdp.actions; ++action) {
    if (pomdp.prior(state, action) > 0)
      best = std::max(best, {value_of(pomdp, discount, state, action, values), action});
  }
  return best;
}

/// From below, so that it is a bound wherever it stops.
std::vector<double> evaluate(const Pomdp& pomdp, std::span<const State> actions, double updates, double tolerance) {
  const double discount = planning_discount(pomdp);
  // Each state starts as if it were to get the worst reward that it can reach, for ever.
  std::vector<double> values(pomdp.states);
  const bool is_complete = iterate(pomdp, updates, [&](std::int32_t state) {
    const double before = values[state];
    for (const Outcome& outcome : pomdp.outcomes(state, actions[state]))
      values[state] =
          std::min({values[state], outcome.reward / (1 - discount), outcome.ends ? 0 : values[outcome.next]});
    return values[state] < before;
  });
  if (!is_complete) std::ranges::fill(values, pomdp.least_reward / (1 - discount));
  iterate(pomdp, updates, [&](std::int32_t state) {
    const double before = std::exchange(values[state], value_of(pomdp, discount, state, actions[state], values));
    return std::abs(values[state] - before) > tolerance * std::abs(before);
  });
  return values;
}

}  // namespace

double planning_discount(const Pomdp& pomdp) { return std::min(pomdp.agent.discount, 1 - hair); }

std::vector<double> informed_values(const Pomdp& pomdp, std::span<const Belief> start) {
  std::vector<double> values(pomdp.states);
  std::vector<double> changes(pomdp.states);
  const auto moves = [&](std::int32_t state) { return std::abs(changes[state]) > settled * std::abs(values[state]); };
  const bool has_settled = iterate(pomdp, effort(pomdp) / pomdp.actions, [&](std::int32_t state) {
    changes[state] = -std::exchange(values[state], best_action(pomdp, planning_discount(pomdp), state, values).first);
    changes[state] += values[state];
    return moves(state);
  });
  if (pomdp.agent.discount == 1) {
    // A value that has no bound either still moves, or grows as the hair is made thinner.
    std::vector<double> thinner = values;
    iterate(pomdp, effort(pomdp) / pomdp.actions / 10, [&](std::int32_t state) {
      const double before = std::exchange(thinner[state], best_action(pomdp, 1 - hair / 2, state, thinner).first);
      return std::abs(thinner[state] - before) > 1e3 * settled * std::abs(before);
    });
    const auto grows = [&](std::int32_t state) {
      return std::abs(thinner[state] - values[state]) >
             1e-3 * std::abs(values[state]) + 1e-6 * std::min(1.0, pomdp.largest_reward - pomdp.least_reward);
    };
    for (const Belief& belief : start) {
      if (std::ranges::any_of(belief, grows, &Belief::value_type::first)) {
        fail(pomdp.agent.location,
             "with a discount of 1 the value has no bound, since a trial can go on {} for ever; give a discount below "
             "1, or a goal that ends it",
             values[belief[0].first] > 0 ? "earning" : "paying");
      }
    }
  }
  // What the sweeps would still have added is at most a geometric series.
  const double rest = has_settled ? 0 : std::max(std::ranges::max(changes), 0.0) / (1 - planning_discount(pomdp));
  for (double& value : values) value += rest;
  return values;
}

std::vector<SimplePlan> simple_plans(const Pomdp& pomdp, const Blocks& blocks, std::span<const double> informed) {
  const bool sees_all = blocks.count() == static_cast<std::size_t>(pomdp.states);
  std::vector<SimplePlan> plans(sees_all ? 1 : pomdp.actions);
  for (State usual = 0; SimplePlan & plan : plans) {
    for (std::int32_t state = 0; state < pomdp.states; ++state) {
      State& action = plan.actions.emplace_back(usual);
      if (blocks.members(blocks.of(state)).size() == 1)
        action = best_action(pomdp, planning_discount(pomdp), state, informed).second;
      while (pomdp.prior(state, action) == 0) action = (action + 1) % pomdp.actions;
    }
    // Where there is doubt, the search will improve on them in any case.
    plan.values = evaluate(pomdp, plan.actions, effort(pomdp) / (sees_all ? 1 : 10.0 * pomdp.actions),
                           sees_all ? settled : 10 * hair);
    ++usual;
  }
  return plans;
}

std::vector<std::int32_t> steps_to_end(const Pomdp& pomdp) {
  std::vector<std::int32_t> steps(pomdp.states, pomdp.states);
  iterate(pomdp, effort(pomdp) / pomdp.actions, [&](std::int32_t state) {
    const std::int32_t before = steps[state];
    for (State action = 0; action < pomdp.actions; ++action) {
      for (const Outcome& outcome : pomdp.outcomes(state, action))
        steps[state] = std::min(steps[state], outcome.ends ? 0 : 1 + steps[outcome.next]);
    }
    return steps[state] < before;
  });
  return steps;
}

}  // namespace qbn::decision
