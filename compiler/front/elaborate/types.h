// Symbols and finite types. Equal ones are made once, however many nodes use them.
#pragma once

#include <deque>
#include <map>

#include "compiler/front/elaborate/value.h"
#include "compiler/support/name_map.h"

namespace qbn::elaborate {

class Types {
 public:
  /// What a state of this name is: "3" a number, "true" a truth value, anything else a symbol.
  Value constant(std::string_view name, Location location);
  /// How to write a formula's value.
  [[nodiscard]] std::string spelling(double code) const;

  TypePtr boolean();
  /// The type whose states are the items of a collection.
  TypePtr of(const Value& collection);
  /// That of a node from outside the language.
  TypePtr of(const Node& node) { return of(node.domain->names(), node.domain->intervals(), node.location); }
  TypePtr of(const std::vector<std::string>& names, const Intervals& intervals, Location location);

 private:
  TypePtr make(const std::vector<Value>& states, Intervals intervals = {});

  NameMap<double> codes_;
  std::deque<std::string> symbols_;
  std::deque<StateType> types_;
  std::map<std::vector<std::string>, TypePtr> listed_;
  std::map<std::pair<std::int64_t, std::int64_t>, TypePtr> ranges_;
  TypePtr boolean_ = nullptr;
  std::size_t states_made_ = 0;
};

}  // namespace qbn::elaborate
