#include "compiler/infer/logic/propagator.h"

#include <boost/iterator/counting_iterator.hpp>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace qbn {
namespace {

constexpr std::uint32_t no_cause = ~0U;
// Why a constraint is in the queue.
constexpr std::uint8_t waiting = 1;
constexpr std::uint8_t input_holds = 2;

constexpr std::uint64_t bit(State state) { return std::uint64_t{1} << (state % 64); }

/// Plain x86-64 has no instruction for this, and mostly a few bits are set or all of them.
int count_bits(std::uint64_t word) {
  if (~word == 0) return 64;
  int count = 0;
  for (; word != 0; word &= word - 1) ++count;
  return count;
}

}  // namespace

template <class T>
Propagator::ByVariable<T>::ByVariable(std::size_t variables, const std::vector<std::pair<Variable, T>>& entries)
    : items(entries.size()), starts(variables + 2) {
  for (const auto& entry : entries) ++starts[entry.first + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (const auto& [variable, item] : entries) items[starts[variable + 1]++] = item;
}

Propagator::Propagator(const FactorGraph& graph) : relations_(std::make_shared<Relations>()) {
  for (const State size : graph.sizes) {
    place_.push_back(words_.size());
    words_.push_back(size);
    for (State left = size; left > 0; left -= 64) words_.push_back(left >= 64 ? ~std::uint64_t{0} : bit(left) - 1);
  }
  place_.push_back(first_live_ = words_.size());
  std::vector<std::pair<Variable, Arc>> arcs;
  std::vector<std::pair<Variable, Watch>> watches;
  std::size_t literals = 0;
  for (const Factor& factor : graph.factors) literals += factor.scope.size();
  for (const Logic& logic : graph.logic) literals += logic.inputs.size() + 1;
  watches.reserve(literals);
  scopes_.reserve(literals);
  constraints_.reserve(graph.factors.size() + graph.logic.size());
  const auto begin_constraint = [&](const Relation* relation, std::uint64_t live) {
    constraints_.push_back(
        {relation, static_cast<std::uint32_t>(scopes_.size()), 0, static_cast<std::uint32_t>(tuple_order_.size())});
    words_.push_back(live);
  };
  const auto add_to_scope = [&](Literal literal, bool is_input) {
    watches.emplace_back(literal.variable,
                         Watch{static_cast<std::uint32_t>(constraints_.size() - 1), is_input, literal.states});
    scopes_.push_back(literal);
    ++constraints_.back().arity;
  };
  for (const Factor& factor : graph.factors) {
    const Relation* relation = relations_->of(graph, factor);
    if (relation == nullptr) continue;
    consistent_ = consistent_ && relation->count > 0;
    if (!relation->partners[0].empty()) {
      for (std::size_t side = 0; side < 2; ++side) {
        arcs.emplace_back(changed_.emplace_back(factor.scope[side]),
                          Arc{factor.scope[1 - side], relation->most_conflicts[side], relation->partners[side].data()});
      }
      continue;
    }
    begin_constraint(relation, relation->count);
    for (const Variable variable : factor.scope) add_to_scope({variable, 0}, false);
    for (std::size_t t = 0; t < relation->count && relation->supports.empty(); ++t) tuple_order_.push_back(t);
  }
  wakes_.assign(constraints_.size(), {.queued = waiting});
  for (const Logic& logic : graph.logic) {
    begin_constraint(nullptr, 1);
    constraints_.back().at_most_one = logic.at_most_one;
    constraints_.back().has_output = logic.output.has_value();
    for (const Literal input : logic.inputs) add_to_scope(input, true);
    if (logic.output) add_to_scope(*logic.output, false);
    const bool holds = std::ranges::any_of(logic.inputs, [&](Literal input) { return truth(input) == Truth::True; });
    wakes_.push_back({.queued = holds ? input_holds : waiting});
  }
  arcs_ = {graph.sizes.size(), arcs};
  watches_ = {graph.sizes.size(), watches};
  queue_.resize(constraints_.size());
  std::iota(queue_.begin(), queue_.end(), 0);
  std::ranges::sort(changed_);
  changed_.erase(std::unique(changed_.begin(), changed_.end()), changed_.end());
  consistent_ = consistent_ && propagate();
  trail_.clear();
}

State Propagator::first(Variable variable, State from) const {
  const std::uint64_t* words = &words_[place_[variable] + 1];
  std::uint64_t mask = ~(bit(from) - 1);
  for (std::uint32_t w = from / 64; w < word_count(variable); ++w, mask = ~std::uint64_t{0}) {
    if ((words[w] & mask) != 0) return static_cast<State>(64 * w) + std::countr_zero(words[w] & mask);
  }
  return unobserved;
}

void Propagator::undo(Mark mark) {
  for (const std::uint32_t id : queue_) wakes_[id].queued = 0;
  queue_.clear();
  changed_.clear();
  work += trail_.size() - mark;
  for (; trail_.size() > mark; trail_.pop_back()) words_[trail_.back().first] = trail_.back().second;
}

void Propagator::commit() {
  trail_.clear();
  for (std::uint32_t id = 0; id < constraints_.size(); ++id) {
    Constraint& constraint = constraints_[id];
    if (is_table(id) || !is_open(id)) continue;
    Literal* const first = scopes_.data() + constraint.scope;
    Literal* const output = first + constraint.arity - (constraint.has_output ? 1 : 0);
    Literal* end = std::remove_if(first, output, [&](Literal input) { return truth(input) == Truth::False; });
    if (constraint.has_output) *end++ = *output;
    constraint.arity = end - first;
  }
  std::uint32_t kept = 0;
  for (Variable variable = 0; variable + 1 < std::ssize(place_); ++variable) {
    const std::span<const Watch> own = watches(variable);
    watches_.starts[variable] = kept;
    for (const Watch watch : own) {
      if (is_open(watch.constraint)) watches_.items[kept++] = watch;
    }
  }
  watches_.starts[place_.size() - 1] = kept;
}

bool Propagator::close(std::uint32_t id) {
  set(first_live_ + id, 0);
  return true;
}

bool Propagator::narrow(Variable variable, const std::uint64_t* kept, std::uint32_t cause) {
  const std::uint32_t place = place_[variable];
  const std::uint64_t before = words_[place + 1];
  std::uint64_t left = words_[place];
  for (std::uint32_t w = 0; w < word_count(variable); ++w) {
    const std::uint64_t lost = words_[place + 1 + w] & ~kept[w];
    if (lost == 0) continue;
    left -= count_bits(lost);
    set(place + 1 + w, words_[place + 1 + w] ^ lost);
  }
  if (left == words_[place]) return true;
  set(place, left);
  if (left == 0) return false;
  wake(variable, before, cause);
  return true;
}

// `before` is the variable's first word before it was narrowed.
void Propagator::wake(Variable variable, std::uint64_t before, std::uint32_t cause) {
  if (!arcs(variable).empty()) changed_.push_back(variable);
  const std::uint64_t left = words_[place_[variable] + 1];
  for (const auto& [id, is_input, states] : watches(variable)) {
    // Logic cares only when a literal is decided.
    const Truth now = truth_in(left, states);
    if ((states != 0 && now == truth_in(before, states)) || id == cause) continue;
    auto& [watched, queued] = wakes_[id];
    const bool is_watched = watched[0] == Wake::any || watched[0] == variable || watched[1] == variable;
    if ((is_input && now == Truth::False && !is_watched) || !is_open(id)) continue;
    if (queued == 0) queue_.push_back(id);
    queued = std::max(queued, is_input && now == Truth::True ? input_holds : waiting);
  }
}

// This is `narrow` for the single word that a literal's variable has.
bool Propagator::make(Literal literal, bool holds, std::uint32_t cause) {
  const std::uint32_t place = place_[literal.variable];
  const std::uint64_t before = words_[place + 1];
  const std::uint64_t lost = before & (holds ? ~literal.states : literal.states);
  if (lost == 0) return true;
  set(place + 1, before ^ lost);
  set(place, words_[place] - count_bits(lost));
  if (lost == before) return false;
  wake(literal.variable, before, cause);
  return true;
}

bool Propagator::fix(Variable variable, State state) {
  scratch_.assign(word_count(variable), 0);
  scratch_[state / 64] = bit(state);
  return narrow(variable, scratch_.data(), no_cause);
}

bool Propagator::exclude(Variable variable, State state) {
  scratch_.assign(word_count(variable), ~std::uint64_t{0});
  scratch_[state / 64] = ~bit(state);
  return narrow(variable, scratch_.data(), no_cause);
}

bool Propagator::propagate() {
  for (std::size_t next = 0; next < queue_.size() || !changed_.empty();) {
    if (!changed_.empty()) {
      const Variable variable = changed_.back();
      changed_.pop_back();
      if (!follow_arcs(variable)) return false;
      continue;
    }
    const std::uint32_t id = queue_[next++];
    const bool some_input_holds = std::exchange(wakes_[id].queued, 0) == input_holds;
    const Constraint& constraint = constraints_[id];
    if (!is_open(id)) continue;
    const bool possible = constraint.relation != nullptr
                              ? (constraint.relation->supports.empty() ? filter_by_scan(id) : filter_by_masks(id))
                          : constraint.at_most_one ? filter_at_most_one(id)
                                                   : filter_any(id, some_input_holds);
    if (!possible) return false;
  }
  queue_.clear();
  return true;
}

bool Propagator::follow_arcs(Variable variable) {
  const State left = size(variable);
  const std::uint64_t states = words_[place_[variable] + 1];
  for (const auto& [other, most_conflicts, partners] : arcs(variable)) {
    if (left > most_conflicts) continue;
    std::uint64_t allowed = 0;
    for (std::uint64_t rest = states; rest != 0; rest &= rest - 1) allowed |= partners[std::countr_zero(rest)];
    if ((words_[place_[other] + 1] & ~allowed) != 0 && !narrow(other, &allowed, no_cause)) return false;
  }
  return true;
}

// An input that comes true says so through `some_input_holds`. So the scan only looks for open inputs: one keeps an
// open output open, and with two a true output forces nothing. Those stay open when search goes back, and are watched.
bool Propagator::filter_any(std::uint32_t id, bool some_input_holds) {
  const bool has_output = constraints_[id].has_output;
  const std::span<const Literal> inputs = scope(id).first(constraints_[id].arity - (has_output ? 1 : 0));
  const auto conclude = [&](bool holds) {
    return close(id) && (has_output ? make(scope(id).back(), holds, id) : holds);
  };
  if (some_input_holds) return conclude(true);
  const Truth output = has_output ? truth(scope(id).back()) : Truth::True;
  if (output == Truth::False)
    return close(id) && std::ranges::all_of(inputs, [&](Literal input) { return make(input, false, id); });
  const Literal* open = nullptr;
  for (const Literal& input : inputs) {
    if (truth(input) == Truth::False) continue;
    if (open != nullptr || output == Truth::Open) {
      wakes_[id].watched = {input.variable, (open != nullptr ? *open : input).variable};
      return true;
    }
    open = &input;
  }
  return open == nullptr ? conclude(false) : close(id) && make(*open, true, id);
}

bool Propagator::filter_at_most_one(std::uint32_t id) {
  const bool has_output = constraints_[id].has_output;
  const std::span<const Literal> inputs = scope(id).first(constraints_[id].arity - (has_output ? 1 : 0));
  std::array<std::size_t, 3> counts{};
  for (const Literal input : inputs) ++counts[static_cast<std::size_t>(truth(input))];
  const auto [failed, open, held] = counts;
  if (held > 1 || held + open <= 1)
    return close(id) && (has_output ? make(scope(id).back(), held <= 1, id) : held <= 1);
  const Truth output = has_output ? truth(scope(id).back()) : Truth::True;
  const bool forced = output == Truth::True ? held == 1 : output == Truth::False && held + open == 2;
  // Two inputs may be of one variable, so this stays awake to see what deciding them does.
  return !forced || std::ranges::all_of(inputs, [&](Literal input) {
    return truth(input) != Truth::Open || make(input, output == Truth::False, no_cause);
  });
}

// Compact-Table (Demeulenaere and others) in a single word, so it needs no state of its own.
bool Propagator::filter_by_masks(std::uint32_t id) {
  const Constraint& constraint = constraints_[id];
  const Relation& relation = *constraint.relation;
  const std::span<const Literal> scope = this->scope(id);
  std::uint64_t valid = ~std::uint64_t{0};
  const std::uint64_t* supports = relation.supports.data();
  for (std::size_t i = 0; i < scope.size(); supports += relation.sizes[i++]) {
    std::uint64_t reachable = 0;
    for (std::uint64_t left = words_[place_[scope[i].variable] + 1]; left != 0; left &= left - 1)
      reachable |= supports[std::countr_zero(left)];
    valid &= reachable;
  }
  if (valid == 0) return false;
  double combinations = 1;
  supports = relation.supports.data();
  for (std::size_t i = 0; i < scope.size(); supports += relation.sizes[i++]) {
    if (size(scope[i].variable) == 1) continue;
    const std::uint64_t before = words_[place_[scope[i].variable] + 1];
    std::uint64_t kept = before;
    for (std::uint64_t left = before; left != 0; left &= left - 1) {
      if ((supports[std::countr_zero(left)] & valid) == 0) kept ^= left & -left;
    }
    if (kept != before) narrow(scope[i].variable, &kept, id);
    combinations *= size(scope[i].variable);
  }
  if (combinations == std::popcount(valid)) set(first_live_ + id, 0);
  return true;
}

std::pair<std::size_t, std::size_t> Propagator::tuples_with_prefix(std::uint32_t id) const {
  const Relation& relation = *constraints_[id].relation;
  const std::span<const Literal> scope = this->scope(id);
  std::size_t begin = 0;
  std::size_t end = relation.count;
  for (std::size_t i = 0; i < scope.size() && size(scope[i].variable) == 1; ++i) {
    const auto from = [&](State state) {
      const auto is_below = [&](std::size_t t) { return relation.tuples[t * scope.size() + i] < state; };
      return *std::partition_point(boost::counting_iterator(begin), boost::counting_iterator(end), is_below);
    };
    const State state = first(scope[i].variable);
    std::tie(begin, end) = std::pair(from(state), from(state + 1));
  }
  return {begin, end};
}

// Simple tabular reduction (Ullmann): dead tuples move behind the live ones. Where the first variables are fixed, their
// few tuples are read instead, or trying each state of a wide parent would scan the whole table.
bool Propagator::filter_by_scan(std::uint32_t id) {
  const Constraint& constraint = constraints_[id];
  const std::span<const Literal> scope = this->scope(id);
  std::size_t words = 0;
  for (const auto [variable, states] : scope) words += word_count(variable);
  scratch_.assign(words, 0);
  const auto note_if_valid = [&](std::size_t t) {
    const State* tuple = &constraint.relation->tuples[t * scope.size()];
    for (std::size_t i = 0; i < scope.size(); ++i) {
      if (!has(scope[i].variable, tuple[i])) return false;
    }
    std::uint64_t* seen = scratch_.data();
    for (std::size_t i = 0; i < scope.size(); seen += word_count(scope[i++].variable))
      seen[tuple[i] / 64] |= bit(tuple[i]);
    return true;
  };
  std::uint64_t live = words_[first_live_ + id];
  std::uint64_t valid = 0;
  const auto [begin, end] = tuples_with_prefix(id);
  // A scan of the live tuples also shortens later scans, so the range must be several times smaller to win.
  // Testing a tuple takes about a quarter as long as a change, which is the unit of `work`.
  if (4 * (end - begin) < live) {
    work += (end - begin) / 4;
    for (std::size_t t = begin; t < end; ++t) valid += note_if_valid(t) ? 1 : 0;
  } else {
    work += live / 4;
    std::uint32_t* order = tuple_order_.data() + constraint.order;
    while (valid < live) {
      if (note_if_valid(order[valid])) {
        ++valid;
      } else {
        std::swap(order[valid], order[--live]);
      }
    }
  }
  if (valid == 0) return false;
  double combinations = 1;
  const std::uint64_t* seen = scratch_.data();
  for (const auto [variable, states] : scope) {
    narrow(variable, seen, id);
    seen += word_count(variable);
    combinations *= size(variable);
  }
  set(first_live_ + id, combinations == static_cast<double>(valid) ? 0 : live);
  return true;
}

}  // namespace qbn
