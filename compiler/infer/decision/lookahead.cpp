#include "compiler/infer/decision/lookahead.h"

#include <bit>

#include "runtime/random.h"

namespace qbn::decision {
namespace {

// Seconds.
constexpr double an_outcome = 12e-9;
constexpr double a_product = 0.2e-9;
constexpr double a_read = 2e-9;
constexpr double a_call = 100e-9;

}  // namespace

Lookahead::Lookahead(const Pomdp& pomdp, const ValueFunction& values)
    : discount(planning_discount(pomdp)),
      pomdp_(pomdp),
      values_(values),
      slots_(pomdp.observations.size()),
      places_(pomdp.states, -1),
      dense_(pomdp.states) {}

std::size_t Lookahead::find(const Prospect& prospect, const Outcome& outcome) {
  const std::int64_t signal = values_.blocks.signal(outcome);
  std::uint32_t& slot = slots_[outcome.observation];
  if (slot < prospect.branches.size() && prospect.branches[slot].signal == signal) return slot;
  return slot = std::ranges::find(prospect.branches, signal, &Prospect::Branch::signal) - prospect.branches.begin();
}

Prospect Lookahead::prospect(const Belief& belief, State action) {
  Prospect prospect;
  double allowed = 0;
  for (const auto& [state, weight] : belief) allowed += pomdp_.prior(state, action) > 0 ? weight : 0;
  std::size_t outcomes = 0;
  for (const auto& [state, weight] : belief) {
    for (const Outcome& outcome : pomdp_.outcomes(state, action)) {
      const double p = weight / allowed * outcome.probability;
      prospect.reward += p * outcome.reward;
      ++outcomes;
      if (outcome.ends || p == 0) continue;
      const std::size_t slot = find(prospect, outcome);
      if (slot == prospect.branches.size()) prospect.branches.push_back({values_.blocks.signal(outcome), 0});
      prospect.branches[slot].probability += p;
      prospect.branches[slot].belief.emplace_back(outcome.next, p);
    }
  }
  for (Prospect::Branch& branch : prospect.branches) {
    std::int32_t kept = 0;
    for (auto [state, weight] : branch.belief) {
      if (places_[state] >= 0) branch.belief[places_[state]].second += weight;
      if (places_[state] < 0) branch.belief[places_[state] = kept++] = {state, weight};
    }
    branch.belief.resize(kept);
    for (const auto& [state, weight] : branch.belief) places_[state] = -1;
  }
  seconds += an_outcome * static_cast<double>(outcomes) + a_call * static_cast<double>(1 + prospect.branches.size());
  return prospect;
}

ValueFunction::Best Lookahead::lower(const Belief& belief) {
  seconds += a_call + a_product * static_cast<double>(belief.size() *
                                                      (16 + values_.vectors(values_.blocks.of(belief[0].first))));
  return values_.lower(belief);
}

double Lookahead::upper(const Belief& belief) {
  double reads = 3 * static_cast<double>(belief.size());
  const double value = values_.upper(belief, dense_, reads);
  seconds += a_call + a_read * reads;
  return value;
}

double Lookahead::lower(Prospect& prospect) {
  double later = 0;
  for (Prospect::Branch& branch : prospect.branches) {
    const auto [vector, value] = lower(branch.belief);
    branch.vector = vector;
    later += value;
  }
  return prospect.reward + discount * later;
}

double Lookahead::upper(const Prospect& prospect) {
  double later = 0;
  for (const Prospect::Branch& branch : prospect.branches) later += upper(branch.belief);
  return prospect.reward + discount * later;
}

std::vector<double> Lookahead::vector_of(std::int32_t block, State action, const Prospect& prospect) {
  std::vector<double> vector;
  for (const std::int32_t state : values_.blocks.members(block)) {
    double& total = vector.emplace_back();
    for (const Outcome& outcome : pomdp_.outcomes(state, action)) {
      total += outcome.probability * outcome.reward;
      if (outcome.ends) continue;
      const std::size_t slot = find(prospect, outcome);
      const std::size_t next = slot < prospect.branches.size() ? prospect.branches[slot].vector
                                                               : values_.all_round(values_.blocks.of(outcome.next));
      total += outcome.probability * discount * values_.at(next, outcome.next);
    }
    seconds += an_outcome * static_cast<double>(1 + pomdp_.outcomes(state, action).size());
  }
  return vector;
}

std::uint64_t key_of(const Belief& belief, double total) {
  // Beliefs that differ only by rounding should meet, whatever the order of their states.
  constexpr unsigned dropped_bits = 16;
  std::uint64_t key = 0;
  for (const auto& [state, weight] : belief) {
    const std::uint64_t bits =
        (std::bit_cast<std::uint64_t>(weight / total) + (1U << (dropped_bits - 1))) >> dropped_bits;
    key += runtime::mix(bits ^ runtime::mix(state + 1));
  }
  return key;
}

}  // namespace qbn::decision
