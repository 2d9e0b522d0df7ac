#include "compiler/ir/domain.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "compiler/support/text.h"

namespace qbn {

namespace {

constexpr std::size_t ambiguous = ~std::size_t{0};

/// Equal for names that `find_loosely` takes for the same.
std::string loose_key(std::string_view name) {
  const std::optional<double> number = parse_number(name);
  return number ? number_text(*number) : fold_case(name);
}

}  // namespace

struct NameIndex::Maps {
  std::unordered_map<std::string_view, std::size_t> exact;
  std::once_flag has_loose;
  std::unordered_map<std::string, std::size_t> loose;
};

NameIndex::NameIndex(std::vector<std::string_view> names) : names_(std::move(names)) {
  // Up to this length, comparing each name is quicker than building and asking a hash table.
  constexpr std::size_t short_list = 12;
  if (names_.size() <= short_list) return;
  maps_ = std::make_shared<Maps>();
  maps_->exact.reserve(names_.size());
  for (std::size_t i = 0; i < names_.size(); ++i) maps_->exact.emplace(names_[i], i);
}

std::optional<std::size_t> NameIndex::find(std::string_view name) const {
  if (!maps_) {
    const auto found = std::ranges::find(names_, name);
    return found == names_.end() ? std::nullopt : std::optional<std::size_t>(found - names_.begin());
  }
  const auto found = maps_->exact.find(name);
  return found == maps_->exact.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::size_t> NameIndex::find_loosely(std::string_view name) const {
  if (const auto exact = find(name)) return exact;
  const std::string key = loose_key(name);
  if (!maps_) {
    const auto fits = [&](std::string_view each) { return loose_key(each) == key; };
    const auto found = std::ranges::find_if(names_, fits);
    if (found == names_.end() || std::any_of(found + 1, names_.end(), fits)) return std::nullopt;
    return found - names_.begin();
  }
  std::call_once(maps_->has_loose, [&] {
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const auto [entry, is_new] = maps_->loose.try_emplace(loose_key(names_[i]), i);
      if (!is_new) entry->second = ambiguous;
    }
  });
  const auto found = maps_->loose.find(key);
  return found == maps_->loose.end() || found->second == ambiguous ? std::nullopt : std::optional(found->second);
}

Domain::Domain(std::vector<std::string> names, Intervals intervals)
    : names_(std::move(names)),
      index_({names_.begin(), names_.end()}),
      intervals_(intervals.empty() ? intervals_named(names_) : std::move(intervals)) {}

std::optional<State> Domain::find_loosely(std::string_view name) const {
  const std::optional<double> number = intervals_.empty() || find(name) ? std::nullopt : parse_number(name);
  if (number) return interval_of(*number);
  return index_.find_loosely(name);
}

std::optional<State> Domain::interval_of(double number) const {
  const auto found =
      std::ranges::partition_point(intervals_, [&](const Interval& each) { return each.is_below(number); });
  if (found == intervals_.end() || found->is_above(number)) return std::nullopt;
  return found - intervals_.begin();
}

DomainPtr numbered_domain(State size) {
  std::vector<std::string> names(size);
  for (State state = 0; state < size; ++state) names[state] = std::to_string(state);
  return std::make_shared<const Domain>(std::move(names));
}

std::string Domain::no_such_state(std::string_view name, std::string_view owner) const {
  if (!intervals_.empty() && parse_edge(name)) {
    return fmt::format("{} is in no interval of {}, which has {}", name, owner, listing(names_of(intervals_)));
  }
  return fmt::format("'{}' is not a state of {}, whose states are {}{}", name, owner, listing(names_),
                     suggestion(name, names_));
}

}  // namespace qbn
