#include "compiler/infer/clauses/learner.h"

#include <algorithm>
#include <utility>

namespace qbn::clauses {

Learner::Learner(Var variables)
    : activity(variables),
      watches_(2 * variables),
      values_(2 * variables),
      levels_(variables),
      reasons_(variables),
      seen_(variables) {
  trail_.reserve(variables);
}

Learner::Ref Learner::store(std::span<const Lit> clause, std::uint32_t glue) {
  const auto ref = static_cast<Ref>(arena_.size());
  arena_.insert(arena_.end(), {static_cast<std::uint32_t>(clause.size()), glue});
  arena_.insert(arena_.end(), clause.begin(), clause.end());
  watch(ref);
  return ref;
}

void Learner::watch(Ref clause) {
  const std::span lits = literals(clause);
  for (std::size_t i = 0; i < 2 && lits.size() > 1; ++i)
    watches_[lits[i]].push_back({lits[1 - i], clause, lits.size() == 2});
}

Learner::Ref Learner::add(const Clause& clause) {
  work += 2 + clause.size();
  const Ref ref = store({clause.data(), clause.size()}, 0);
  if (clause.size() > 1) return ref;
  if (clause.empty() || is_false(clause[0])) conflict_ = ref;
  if (conflict_ == none && is_open(clause[0])) assign(clause[0], ref);
  return ref;
}

void Learner::remove(Ref clause) {
  for (const Lit lit : literals(clause).first(2)) {
    work += watches_[lit].size() / 8;
    std::erase_if(watches_[lit], [&](const Watch& each) { return each.clause == clause; });
  }
}

void Learner::assign(Lit lit, Ref reason) {
  values_[lit] = 1;
  values_[negation(lit)] = -1;
  levels_[var_of(lit)] = level();
  reasons_[var_of(lit)] = reason;
  trail_.push_back(lit);
}

void Learner::decide(Lit lit) {
  starts_.push_back(trail_.size());
  assign(lit, none);
}

bool Learner::propagate() {
  while (conflict_ == none && propagated_ < trail_.size()) {
    const Lit failed = negation(trail_[propagated_++]);
    std::vector<Watch>& list = watches_[failed];
    work += 1 + list.size() / 4;
    auto kept = list.begin();
    auto next = list.begin();
    while (next != list.end()) {
      Watch& own = *kept++ = *next++;
      if (is_true(own.other)) continue;
      if (!own.is_binary) {
        ++work;
        const std::span lits = literals(own.clause);
        own.other = lits[0] ^ lits[1] ^ failed;
        if (is_true(own.other)) continue;
        const auto other = std::find_if(lits.begin() + 2, lits.end(), [&](Lit lit) { return !is_false(lit); });
        if (other != lits.end()) {
          lits[0] = own.other;
          lits[1] = std::exchange(*other, failed);
          watches_[lits[1]].push_back(*--kept);
          continue;
        }
      }
      if (is_false(own.other)) {
        conflict_ = own.clause;
        break;
      }
      assign(own.other, own.clause);
    }
    list.erase(kept, next);
  }
  return conflict_ == none;
}

void Learner::backtrack(std::size_t to) {
  if (to >= level()) return;
  for (const Lit lit : std::span(trail_).subspan(starts_[to])) values_[lit] = values_[negation(lit)] = 0;
  trail_.resize(propagated_ = starts_[to]);
  starts_.resize(to);
  conflict_ = none;
}

bool Learner::is_redundant(Lit lit, int depth) {
  enum : std::uint8_t { Unknown, Implied, Needed };
  const Var var = var_of(lit);
  if (depth > 0 && (seen_[var] != Unknown || levels_[var] == 0)) return seen_[var] != Needed;
  if (reasons_[var] == none || depth > 20) return false;
  ++work;
  const bool is_implied = std::ranges::all_of(
      literals(reasons_[var]), [&](Lit other) { return var_of(other) == var || is_redundant(other, depth + 1); });
  if (depth > 0) seen_[touched_.emplace_back(var)] = is_implied ? Implied : Needed;
  return is_implied;
}

// Resolves until one literal of the latest level is left: the first unique implication point.
void Learner::learn() {
  draft_.assign(1, 0);
  std::size_t open = 0;
  auto place = trail_.end();
  for (Ref reason = conflict_;; reason = reasons_[var_of(*place)]) {
    for (const Lit lit : literals(reason)) {
      const Var var = var_of(lit);
      if (levels_[var] == 0 || std::exchange(seen_[var], 1) != 0) continue;
      ++activity[touched_.emplace_back(var)];
      levels_[var] == level() ? void(++open) : draft_.push_back(lit);
    }
    if (open == 0) break;
    while (seen_[var_of(*--place)] == 0) {
    }
    if (--open == 0) break;
  }
  const bool has_point = place != trail_.end();
  if (has_point) draft_[0] = negation(*place);
  draft_.erase(std::remove_if(draft_.begin() + 1, draft_.end(), [&](Lit lit) { return is_redundant(lit, 0); }),
               draft_.end());
  work += 3 * touched_.size();
  for (const Var var : touched_) seen_[var] = 0;
  touched_.clear();
  // Without one, the clause in conflict is itself all that there is to learn.
  if (!has_point) return;
  std::sort(draft_.begin() + 1, draft_.end(),
            [&](Lit a, Lit b) { return std::pair(levels_[var_of(a)], a) > std::pair(levels_[var_of(b)], b); });
  std::uint32_t glue = 1;
  for (std::size_t i = 1; i < draft_.size(); ++i)
    glue += levels_[var_of(draft_[i])] != levels_[var_of(draft_[i - 1])] ? 1 : 0;
  asserting_.push_back(learnt_.emplace_back(store(draft_, glue)));
  if (learnt_.size() > most_learnt_) forget();
}

void Learner::recall() {
  std::erase_if(asserting_, [&](Ref clause) {
    const std::span lits = literals(clause);
    ++work;
    if (lits.size() > 1 && !is_false(lits[1])) return true;
    if (is_true(lits[0])) return false;
    if (!std::ranges::all_of(lits.subspan(1), [&](Lit lit) { return is_false(lit); })) return true;
    is_false(lits[0]) ? void(conflict_ = clause) : assign(lits[0], clause);
    return false;
  });
}

void Learner::forget() {
  constexpr std::uint32_t always_kept = 3;
  std::vector<std::uint32_t> glues;
  for (const Ref clause : learnt_) glues.push_back(arena_[clause + 1]);
  std::ranges::nth_element(glues, glues.begin() + std::ssize(glues) / 3);
  const std::uint32_t most_glue = std::max(always_kept, glues[glues.size() / 3]);
  std::vector<Ref*> held{&conflict_};
  for (Ref& clause : asserting_) held.push_back(&clause);
  for (const Lit lit : trail_) held.push_back(&reasons_[var_of(lit)]);
  std::ranges::sort(held, {}, [](const Ref* ref) { return *ref; });

  const Ref first = learnt_[0];
  const Ref recent = learnt_[learnt_.size() - learnt_.size() / 5];
  for (std::vector<Watch>& list : watches_)
    std::erase_if(list, [&](const Watch& each) { return each.clause >= first; });
  const std::vector<std::uint32_t> old(arena_.begin() + first, arena_.end());
  arena_.resize(first);
  auto holder = std::ranges::find_if(held, [&](const Ref* ref) { return *ref >= first; });
  for (const Ref clause : std::exchange(learnt_, {})) {
    const std::uint32_t* own = &old[clause - first];
    const auto is_held = [&] { return holder != held.end() && **holder == clause; };
    if (own[1] > most_glue && clause < recent && !is_held()) continue;
    learnt_.push_back(store({own + header, own[0]}, own[1]));
    for (; is_held(); ++holder) **holder = learnt_.back();
  }
  work += old.size() + watches_.size();
  most_learnt_ = std::max(most_learnt_ + 300, learnt_.size() * 3 / 2);
}

}  // namespace qbn::clauses
