// Picking one Value from among others, by a constant or by the states of nodes.
#pragma once

#include "compiler/front/elaborate/value.h"

namespace qbn::elaborate {

/// `yes` where the nodes meet `condition`, and otherwise `no`.
Value choose(const ExprPtr& condition, Value yes, Value no, Location location);

/// A list's item, counted from 1, or a record's value. A node may be the index.
Value subscript(const Value& container, const Value& index, Location location);

Value field_of(const Value& record, std::string_view name, Location location);

/// For an index that is a Formula: the values that it may have, and the choice among an option for each.
std::vector<Value> keys_of(const Value& index);
Value choose_among(const Value& index, std::span<const Value> options, Location location);

}  // namespace qbn::elaborate
