// Keeps what the agent knows for certain out of its belief. A block is a set of states that it may come to confuse, so
// every belief lies within one, and a plan needs values for that block alone. That finds the fully observed nodes of a
// factored model (Ong and others, 2010), and does as well for a flat one.
#pragma once

#include "compiler/infer/decision/pomdp.h"

namespace qbn::decision {

class Blocks {
 public:
  /// A `start` may lie across blocks, but what follows it does not.
  Blocks(const Pomdp& pomdp, std::span<const Belief> start);
  /// From `of` for each state, as it was saved.
  Blocks(const Pomdp& pomdp, std::vector<std::int32_t> numbers);

  [[nodiscard]] std::size_t count() const { return starts_.size() - 1; }
  [[nodiscard]] std::int32_t of(std::int32_t state) const { return numbers_[state]; }
  /// -1 if it lies across several.
  [[nodiscard]] std::int32_t of(const Belief& belief) const;
  [[nodiscard]] std::int32_t position(std::int32_t state) const { return positions_[state]; }
  [[nodiscard]] std::span<const std::int32_t> members(std::int32_t block) const {
    return std::span(members_).subspan(starts_[block], starts_[block + 1] - starts_[block]);
  }

  /// All that the agent learns from an outcome: what its sensors show, and which actions are allowed next.
  [[nodiscard]] std::int64_t signal(const Outcome& outcome) const {
    return std::int64_t{menus_[outcome.next]} << 32U | outcome.observation;
  }

 private:
  void number_menus(const Pomdp& pomdp);
  void list_members();

  std::vector<std::int32_t> menus_;  ///< By state: a number for its set of allowed actions.
  std::vector<std::int32_t> numbers_;
  std::vector<std::int32_t> positions_;
  std::vector<std::int32_t> members_;
  std::vector<std::size_t> starts_;
};

}  // namespace qbn::decision
