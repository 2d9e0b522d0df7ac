// Nodes and their states, by number and by name.
#pragma once

#include <qbn/request.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/interval.h"

namespace qbn {

/// A state for each node of a Network.
using Assignment = std::span<const State>;

/// What the cells below `unobserved` stand for; see CaseTable::sets.
using StateSets = std::vector<std::vector<State>>;

constexpr bool is_set(State cell) { return cell < unobserved; }
constexpr std::size_t set_in(State cell) { return CaseTable::one_of(0) - cell; }

/// The evidence of one case: for each of some nodes a state, `unobserved`, or a set of states.
struct Row {
  std::span<const NodeId> nodes;
  std::span<const State> cells;
  const StateSets* sets = nullptr;

  [[nodiscard]] bool allows(std::size_t column, State state) const {
    const State cell = cells[column];
    return is_set(cell) ? std::ranges::count((*sets)[set_in(cell)], state) > 0 : cell == unobserved || cell == state;
  }
};

/// Finds names as people type them.
class NameIndex {
 public:
  /// The names must outlive the index.
  explicit NameIndex(std::vector<std::string_view> names);

  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;
  /// Also in another letter case, or as another spelling of a number, if only one name fits.
  [[nodiscard]] std::optional<std::size_t> find_loosely(std::string_view name) const;
  [[nodiscard]] std::span<const std::string_view> names() const { return names_; }

 private:
  struct Maps;

  std::vector<std::string_view> names_;
  std::shared_ptr<Maps> maps_;  ///< Null for a short list.
};

class Domain {
 public:
  /// The names are distinct. Those that spell their intervals need none beside them.
  explicit Domain(std::vector<std::string> names, Intervals intervals = {});
  Domain(const Domain&) = delete;
  Domain& operator=(const Domain&) = delete;

  [[nodiscard]] State size() const { return static_cast<State>(names_.size()); }
  [[nodiscard]] const std::string& name(State state) const { return names_[state]; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] std::optional<State> find(std::string_view name) const { return index_.find(name); }
  /// As in NameIndex, and a number also finds its interval.
  [[nodiscard]] std::optional<State> find_loosely(std::string_view name) const;
  /// By state, or empty.
  [[nodiscard]] const Intervals& intervals() const { return intervals_; }
  [[nodiscard]] std::optional<State> interval_of(double number) const;

  /// The message for a name that is not among the states of `owner`.
  [[nodiscard]] std::string no_such_state(std::string_view name, std::string_view owner) const;

 private:
  std::vector<std::string> names_;
  NameIndex index_;
  Intervals intervals_;
};

using DomainPtr = std::shared_ptr<const Domain>;

/// With the states "0", "1" and so on.
DomainPtr numbered_domain(State size);

/// Gives the offsets of some cells in a table one more variable, which varies slowest.
template <class Offset>
void extend_offsets(std::vector<Offset>& offsets, State states, std::size_t stride) {
  const std::size_t inner = offsets.size();
  offsets.resize(inner * states);
  for (std::size_t i = inner; i < offsets.size(); ++i) offsets[i] = offsets[i - inner] + static_cast<Offset>(stride);
}

/// Steps `digits` to the next combination below `sizes`, the last one fastest; false at the end.
inline bool next_combination(std::span<State> digits, std::span<const State> sizes) {
  for (std::size_t i = digits.size(); i-- > 0;) {
    if (++digits[i] < sizes[i]) return true;
    digits[i] = 0;
  }
  return false;
}

}  // namespace qbn
