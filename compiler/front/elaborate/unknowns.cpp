// The Evaluator's part that names numbers to learn. A `?` that a constant, an argument or a loop
// variable holds is one number wherever that name is used. When refitting, so is a written fraction.
#include "compiler/front/elaborate/evaluator.h"

namespace qbn::elaborate {

Value Evaluator::named(Value value) {
  if (pinned != nullptr || has_unknowns_) name_unknowns(value, value.location);
  return value;
}

bool Evaluator::name_unknowns(Value& value, Location holder) {
  const auto level = descend(value.location);
  const auto add_name = [&](Open open) {
    open.number.name = static_cast<std::int32_t>(unknowns.size());
    unknowns.push_back({value.location, open.holder});
    value = share(open, value.location);
    return true;
  };
  if (const auto* open = value.as<Open>()) return !open->number.is_named() && add_name(*open);
  if (const auto* number = value.as<double>()) {
    return pinned != nullptr && *number > 0 && *number < 1 && holder.source != nullptr &&
           !pinned->contains(Unlearnable(holder)) && add_name({{}, *number, holder});
  }
  // Walking a long list again at each call that passes it on would be quadratic.
  const bool names_all = pinned == nullptr || (holder.source != nullptr && !pinned->contains(Unlearnable(holder)));
  const auto name_inside = [&](const auto& shared, auto items, auto value_of) {
    if (shared.is_named) return false;
    auto copy = shared;
    copy.is_named = names_all;
    bool changed = false;
    for (auto& item : copy.*items) changed = name_unknowns(std::invoke(value_of, item), holder) || changed;
    shared.is_named = names_all && !changed;
    if (changed) value = share(std::move(copy), value.location);
    return changed;
  };
  if (const auto* record = value.as<Record>()) return name_inside(*record, &Record::entries, &Record::Entry::value);
  const auto* list = value.as<List>();
  return list != nullptr && list->family == nullptr && name_inside(*list, &List::items, std::identity{});
}

}  // namespace qbn::elaborate
