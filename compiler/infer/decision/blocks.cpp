#include "compiler/infer/decision/blocks.h"

#include <tsl/robin_map.h>

#include <deque>
#include <numeric>
#include <utility>

#include "runtime/interrupt.h"
#include "runtime/random.h"

namespace qbn::decision {

Blocks::Blocks(const Pomdp& pomdp, std::span<const Belief> start) : numbers_(pomdp.states) {
  number_menus(pomdp);
  std::iota(numbers_.begin(), numbers_.end(), 0);
  std::vector<std::vector<std::int32_t>> sets(pomdp.states);
  for (const std::int32_t state : numbers_) sets[state] = {state};
  std::deque<std::int32_t> waiting;
  std::vector<bool> is_waiting(pomdp.states);
  const auto unite = [&](std::int32_t a, std::int32_t b) {
    if (a == b) return;
    if (sets[a].size() < sets[b].size()) std::swap(a, b);
    for (const std::int32_t state : std::exchange(sets[b], {})) numbers_[sets[a].emplace_back(state)] = a;
    if (!is_waiting[a]) waiting.push_back(a);
    is_waiting[a] = true;
  };
  // States that are confused lead to others that are, wherever the same action gives the same signal.
  const auto follow = [&](std::span<const std::int32_t> states) {
    runtime::poll();
    for (State action = 0; action < pomdp.actions; ++action) {
      tsl::robin_map<std::uint64_t, std::int32_t> first;
      for (const std::int32_t state : states) {
        if (states.size() == 1 && pomdp.outcomes(state, action).size() == 1) continue;
        for (const Outcome& outcome : pomdp.outcomes(state, action)) {
          if (!outcome.ends)
            unite(numbers_[first.try_emplace(runtime::mix(signal(outcome)), outcome.next).first->second],
                  numbers_[outcome.next]);
        }
      }
    }
  };
  for (const Belief& belief : start) {
    std::vector<std::int32_t> states;
    for (const auto& [state, weight] : belief) states.push_back(state);
    follow(states);
  }
  for (std::int32_t state = 0; state < pomdp.states; ++state) follow({&state, 1});
  for (; !waiting.empty(); waiting.pop_front()) {
    is_waiting[waiting.front()] = false;
    follow(std::vector(sets[waiting.front()]));
  }
  for (std::int32_t next = 0; const std::vector<std::int32_t>& set : sets) {
    for (const std::int32_t state : set) numbers_[state] = next;
    next += set.empty() ? 0 : 1;
  }
  list_members();
}

Blocks::Blocks(const Pomdp& pomdp, std::vector<std::int32_t> numbers) : numbers_(std::move(numbers)) {
  number_menus(pomdp);
  list_members();
}

void Blocks::number_menus(const Pomdp& pomdp) {
  std::map<std::vector<bool>, std::int32_t> known;
  std::vector<bool> menu(pomdp.actions);
  for (std::int32_t state = 0; state < pomdp.states; ++state) {
    for (State action = 0; action < pomdp.actions; ++action) menu[action] = pomdp.prior(state, action) > 0;
    menus_.push_back(known.try_emplace(menu, static_cast<std::int32_t>(known.size())).first->second);
  }
}

void Blocks::list_members() {
  starts_.assign(std::ranges::max(numbers_) + 2, 0);
  for (const std::int32_t block : numbers_) positions_.push_back(static_cast<std::int32_t>(starts_[block + 1]++));
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  members_.resize(numbers_.size());
  for (std::int32_t state = 0; state < std::ssize(numbers_); ++state)
    members_[starts_[of(state)] + position(state)] = state;
}

std::int32_t Blocks::of(const Belief& belief) const {
  const std::int32_t first = of(belief[0].first);
  return std::ranges::all_of(belief, [&](const auto& entry) { return of(entry.first) == first; }) ? first : -1;
}

}  // namespace qbn::decision
