#include "compiler/front/elaborate/builtins.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <unordered_set>

#include "compiler/front/elaborate/evaluator.h"
#include "compiler/front/elaborate/operators.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"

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

template <Operation operation>
Value transcendental(const Call& call) {
  if (operation != Operation::Power) only_argument(call);
  if (operation == Operation::Power && call.arguments.size() != 2)
    fail(call.location, "pow takes a base and an exponent");
  const auto depends_on_nodes = [](const Value& each) { return each.is<Formula>() || each.is<Choice>(); };
  if (std::ranges::any_of(call.arguments, depends_on_nodes))
    return apply_to_all(operation, {call.arguments.data(), call.arguments.size()}, call.location);
  return finite(apply(operation, to_number(call.arguments.front()), to_number(call.arguments.back())), call);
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

std::string words_for(const Value& part) {
  if (!is_collection(part)) return is_constant_scalar(part) ? spelling_of(part) : describe(part);
  std::vector<std::string> items;
  for (const Value& item : items_of(part)) items.push_back(words_for(item));
  return listing(items);
}

/// The arguments as one text, and its place. The first that was written in another file is what the text is about.
std::pair<std::string, Location> joined(const Call& call) {
  std::string text;
  Location location = call.location;
  for (const Value& part : call.arguments) {
    text += words_for(part);
    const bool elsewhere = part.location.source != call.location.source;
    if (elsewhere && location.source == call.location.source) location = part.location;
  }
  return {std::move(text), location};
}

Value error(const Call& call) {
  auto [message, location] = joined(call);
  throw Error(Status::Fault, location, std::move(message));
}

Value join(const Call& call, Evaluator& evaluator) {
  const auto [text, location] = joined(call);
  if (text.size() > limits::list_length) exceed(call.location, limits::list_length, "characters in a name");
  return evaluator.types().constant(text, location);
}

const Record& only_record(const Call& call) {
  const Value& argument = only_argument(call);
  if (!argument.is<Record>()) mismatch(argument, "a record");
  return *argument.as<Record>();
}

Value fields(const Call& call) {
  List keys;
  for (const Record::Entry& entry : only_record(call).entries) keys.items.push_back(entry.key);
  return share(std::move(keys), call.location);
}

Value fixed(const Call& call) {
  Record record = only_record(call);
  // A constant that a refit has opened is no number, and so gets pinned.
  for (const Record::Entry& entry : record.entries) to_number(entry.value);
  record.is_fixed = record.is_named = true;
  return share(std::move(record), call.location);
}

Value labelled(const Call& call) {
  if (call.arguments.size() != 2) fail(call.location, "labelled takes a condition and a text");
  const Value& label = call.arguments[1];
  if (!label.is<Symbol>()) mismatch(label, "a text");
  return {Formula{to_condition(call.arguments[0]), Sort::Truth, nullptr, label.as<Symbol>()->name}, label.location};
}

// For a `?` it gives a condition on the node that always holds, at the place of the `?`. That is how a
// learn::Corpus finds the node that an item of its lists belongs to.
Value seen(const Call& call, Evaluator& evaluator) {
  if (call.arguments.size() != 2) fail(call.location, "seen takes a node and its state");
  const Value& state = call.arguments[1];
  const auto* node = call.arguments[0].as<Formula>();
  if (node == nullptr || !node->type) mismatch(call.arguments[0], "a node");
  if (state.is<Any>()) return {true, call.location};
  const State states = node->type->domain->size();
  const auto* open = state.as<Open>();
  if (open == nullptr || !open->number.is_named() || open->holder.source != nullptr) {
    return from_expr(make_state_test(node->expr->node, states, state_in(*node->type, state, node->name)), Sort::Truth,
                     call.location);
  }
  const ExprPtr always = make_lookup(node->expr->node, std::make_shared<const std::vector<double>>(states, 1));
  return {Formula{always, Sort::Truth, nullptr, "?"}, evaluator.unknowns[open->number.name].location};
}

/// A weight on a list is a weight on each of its items.
void add_inputs(const Value& argument, const Value* weight, Causes& causes) {
  if (const auto* list = argument.as<List>()) {
    for (const Value& item : list->items) add_inputs(item, weight, causes);
  } else if (is_collection(argument)) {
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
  std::size_t inputs = 0;
  for (const Value& argument : call.arguments) inputs += argument.is<List>() ? length_of(argument) : 1;
  causes.inputs.reserve(inputs);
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

template <Law::Kind kind>
Value law(const Call& call) {
  const auto [first, second] = parameters_of(kind);
  if (call.arguments.size() != (second.empty() ? 1 : 2))
    fail(call.location, "write {}({}{}{})", call.name, first, second.empty() ? "" : ", ", second);
  return share(LawCall{kind, {call.arguments.begin(), call.arguments.end()}}, call.location);
}

Value intervals(const Call& call, Evaluator& evaluator) {
  const std::vector<Value> items = all_items(call);
  const bool has_labels = items.size() > 1 && items[1].is<Symbol>();
  std::vector<double> edges;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (has_labels && i % 2 == 1)
      names.push_back(spelling_of(items[i]));
    else
      edges.push_back(to_number(items[i]));
  }
  if (edges.size() > limits::states) exceed(call.location, limits::states, "states in a type");
  Intervals made = intervals_between(edges);
  if (made.empty() || names.size() == edges.size())
    fail(call.location,
         "intervals takes rising edges, as in intervals(0, 30, inf) or intervals(0, low, 30, high, inf)");
  if (!has_labels) names = names_of(made);
  return {evaluator.types().of(names, made, call.location), call.location};
}

struct Builtin {
  std::string_view name;
  Value (*run)(const Call&) = nullptr;
  Value (*run_with)(const Call&, Evaluator&) = nullptr;  ///< For one that needs more than its arguments.
};

constexpr std::array builtins{
    Builtin{"or", causes_of<NoisyMax::Kind::Or>},
    Builtin{"gate", causes_of<NoisyMax::Kind::Gate>},
    Builtin{"noisy_max", causes_of<NoisyMax::Kind::Max>},
    Builtin{"exclusive", exclusive},
    Builtin{"normal", law<Law::Kind::Normal>},
    Builtin{"lognormal", law<Law::Kind::Lognormal>},
    Builtin{"exponential", law<Law::Kind::Exponential>},
    Builtin{"gamma", law<Law::Kind::Gamma>},
    Builtin{"beta", law<Law::Kind::Beta>},
    Builtin{"poisson", law<Law::Kind::Poisson>},
    Builtin{"intervals", nullptr, intervals},
    Builtin{"sum", of_all<Operation::Add>},
    Builtin{"min", of_all<Operation::Min>},
    Builtin{"max", of_all<Operation::Max>},
    Builtin{"all", of_all<Operation::And>},
    Builtin{"any", of_all<Operation::Or>},
    Builtin{"abs", of_one<Operation::Abs>},
    Builtin{"floor", of_one<Operation::Floor>},
    Builtin{"exp", transcendental<Operation::Exp>},
    Builtin{"log", transcendental<Operation::Log>},
    Builtin{"pow", transcendental<Operation::Power>},
    Builtin{"len", [](const Call& call) { return finite(static_cast<double>(length_of(only_argument(call))), call); }},
    Builtin{"states", states},
    Builtin{"distinct", distinct},
    Builtin{"normalise", normalise},
    Builtin{"fields", fields},
    Builtin{"known", [](const Call& call) { return Value{!only_argument(call).is<Open>(), call.location}; }},
    Builtin{"fixed", fixed},
    Builtin{"labelled", labelled},
    Builtin{"seen", nullptr, seen},
    Builtin{"join", nullptr, join},
    Builtin{"error", error},
};

}  // namespace

std::optional<Value> call_builtin(const Call& call, Evaluator& evaluator) {
  const auto* const found = std::ranges::find(builtins, call.name, &Builtin::name);
  if (found == builtins.end()) return std::nullopt;
  return found->run != nullptr ? found->run(call) : found->run_with(call, evaluator);
}

std::vector<std::string_view> builtin_names() {
  std::vector<std::string_view> names(builtins.size());
  std::ranges::transform(builtins, names.begin(), &Builtin::name);
  return names;
}

}  // namespace qbn::elaborate
