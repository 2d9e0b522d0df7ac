// Acts by a ValueFunction: it keeps the belief, and looks one step ahead on the lower bound.
#include <tsl/robin_map.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "compiler/infer/decision/lookahead.h"
#include "compiler/infer/decision/planner.h"

namespace qbn::decision {
namespace {

struct Shared {
  const Pomdp& pomdp;
  std::shared_ptr<const ValueFunction> values;
  std::once_flag has_counted;
  std::vector<std::int32_t> steps_to_end;
};

class PlannedPolicy final : public Policy {
 public:
  explicit PlannedPolicy(std::shared_ptr<Shared> shared)
      : shared_(std::move(shared)), pomdp_(shared_->pomdp), ahead_(pomdp_, *shared_->values) {}

  void begin_trial() override { steps_seen_ = 0; }

  Decision decide(const Situation& situation) override {
    if (steps_seen_ == 0) belief_ = {{pomdp_.before_start(), 1}};
    for (const Step& step : situation.history.subspan(steps_seen_))
      belief_ = pomdp_.update(belief_, step, Reading::AsTrialGoesOn);
    steps_seen_ = situation.history.size();
    if (situation.is_told) {
      std::erase_if(belief_, [&](const auto& entry) {
        for (State action = 0; action < pomdp_.actions; ++action) {
          if ((pomdp_.prior(entry.first, action) > 0) != situation.allowed[action]) return true;
        }
        return false;
      });
      tidy(belief_);
    }
    if (situation.wants_detail) return choose(situation);
    // Trials meet the same beliefs again and again.
    constexpr std::size_t most_remembered = 1'000'000;
    if (chosen_.size() == most_remembered) chosen_.clear();
    const std::uint64_t key = key_of(belief_);
    const auto known = chosen_.find(key);
    return {known != chosen_.end() ? known->second : chosen_[key] = choose(situation).action};
  }

 private:
  Decision choose(const Situation& situation) {
    Decision decision{.values = std::vector<double>(pomdp_.actions, std::nan("")), .upper_bound = -HUGE_VAL};
    std::pair best{-HUGE_VAL, 0.0};
    for (State action = 0; action < pomdp_.actions; ++action) {
      if (!situation.allowed[action]) continue;
      Prospect prospect = ahead_.prospect(belief_, action);
      const auto is_unforeseen = [&](const auto& branch) { return shared_->values->blocks.of(branch.belief) < 0; };
      if (situation.wants_detail && std::ranges::any_of(prospect.branches, is_unforeseen))
        fail({}, "the saved policy has no plan for a history with these blanks; fill them in, or leave out --policy");
      const double value = decision.values[action] = ahead_.lower(prospect);
      if (situation.wants_detail)
        decision.upper_bound = std::max({decision.upper_bound, ahead_.upper(prospect), value});
      // A goal can be so far off that its value underflows.
      const std::pair merit{value, std::abs(value) < 1e-290 ? -steps_left(prospect) : 0};
      if (merit > best) std::tie(best, decision.action) = std::pair(merit, action);
    }
    if (situation.wants_detail)
      decision.upper_bound = std::max(std::min(decision.upper_bound, ahead_.upper(belief_)), best.first);
    return decision;
  }

  double steps_left(const Prospect& prospect) {
    std::call_once(shared_->has_counted, [&] { shared_->steps_to_end = steps_to_end(pomdp_); });
    double steps = 0;
    for (const Prospect::Branch& branch : prospect.branches) {
      for (const auto& [state, weight] : branch.belief) steps += weight * (1 + shared_->steps_to_end[state]);
    }
    return steps;
  }

  std::shared_ptr<Shared> shared_;
  const Pomdp& pomdp_;
  Lookahead ahead_;
  Belief belief_;
  std::size_t steps_seen_ = 0;
  tsl::robin_map<std::uint64_t, State> chosen_;
};

}  // namespace

Policies planned_policies(const Pomdp& pomdp, std::shared_ptr<const ValueFunction> values) {
  return
      [shared = std::make_shared<Shared>(pomdp, std::move(values))] { return std::make_unique<PlannedPolicy>(shared); };
}

}  // namespace qbn::decision
