#include "compiler/front/elaborate/row_reader.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "compiler/support/text.h"

namespace qbn::elaborate {

Value RowReader::resolve(const Value& value) const {
  if (const auto* choice = value.as<Choice>())
    return resolve(evaluate(*choice->condition, in_.scratch) != 0 ? choice->yes : choice->no);
  if (const auto* table = value.as<PatternTable>()) {
    return resolve(table->outcomes[find_row(in_.network, table->parents, table->layers, in_.scratch)]);
  }
  const auto* formula = value.as<Formula>();
  if (formula == nullptr) return value;
  const double code = evaluate(*formula->expr, in_.scratch);
  if (formula->sort != Sort::Symbol) return from_expr(make_constant(code), formula->sort, value.location);
  const State state = in_.type.state_of(code);
  if (state == unobserved)
    fail(value.location, "{}", node_.domain->no_such_state(in_.evaluator.types().spelling(code), node_.name));
  return {Symbol{node_.domain->name(state), code}, value.location};
}

// A `?` gives a stand-in above 0, which says only that the state is possible.
double RowReader::probability(const Value& value, State state) {
  const Value item = resolve(value);
  if (const auto* open = item.as<Open>()) {
    cells_.push_back({state, open->number, item.location});
    unknown_ = item;
    const bool is_written = open->holder.source != nullptr;
    if (is_written && !(open->written > 0 && open->written < 1)) mismatch(item, {});
    node_.quasi |= !is_written;
    return is_written ? open->written : 0.5;
  }
  const double p = to_number(item);
  if (p < 0 || p > 1 + 1e-4)
    fail(value.location, "a probability lies between 0 and 1, and {} does not", number_text(p));
  if (in_.evaluator.pinned != nullptr && p > 0 && p < 1) cells_.push_back({state, {}, item.location});
  return std::min(p, 1.0);
}

void RowReader::fill_pair(const Value& value, State yes, std::span<double> row) {
  row[yes] = probability(value, yes);
  row[1 - yes] = 1 - row[yes];
  if (cells_.empty()) return;
  const Unknown number = cells_[0].number;
  cells_.push_back({1 - yes, number.is_named() ? Open{number}.transformed(-1, 1).number : Unknown{}, {}});
}

void RowReader::fill_unknown(const Value& outcome, std::span<double> row) {
  const Open& open = *outcome.as<Open>();
  if (open.holder.source != nullptr || open.number.offset != 0 || open.number.slope != 1) mismatch(outcome, {});
  std::vector<NamedUnknown>& names = in_.evaluator.unknowns;
  if (open.number.is_named() && names[open.number.name].parts.empty()) {
    for (std::size_t state = 0; state < states_; ++state) {
      names[open.number.name].parts.push_back(static_cast<std::int32_t>(names.size()));
      names.push_back({.location = names[open.number.name].location, .whole = open.number.name});
    }
  }
  if (open.number.is_named() && names[open.number.name].parts.size() != states_) {
    fail(outcome.location, "elsewhere this is a distribution over {} states, but {} has {}",
         names[open.number.name].parts.size(), node_.name, states_);
  }
  for (State state = 0; state < std::ssize(row); ++state)
    cells_.push_back({state, {open.number.is_named() ? names[open.number.name].parts[state] : -1}, {}});
  std::ranges::fill(row, 0.5);
  unknown_ = outcome;
  node_.quasi = true;
}

void RowReader::finish(std::span<double> row, Location location) {
  if (!unknown_) return normalise_row(row, location);
  double fixed = std::accumulate(row.begin(), row.end(), 0.0);
  for (const OpenCell& cell : cells_) fixed -= row[cell.state];
  if (fixed > 1 - 1e-12)
    fail(location, "the probabilities already add up to {:.8g}, which leaves nothing to learn", fixed);
}

State RowReader::truth_state(bool truth, Location location) const {
  if (in_.type.sort != Sort::Truth || states_ != 2) {
    fail(location, "this is for a bool, but the states of {} are {}", node_.name, listing(node_.domain->names()));
  }
  return in_.type.state_of(truth ? 1 : 0);
}

bool RowReader::fill(const Value& outcome, std::span<double> row) {
  const auto* list = outcome.as<List>();
  if (outcome.is<Any>() || outcome.is<Uniform>()) {
    std::ranges::fill(row, outcome.is<Any>() ? 1 : 1 / static_cast<double>(states_));
    return outcome.is<Any>();
  }
  if (is_collection(outcome) && (list == nullptr || list->is_set)) {
    std::vector<Value> items;
    flatten(outcome, items);
    if (items.empty()) fail(outcome.location, "this leaves {} no possible state", node_.name);
    for (const Value& item : items) row[state_in(in_.type, resolve(item), node_.name)] = 1;
    return true;
  }
  if (list != nullptr) {
    if (list->items.size() != states_) {
      fail(outcome.location, "expected {} probabilities, one for each state of {} ({}), found {}", states_, node_.name,
           listing(node_.domain->names()), list->items.size());
    }
    for (State state = 0; state < std::ssize(row); ++state) row[state] = probability(list->items[state], state);
    finish(row, outcome.location);
  } else if (const auto* record = outcome.as<Record>()) {
    for (const Record::Entry& entry : record->entries) {
      const State state = state_in(in_.type, entry.key, node_.name);
      row[state] = probability(entry.value, state);
    }
    finish(row, outcome.location);
  } else if (const auto* causes = outcome.as<Causes>()) {
    noisy_max_row(noisy_max(*causes, outcome.location, false), in_.scratch, row);
  } else if (const auto* call = outcome.as<LawCall>()) {
    if (node_.domain->intervals().empty()) {
      fail(outcome.location, "this distribution is for a node of intervals, but the states of {} are {}", node_.name,
           listing(node_.domain->names()));
    }
    const Law law{call->kind,
                  {to_number(resolve(call->parameters.front())), to_number(resolve(call->parameters.back()))}};
    share_mass(law, node_.domain->intervals(), row, outcome.location);
  } else if ((outcome.is<double>() || outcome.is<Open>()) && in_.type.sort == Sort::Truth) {
    fill_pair(outcome, truth_state(true, outcome.location), row);
  } else if (outcome.is<Open>()) {
    fill_unknown(outcome, row);
  } else if (is_constant_scalar(outcome)) {
    row[state_in(in_.type, outcome, node_.name)] = 1;
  } else {
    mismatch(outcome, "a distribution");
  }
  return false;
}

void RowReader::keep_open_cells(std::size_t position) {
  if (!cells_.empty()) node_.open.push_back({position, std::exchange(cells_, {})});
}

void RowReader::read(const Value& outcome, std::span<double> row, std::size_t position) {
  cells_.clear();
  unknown_.reset();
  const bool quasi = fill(outcome, row);
  node_.quasi |= quasi;
  // A refit learns every row, except for the cells that an OpenRow leaves out.
  if (in_.evaluator.pinned != nullptr && outcome.is<Record>() && outcome.as<Record>()->is_fixed)
    return node_.open.push_back({position, {}});
  keep_open_cells(position);
}

void RowReader::read_sparse(const Value& outcome, std::vector<SparseTable::Entry>& entries) {
  const auto* record = outcome.as<Record>();
  if (record == nullptr) return void(entries.emplace_back(state_in(in_.type, outcome, node_.name), 1));
  std::map<State, double> given;
  for (const Record::Entry& entry : record->entries) {
    const State state = state_in(in_.type, entry.key, node_.name);
    given[state] = probability(entry.value, state);
  }
  std::vector<double> numbers;
  for (const auto& [state, p] : given) numbers.push_back(p);
  normalise_row(numbers, outcome.location);
  for (auto number = numbers.begin(); const auto& [state, p] : given) {
    if (*number++ > 0) entries.emplace_back(state, number[-1]);
  }
}

NoisyMax RowReader::noisy_max(const Causes& causes, Location location, bool own) {
  const bool is_gate = causes.kind == NoisyMax::Kind::Gate;
  const bool is_max = causes.kind == NoisyMax::Kind::Max;
  NoisyMax noisy{causes.kind, {}, std::vector<State>(states_), is_gate ? causes.upstreams : 0};
  std::iota(noisy.state_of_level.begin(), noisy.state_of_level.end(), 0);
  if (!is_max) noisy.state_of_level = {truth_state(is_gate, location), truth_state(!is_gate, location)};
  noisy.causes.reserve(causes.inputs.size());
  for (const auto& [parent, weight] : causes.inputs) {
    Cause cause{to_condition(parent), std::vector<double>(states_), weight.location};
    if (is_gate && noisy.causes.size() < causes.upstreams) cause.active = in_.evaluator.negations.of(cause.active);
    unknown_.reset();
    if (!is_max) fill_pair(weight, 1, cause.levels);
    if (is_max && fill(resolve(weight), cause.levels)) fail(weight.location, "a cause of a noisy_max needs numbers");
    if (!own && unknown_) mismatch(*unknown_, {});
    if (!own) cells_.clear();
    keep_open_cells(noisy.causes.size());
    noisy.causes.push_back(std::move(cause));
  }
  return noisy;
}

}  // namespace qbn::elaborate
