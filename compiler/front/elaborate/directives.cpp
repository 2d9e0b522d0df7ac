#include "compiler/front/elaborate/directives.h"

#include <algorithm>
#include <cmath>

#include "compiler/support/limits.h"
#include "compiler/support/text.h"

namespace qbn::elaborate {
namespace {

/// The expression as written, with the variables of the loops around it.
std::string text_of(const Placed& placed) {
  std::vector<std::string> variables;
  for (const Scope* at = placed.scope; at != nullptr; at = at->parent) {
    if (at->names != nullptr || !is_constant_scalar(at->value)) continue;
    variables.insert(variables.begin(), fmt::format("{}={}", at->variable, spelling_of(at->value)));
  }
  const std::string_view written = placed.statement->expressions[0].location.text();
  return variables.empty() ? std::string(written) : fmt::format("{} (with {})", written, listing(variables));
}

ExprPtr both(const ExprPtr& condition, const ExprPtr& more) {
  return condition->operation == Operation::Constant ? more : make_expr(Operation::And, {condition, more});
}

/// A node stands for the name of its state, and a list for its items in turn.
void add_pieces(const Value& value, const ExprPtr& condition, const Types& types, Caption& caption) {
  if (caption.pieces.size() > limits::list_length) exceed(value.location, limits::list_length, "pieces in a text");
  const auto add_either = [&](const ExprPtr& test, const Value& yes, const Value& no) {
    add_pieces(yes, both(condition, test), types, caption);
    if (!is_collection(no) || length_of(no) > 0) add_pieces(no, both(condition, make_not(test)), types, caption);
  };
  const auto* formula = value.as<Formula>();
  if (is_collection(value)) {
    for (std::size_t i = 0; i < length_of(value); ++i) add_pieces(item_of(value, i), condition, types, caption);
  } else if (const auto* choice = value.as<Choice>()) {
    add_either(choice->condition, choice->yes, choice->no);
  } else if (formula != nullptr && formula->expr->operation == Operation::If) {
    const std::vector<ExprPtr>& parts = formula->expr->operands;
    add_either(parts[0], from_expr(parts[1], formula->sort, value.location),
               from_expr(parts[2], formula->sort, value.location));
  } else if (formula != nullptr && formula->expr->operation == Operation::Lookup) {
    const std::vector<double>& codes = *formula->expr->values;
    const auto states = static_cast<State>(codes.size());
    for (State state = 0; state < states; ++state) {
      caption.pieces.push_back({both(condition, make_state_test(formula->expr->node, states, state)),
                                formula->type                  ? formula->type->domain->name(state)
                                : formula->sort == Sort::Truth ? spelling_of({codes[state] != 0, value.location})
                                                               : types.spelling(codes[state])});
    }
  } else if (formula != nullptr && formula->expr->operation == Operation::Constant) {
    caption.pieces.push_back({condition, types.spelling(formula->expr->constant)});
  } else {
    if (!is_constant_scalar(value))
      mismatch(value, "a piece of text: a constant, a value that depends on one node, or an if or list of those");
    caption.pieces.push_back({condition, spelling_of(value)});
  }
}

/// `by_name` is filled when first needed.
void add_targets(const Value& value, const Network& network, std::vector<NodeId>& by_name, Query& query) {
  std::vector<NodeId>& targets = query.targets;
  const auto name_of = [&](NodeId node) -> const std::string& { return network.nodes[node].name; };
  std::vector<Value> items;
  flatten(value, items);
  for (const Value& item : items) {
    if (const auto* instance = item.as<Instance>()) {
      if (by_name.empty()) std::ranges::sort(by_name = network.all_nodes(), {}, name_of);
      const auto from = [&](char after) {
        return std::ranges::lower_bound(by_name, std::string(instance->name) + after, {}, name_of);
      };
      const auto first = targets.insert(targets.end(), from('.'), from('.' + 1));
      std::sort(first, targets.end());
    } else if (const auto caption = item.is<Symbol>() ? find_caption(network, item.as<Symbol>()->name) : std::nullopt) {
      query.captions.push_back(*caption);
    } else {
      if (!item.is<Formula>() || !item.as<Formula>()->type) mismatch(item, "a node");
      targets.push_back(item.as<Formula>()->expr->node);
    }
  }
}

Query read_query(const Placed& placed, const Network& network, Evaluator& evaluator) {
  using enum ast::Expression::Kind;
  const ast::Expression& written = placed.statement->expressions[0];
  if (written.kind != Name && written.kind != Call)
    fail(written.location, "expected a question, such as 'marginals(a, b)' or 'count'");
  Query query{std::string(written.text), {}, written.location};
  std::vector<NodeId> by_name;
  for (const ast::Expression& operand : written.operands) {
    const Value value = evaluator.evaluate(operand, *placed.scope);
    const auto* formula = value.as<Formula>();
    if (formula != nullptr && formula->sort == Sort::Truth && written.operands.size() == 1)
      query.condition = to_condition(value);
    if (query.condition && formula != nullptr && !formula->type) return query;
    add_targets(value, network, by_name, query);
  }
  if (query.targets.empty() && query.captions.empty() && !written.operands.empty())
    fail(written.location, "this question is about no nodes");
  remove_repeats(query.targets);
  return query;
}

Potential read_weight(const Value& value, const Network& network, Location location, std::span<State> scratch) {
  const ExprPtr weight = to_arithmetic(value);
  if (network.nodes.empty()) fail(location, "there are no nodes to weigh");
  Potential potential = tabulate(network, *weight, location, scratch);
  const auto wrong = std::ranges::find_if(potential.weights, [](double x) { return !std::isfinite(x) || x < 0; });
  if (wrong == potential.weights.end()) return potential;
  fail(location, "a weight is a finite number of at least 0, but this is {} where {}", *wrong,
       describe(network, potential.scope, combination_at(network, potential.scope, wrong - potential.weights.begin())));
}

std::string read_count(const Value& value) {
  const std::string digits = is_constant_scalar(value) ? spelling_of(value) : "";
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos) mismatch(value, "a count");
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
}

Assertion read_assertion(const Placed& placed, Evaluator& evaluator) {
  using enum ast::Expression::Kind;
  const ast::Expression& written = placed.statement->expressions[0];
  const bool compares =
      written.kind == Chain && written.operands.size() == 2 && written.operands[1].joined_by == ast::Operator::Equal;
  const ast::Expression& claim = compares ? written.operands[0] : written;
  if ((claim.kind != Name && claim.kind != Call) ||
      (compares ? claim.text != "count" : claim.text != "possible" && claim.text != "impossible")) {
    fail(written.location, "expected 'possible(E)', 'impossible(E)', 'count == N' or 'count(E) == N'");
  }
  std::vector<ExprPtr> conditions{make_constant(1)};
  for (const ast::Expression& operand : claim.operands)
    conditions.push_back(to_condition(evaluator.evaluate(operand, *placed.scope)));
  Assertion assertion{make_expr(Operation::And, std::move(conditions)), {}, written.location, text_of(placed)};
  if (claim.text == "impossible") assertion.count = "0";
  if (compares) {
    // A number this long would be rounded on its way through a double.
    const ast::Expression& count = written.operands[1];
    const bool is_digits = count.kind == Number &&
                           count.location.text().find_first_not_of("0123456789") == std::string::npos &&
                           count.number >= 0x1p53;
    assertion.count =
        is_digits ? std::string(count.location.text()) : read_count(evaluator.evaluate(count, *placed.scope));
  }
  return assertion;
}

}  // namespace

