#include "compiler/front/elaborate/builtins.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <unordered_set>

#include "compiler/front/elaborate/operators.h"

namespace qbn::elaborate {
namespace {

const Value& only_argument(const Call& call) {
  if (call.arguments.size() != 1)
    fail(call.location, "{} takes one argument, not {}", call.name, call.arguments.size());
  return call.arguments[0];
}

std::vector<Value> all_items(const Call& call) {
  std::vector<Value> items;
  for (const Value& argument : call.arguments) flatten(argument, items);
  return items;
}

template <Operation operation>
Value of_one(const Call& call) {
  return apply_to_all(operation, std::span(&only_argument(call), 1), call.location);
}

template <Operation operation>
Value of_all(const Call& call) {
  const std::vector<Value> items = all_items(call);
  if (items.empty() && (operation == Operation::Min || operation == Operation::Max)) {
    fail(call.location, "{} of nothing has no value", call.name);
  }
  return apply_to_all(operation, items, call.location);
}

Value finite(double result, const Call& call) {
  if (!std::isfinite(result)) fail(call.location, "{} has no finite value here", call.name);
  return {result, call.location};
}

Value power(const Call& call) {
  if (call.arguments.size() != 2) fail(call.location, "pow takes a base and an exponent");
  return finite(std::pow(to_number(call.arguments[0]), to_number(call.arguments[1])), call);
}

Value states(const Call& call) {
  const Value& node = only_argument(call);
  if (!node.is<Formula>() || !node.as<Formula>()->type) mismatch(node, "a node");
  return {node.as<Formula>()->type, call.location};
}

Value distinct(const Call& call) {
  std::vector<Value> items = items_of(only_argument(call));
  std::unordered_set<std::string> seen;
  std::erase_if(items, [&](const Value& item) { return !seen.insert(spelling_of(item)).second; });
  return share(List{std::move(items)}, call.location);
}

Value normalise(const Call& call) {
  const Value& weights = only_argument(call);
  Record record{weights.is<Record>() ? weights.as<Record>()->entries : std::vector<Record::Entry>{}};
  List list{weights.is<Record>() ? std::vector<Value>{} : items_of(weights)};
  for (const Record::Entry& entry : record.entries) list.items.push_back(entry.value);
  const Value total = apply_to_all(Operation::Add, list.items, call.location);
  for (Value& item : list.items) item = apply_operator(ast::Operator::Divide, item, total, call.location);
  if (!weights.is<Record>()) return share(std::move(list), call.location);
  for (std::size_t i = 0; i < list.items.size(); ++i) record.entries[i].value = list.items[i];
  return share(std::move(record), call.location);
}

Value error(const Call& call) {
  std::string message;
  Location location = call.location;
  for (const Value& part : call.arguments) {
    message += is_constant_scalar(part) ? spelling_of(part) : describe(part);
    // The first part that was written elsewhere is what the message is about.
    const bool elsewhere = part.location.source != call.location.source;
    if (elsewhere && location.source == call.location.source) location = part.location;
  }
  throw Error(Status::Fault, location, std::move(message));
}

/// A weight on a list is a weight on each of its items.
void add_inputs(const Value& argument, const Value* weight, Causes& causes) {
  if (is_collection(argument)) {
    for (const Value& item : items_of(argument)) add_inputs(item, weight, causes);
  } else if (const auto* weighted = argument.as<Weighted>()) {
    if (weight != nullptr) fail(argument.location, "this parent has two weights");
    add_inputs(weighted->parent, &weighted->weight, causes);
  } else if (weight == nullptr && causes.kind == NoisyMax::Kind::Max) {
    fail(argument.location, "each cause of a noisy_max needs its distribution, as in 'cause @ [0.2, 0.5, 0.3]'");
  } else {
    to_condition(argument);
    causes.inputs.push_back({argument, weight != nullptr ? *weight : Value{1.0, argument.location}});
  }
}

template <NoisyMax::Kind kind>
Value causes_of(const Call& call) {
  Causes causes{kind};
  try_each(call.arguments, [&](const Value& argument) {
    add_inputs(argument, nullptr, causes);
    if (&argument == call.arguments.data()) causes.upstreams = causes.inputs.size();
  });
  if (kind == NoisyMax::Kind::Gate && call.arguments.size() != call.controllers + 1) {
    fail(call.location, "a gate has one upstream, and its controllers after 'unless': gate(up unless a, b)");
  }
  return share(std::move(causes), call.location);
}

/// It takes the same lists as `or` and `gate`, and has no use for their weights.
Value exclusive(const Call& call) {
  Causes causes{NoisyMax::Kind::Or};
  try_each(call.arguments, [&](const Value& argument) { add_inputs(argument, nullptr, causes); });
  std::vector<Value> parents(causes.inputs.size());
  std::ranges::transform(causes.inputs, parents.begin(), &Weighted::parent);
  return apply_to_all(Operation::AtMostOne, parents, call.location);
}

struct Builtin {
  std::string_view name;
  Value (*run)(const Call&);
};

constexpr std::array builtins{
    Builtin{"or", causes_of<NoisyMax::Kind::Or>},
    Builtin{"gate", causes_of<NoisyMax::Kind::Gate>},
    Builtin{"noisy_max", causes_of<NoisyMax::Kind::Max>},
    Builtin{"exclusive", exclusive},
    Builtin{"sum", of_all<Operation::Add>},
    Builtin{"min", of_all<Operation::Min>},
    Builtin{"max", of_all<Operation::Max>},
    Builtin{"all", of_all<Operation::And>},
    Builtin{"any", of_all<Operation::Or>},
    Builtin{"abs", of_one<Operation::Abs>},
    Builtin{"floor", of_one<Operation::Floor>},
    Builtin{"exp", [](const Call& call) { return finite(std::exp(to_number(only_argument(call))), call); }},
    Builtin{"log", [](const Call& call) { return finite(std::log(to_number(only_argument(call))), call); }},
    Builtin{"pow", power},
    Builtin{"len", [](const Call& call) { return finite(static_cast<double>(length_of(only_argument(call))), call); }},
    Builtin{"states", states},
    Builtin{"distinct", distinct},
    Builtin{"normalise", normalise},
    Builtin{"error", error},
};

}  // namespace

std::optional<Value> call_builtin(const Call& call) {
  const auto* const found = std::ranges::find(builtins, call.name, &Builtin::name);
  if (found == builtins.end()) return std::nullopt;
  return found->run(call);
}

std::vector<std::string_view> builtin_names() {
  std::vector<std::string_view> names(builtins.size());
  std::ranges::transform(builtins, names.begin(), &Builtin::name);
  return names;
}

}  // namespace qbn::elaborate
