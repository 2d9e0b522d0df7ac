#include "compiler/ir/logic.h"

#include <optional>

#include "compiler/ir/probabilities.h"

namespace qbn {
namespace {

/// A Literal has a bit for each state.
constexpr std::size_t most_states = 64;

bool is_logic(const Expr& expr) {
  return expr.operation == Operation::And || expr.operation == Operation::Or || expr.operation == Operation::AtMostOne;
}

std::uint64_t true_states(const std::vector<double>& values) {
  std::uint64_t states = 0;
  for (std::size_t state = 0; state < values.size(); ++state) states |= std::uint64_t{values[state] != 0} << state;
  return states;
}

}  // namespace

bool LogicBuilder::define(const Node& node, Variable variable) {
  if (node.states() != 2 || !node.learnt.empty()) return false;
  return match(
      node.distribution, [](const Table&) { return false; }, [](const SparseTable&) { return false; },
      [&](const NoisyMax& noisy) {
        if (!is_deterministic(noisy)) return false;
        std::vector<Literal> inputs;
        inputs.reserve(noisy.causes.size());
        for (const Cause& cause : noisy.causes) {
          if (cause.levels[1] > 0) inputs.push_back(literal(*cause.active));
        }
        add(false, std::move(inputs), Literal{variable, std::uint64_t{1} << noisy.state_of_level[1]});
        return true;
      },
      [&](const Function& function) {
        const std::vector<double>& values = *function.state_values;
        if (!is_logic(*function.value) || std::minmax(values[0], values[1]) != std::minmax(0.0, 1.0)) return false;
        add(*function.value, Literal{variable, true_states(values)});
        return true;
      });
}

bool LogicBuilder::require(const Expr& condition) {
  if (is_logic(condition)) add(condition, std::nullopt);
  return is_logic(condition);
}

Literal LogicBuilder::literal(const Expr& condition) {
  if (condition.operation == Operation::Lookup && condition.values->size() <= most_states) {
    return {static_cast<Variable>(condition.node), true_states(*condition.values)};
  }
  if (condition.operation == Operation::Equal && is_logic(*condition.operands[0]) &&
      condition.operands[1]->operation == Operation::Constant && condition.operands[1]->constant == 0) {
    return graph_.negated(literal(*condition.operands[0]));
  }
  const Literal helper{terms_.add_helper(2), 2};
  if (is_logic(condition)) {
    add(condition, helper);
  } else {
    terms_.define(helper.variable, terms_.of(condition), [](double value) { return value != 0 ? 1 : 0; });
  }
  return helper;
}

// Logic has no AND, so by De Morgan's law that is an OR with its inputs and output negated. An AND without an output
// never comes here, because an observation is split into its conjuncts first.
void LogicBuilder::add(const Expr& condition, std::optional<Literal> output) {
  const bool all = condition.operation == Operation::And;
  std::vector<Literal> inputs;
  inputs.reserve(condition.operands.size());
  for (const ExprPtr& operand : condition.operands)
    inputs.push_back(all ? graph_.negated(literal(*operand)) : literal(*operand));
  add(condition.operation == Operation::AtMostOne, std::move(inputs), all && output ? graph_.negated(*output) : output);
}

void LogicBuilder::add(bool at_most_one, std::vector<Literal> inputs, std::optional<Literal> output) {
  graph_.logic.push_back({at_most_one, std::move(inputs), output, terms_.origin(), graph_.factors.size()});
}

}  // namespace qbn