void add_directives(const Declarations& declarations, Evaluator& evaluator, Network& network, Report& report) {
  for (const Placed& placed : declarations.observations) {
    report.attempt([&] {
      const ast::Expression& written = placed.statement->expressions[0];
      const Value value = evaluator.evaluate(written, *placed.scope);
      const ExprPtr condition = to_condition(value);
      if (condition->operation == Operation::Constant && condition->constant != 0) return;
      if (const auto* formula = value.as<Formula>(); formula != nullptr && !formula->type && !formula->name.empty())
        return network.observations.push_back({condition, value.location, std::string(formula->name)});
      const auto fixed = fixed_state(*condition);
      network.observations.push_back(
          {condition, written.location,
           fixed ? describe(network, {{fixed->first}}, {{fixed->second}}) : text_of(placed)});
    });
  }
  for (const auto& [member, placed] : declarations.captions) {
    Caption& caption = network.captions.emplace_back(Caption{std::string(member->name)});
    report.attempt([&, placed = placed] {
      add_pieces(evaluator.evaluate(placed.statement->expressions[1], *placed.scope), make_constant(1),
                 evaluator.types(), caption);
    });
  }
  for (const Placed& placed : declarations.queries) {
    report.attempt([&] { network.queries.push_back(read_query(placed, network, evaluator)); });
  }
  std::vector<State> scratch(network.nodes.size());
  for (const Placed& placed : declarations.weights) {
    report.attempt([&] {
      const ast::Expression& written = placed.statement->expressions[0];
      network.potentials.push_back(
          read_weight(evaluator.evaluate(written, *placed.scope), network, written.location, scratch));
    });
  }
  for (const Placed& placed : declarations.assertions) {
    report.attempt([&] { network.assertions.push_back(read_assertion(placed, evaluator)); });
  }
}

}  // namespace qbn::elaborate
