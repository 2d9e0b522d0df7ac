#include "compiler/front/elaborate/types.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compiler/support/limits.h"
#include "compiler/support/text.h"

namespace qbn::elaborate {

Value Types::constant(std::string_view name, Location location) {
  if (const auto known = codes_.find(name); known != codes_.end())
    return {Symbol{known->first, known->second}, location};
  if (name == "true" || name == "false") return {name == "true", location};
  if (const auto number = parse_number(name); number && std::abs(*number) <= 0x1p53 && number_text(*number) == name) {
    return {*number, location};
  }
  const double code = first_symbol_code + symbol_code_step * static_cast<double>(symbols_.size());
  codes_.emplace(symbols_.emplace_back(name), code);
  return {Symbol{symbols_.back(), code}, location};
}

std::string Types::spelling(double code) const {
  if (!std::isfinite(code)) return "a division by zero";
  const double position = (code - first_symbol_code) / symbol_code_step;
  if (position < 0 || position >= static_cast<double>(symbols_.size())) return number_text(code);
  return symbols_[static_cast<std::size_t>(position)];
}

TypePtr Types::boolean() {
  if (!boolean_) boolean_ = make({Value{false, {}}, Value{true, {}}});
  return boolean_;
}

TypePtr Types::of(const Value& collection) {
  if (const auto* type = std::get_if<TypePtr>(&collection.data)) return *type;
  if (!is_collection(collection)) mismatch(collection, "a type");
  const std::size_t size = length_of(collection);
  if (size == 0) fail(collection.location, "a type needs at least one state");
  if (size > limits::states) exceed(collection.location, limits::states, "states in a type");
  if (const auto* range = collection.as<Range>()) {
    TypePtr& type = ranges_[{range->low, range->high}];
    if (!type) type = make(items_of(collection));
    return type;
  }
  std::vector<std::string> names;
  for (const Value& state : collection.as<List>()->items) names.push_back(spelling_of(state));
  TypePtr& type = listed_[std::move(names)];
  if (!type) type = make(collection.as<List>()->items);
  return type;
}

TypePtr Types::of(const std::vector<std::string>& names, const Intervals& intervals, Location location) {
  // Types may share their labels and differ in their edges.
  std::vector<std::string> key = names;
  if (intervals != intervals_named(names))
    key.insert(key.end(), {"", fmt::format("{}", fmt::join(names_of(intervals), ""))});
  TypePtr& type = listed_[std::move(key)];
  if (type) return type;
  std::vector<Value> states;
  states.reserve(names.size());
  for (const std::string& name : names) states.push_back(constant(name, location));
  return type = make(states, intervals);
}

TypePtr Types::make(const std::vector<Value>& states, Intervals intervals) {
  states_made_ += states.size();
  if (states_made_ > limits::all_states) exceed(states[0].location, limits::all_states, "states in all types");
  std::vector<std::string> names;
  auto codes = std::make_shared<std::vector<double>>();
  for (const Value& state : states) {
    names.push_back(spelling_of(state));
    if (!state.is<Symbol>() && std::abs(to_number(state)) > 0x1p53)
      exceed(state.location, 1ULL << 53U, "on the size of a state");
    codes->push_back(code_of(state));
  }
  StateOfValue state_of(*codes);
  const auto twin = std::ranges::adjacent_find(state_of.sorted(), {}, &std::pair<double, State>::first);
  if (twin != state_of.sorted().end()) {
    fail(states[twin[1].second].location, "the state {} is listed twice", names[twin[1].second]);
  }
  const Sort sort = std::ranges::any_of(states, &Value::is<Symbol>) ? Sort::Symbol
                    : std::ranges::all_of(states, &Value::is<bool>) ? Sort::Truth
                                                                    : Sort::Number;
  return &types_.emplace_back(StateType{std::make_shared<const Domain>(std::move(names), std::move(intervals)),
                                        std::move(codes), std::move(state_of), sort});
}

}  // namespace qbn::elaborate
