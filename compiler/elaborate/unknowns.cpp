// The Evaluator's part that names numbers to learn. A `?` that a constant, an argument or a loop
// variable holds is one number wherever that name is used. When refitting, so is a written fraction.
#include "compiler/elaborate/evaluator.h"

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
  bool changed = false;
  if (value.is<List>() && value.as<List>()->family == nullptr) {
    List list = *value.as<List>();
    for (Value& item : list.items) changed = name_unknowns(item, holder) || changed;
    if (changed) value = share(std::move(list), value.location);
  } else if (value.is<Record>()) {
    Record record = *value.as<Record>();
    for (Record::Entry& entry : record.entries) changed = name_unknowns(entry.value, holder) || changed;
    if (changed) value = share(std::move(record), value.location);
  }
  return changed;
}

}  // namespace qbn::elaborate
