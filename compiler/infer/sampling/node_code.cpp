#include "compiler/infer/sampling/node_code.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "compiler/ir/decimal.h"
#include "compiler/ir/noisy.h"
#include "compiler/ir/probabilities.h"
#include "compiler/support/limits.h"
#include "runtime/math.h"

namespace qbn::sampling {
namespace {

using Use = Tables::Use;

bool is_logical(Operation operation) {
  return operation == Operation::AtMostOne || (operation >= Operation::And && operation <= Operation::LessEqual);
}

bool counts_up(const std::vector<double>& values) {
  return std::ranges::adjacent_find(values, [](double a, double b) { return b != a + 1; }) == values.end() &&
         std::abs(values[0]) < 0x1p52 && values[0] == std::floor(values[0]);
}

struct DecimalTools {
  NodeCode& code;

  static Value exponent(Value x) { return convert(convert(runtime::binary_exponent(x), Element::I32), Element::F64); }
  [[nodiscard]] Value power_of_ten(Value k) const {
    const auto& powers = decimal::powers_of_ten;
    return code.look_up(&powers, Use::Values, powers.size(), convert(k, Element::I32),
                        [&] { return std::vector(powers.begin(), powers.end()); });
  }
};
using Decimals = decimal::Arithmetic<Value, DecimalTools>;

bool has_whole_operands(const Expr& expr) {
  return std::ranges::all_of(expr.operands, [](const ExprPtr& operand) { return operand->bounds.whole; });
}

}  // namespace

std::vector<Form> forms_of(const Model& model) {
  // As many rows as registers hold; a noisy node is cheap to compute, so it gives way sooner.
  constexpr double most_table_rows = 256;
  constexpr double most_noisy_rows = 32;
  const Network& network = model.network;
  std::vector<Form> forms(network.nodes.size());
  std::vector<State> assignment = model.fixed;
  for (const NodeId id : network.order) {
    const Node& node = network.nodes[id];
    Form& form = forms[id];
    std::ranges::copy_if(node.parents, std::back_inserter(form.parents),
                         [&](NodeId parent) { return !model.is_constant(parent); });
    const double rows = combinations(network, form.parents);
    const auto spell_out = [&] { form.probabilities = dense_table(network, node, form.parents, assignment); };
    match(
        node.distribution,
        [&](const Table& table) {
          form.walks =
              !table.layers.empty() && rows > std::max<double>(most_table_rows, static_cast<double>(table.rows.size()));
          if (form.walks) form.probabilities = table.probabilities;
          if (!form.walks) spell_out();
        },
        [&](const SparseTable&) {
          if (rows * node.states() > limits::table_cells)
            exceed(node.location, limits::table_cells,
                   "cells in the table of {}, which a sampler needs with all its zeros", node.name);
          spell_out();
        },
        [&](const NoisyMax& noisy) {
          form.kind = is_deterministic(noisy)                          ? Form::Kind::Certain
                      : rows > most_noisy_rows || may_underflow(noisy) ? Form::Kind::Noisy
                                                                       : Form::Kind::Rows;
          if (form.kind == Form::Kind::Rows) spell_out();
        },
        [&](const Function& function) {
          form.kind = Form::Kind::Certain;
          // Its states are looked up where that takes fewer instructions than its formula.
          if (rows > 16 * most_table_rows || static_cast<double>(function.value->size) <= 6 + rows / 64) return;
          const StateOfValue state_of(*function.state_values);
          for_each_combination(network, form.parents, assignment,
                               [&] { form.states.push_back(state_of(evaluate(*function.value, assignment))); });
        });
    form.rows = form.probabilities.size() / node.states();
    if (form.rows > 0 && std::ranges::all_of(form.probabilities, [](double p) { return p == 0 || p == 1; })) {
      form.kind = Form::Kind::Certain;
      for (std::size_t cell = 0; cell < form.probabilities.size(); ++cell) {
        if (form.probabilities[cell] == 1) form.states.push_back(static_cast<State>(cell % node.states()));
      }
    }
  }
  return forms;
}

Value NodeCode::state(NodeId node) {
  if (model_.is_constant(node)) return integer(model_.fixed[node]);
  Value& known = states_[node];
  if (!known.valid()) known = load_(node);
  return known;
}

Value NodeCode::combination(std::span<const NodeId> nodes) {
  if (nodes.size() <= 1) return nodes.empty() ? integer(0) : state(nodes[0]);
  return combination(nodes.first(nodes.size() - 1)) * model_.network.nodes[nodes.back()].states() + state(nodes.back());
}

Value NodeCode::row(NodeId node, const Form& form) {
  if (!form.walks) return combination(form.parents);
  const Node& child = model_.network.nodes[node];
  Value row = integer(0);
  for (std::size_t i = 0; i < child.parents.size(); ++i) {
    const NodeId parent = child.parents[i];
    const auto& layer = std::get<Table>(child.distribution).layers[i];
    row = look_up(&layer, Use::Layer, layer.size(), row * model_.network.nodes[parent].states() + state(parent),
                  [&] { return layer; });
  }
  return row;
}

Value NodeCode::certain_state(NodeId node, const Form& form) {
  const auto listed = [&] {
    return look_up(&form, Use::States, form.states.size(), row(node, form), [&] { return form.states; });
  };
  return match(
      model_.network.nodes[node].distribution, [&](const Table&) { return listed(); },
      [&](const SparseTable&) { return listed(); },
      [&](const NoisyMax& noisy) { return form.states.empty() ? highest_level(noisy) : listed(); },
      [&](const Function& function) { return form.states.empty() ? state_of_value(function) : listed(); });
}

Value NodeCode::highest_level(const NoisyMax& noisy) {
  std::vector<Value> reached(noisy.state_of_level.size());
  for (const Cause& cause : noisy.causes) {
    const std::size_t level = std::ranges::max_element(cause.levels) - cause.levels.begin();
    if (level > 0)
      reached[level] = reached[level].valid() ? reached[level] | truth(*cause.active) : truth(*cause.active);
  }
  Value result = integer(noisy.state_of_level[0]);
  for (std::size_t level = 1; level < reached.size(); ++level) {
    if (reached[level].valid()) result = select(reached[level], noisy.state_of_level[level], result);
  }
  return result;
}

// The same sums of products as `take_maximum`.
std::vector<Value> NodeCode::noisy_probabilities(NodeId node) {
  const auto& noisy = std::get<NoisyMax>(model_.network.nodes[node].distribution);
  std::vector<Value> levels(noisy.state_of_level.size(), real(0));
  levels[0] = real(1);
  for (const Cause& cause : noisy.causes) {
    const Value active = truth(*cause.active);
    Value below = levels[0];
    double up_to = cause.levels[0];
    levels[0] = select(active, below * up_to, below);
    for (std::size_t level = 1; level < levels.size(); ++level) {
      const Value here = levels[level];
      const bool last = level + 1 == levels.size();
      up_to += cause.levels[level];
      levels[level] = select(active, fma(below, cause.levels[level], last ? here : here * up_to), here);
      if (!last) below = below + here;
    }
  }
  std::vector<Value> by_state(levels.size());
  for (std::size_t level = 0; level < levels.size(); ++level) by_state[noisy.state_of_level[level]] = levels[level];
  return by_state;
}

// The same steps as `log_probability`.
Value NodeCode::noisy_log_probability(NodeId node, State state) {
  const auto& noisy = std::get<NoisyMax>(model_.network.nodes[node].distribution);
  const bool is_lowest = state == noisy.state_of_level[0];
  Value sum = real(0);
  Value below = real(1);
  Value here = real(0);
  for (const Cause& cause : noisy.causes) {
    const Value active = truth(*cause.active);
    const CappedCause capped = cap(noisy, cause, state);
    if (capped.log_within != 0) sum = select(active, sum + capped.log_within, sum);
    if (is_lowest) continue;
    here = select(active, fma(below, capped.reaches, here), here);
    below = select(active, below * capped.falls_short, below);
  }
  return is_lowest ? sum : sum + runtime::log(here);
}

Value NodeCode::state_of_value(const Function& function) {
  const Expr& expr = *function.value;
  const std::vector<double>& values = *function.state_values;
  const StateOfValue state_of(values);
  if (expr.operation == Operation::Lookup) {
    return look_up(&function, Use::States, expr.values->size(), state(expr.node), [&] {
      std::vector<State> states;
      for (const double value : *expr.values) states.push_back(state_of(value));
      return states;
    });
  }
  if (is_logical(expr.operation))
    return select(truth(expr), integer(std::max(state_of(1), 0)), std::max(state_of(0), 0));
  const Value value = number(expr);
  if (counts_up(values)) return convert(value - values[0], Element::I32);
  // A binary search among the values in order.
  const std::size_t padded = std::bit_ceil(values.size());
  Value position = integer(0);
  for (std::size_t step = padded / 2; step > 0; step /= 2) {
    const Value there = look_up(&values, Use::Thresholds, padded, position + step, [&] {
      std::vector<double> sorted(padded, -minus_infinity);
      std::ranges::transform(state_of.sorted(), sorted.begin(), &std::pair<double, State>::first);
      return sorted;
    });
    position = select(there <= value, position + step, position);
  }
  return look_up(&values, Use::States, values.size(), position, [&] {
    std::vector<State> states(values.size());
    std::ranges::transform(state_of.sorted(), states.begin(), &std::pair<double, State>::second);
    return states;
  });
}

Value NodeCode::lookup_truth(const Expr& expr) {
  const std::vector<double>& values = *expr.values;
  const auto falses = static_cast<std::size_t>(std::ranges::count(values, 0.0));
  if (falses + 1 == values.size()) return equal(state(expr.node), std::ranges::max_element(values) - values.begin());
  if (falses == 1) return !equal(state(expr.node), std::ranges::min_element(values) - values.begin());
  return 0 < look_up(&values, Use::Mask, values.size(), state(expr.node), [&] {
           std::vector<std::int32_t> mask(values.size());
           std::ranges::transform(values, mask.begin(), [](double value) { return value != 0 ? 1 : 0; });
           return mask;
         });
}

Value NodeCode::truth(const Expr& expr) {
  const auto& operands = expr.operands;
  switch (expr.operation) {
    case Operation::Constant:
      return b_.constant(expr.constant != 0, {Element::Bool, lanes_});
    case Operation::Lookup:
      return lookup_truth(expr);
    case Operation::Equal:
      if (is_logical(operands[0]->operation) && operands[1]->operation == Operation::Constant &&
          operands[1]->constant == 0) {
        return !truth(*operands[0]);
      }
      [[fallthrough]];
    case Operation::Less:
    case Operation::LessEqual: {
      Value a = number(*operands[0]);
      const Value b = number(*operands[1]);
      if (!has_whole_operands(expr)) a = Decimals::beside(a, b);
      return expr.operation == Operation::Equal ? equal(a, b) : expr.operation == Operation::Less ? a < b : a <= b;
    }
    case Operation::And:
    case Operation::Or:
    case Operation::AtMostOne: {
      Value result = truth(*operands[0]);
      Value twice = b_.constant(0, result.type);
      for (const ExprPtr& operand : std::span(operands).subspan(1)) {
        const Value next = truth(*operand);
        if (expr.operation == Operation::AtMostOne) twice = twice | (result & next);
        result = expr.operation == Operation::And ? result & next : result | next;
      }
      return expr.operation == Operation::AtMostOne ? !twice : result;
    }
    default:
      return !equal(number(expr), 0.0);
  }
}

Value NodeCode::number(const Expr& expr) {
  const Operation operation = expr.operation;
  if (is_logical(operation)) return select(truth(expr), real(1), 0.0);
  if (operation == Operation::Constant) return real(expr.constant);
  if (operation == Operation::Lookup) {
    const std::vector<double>& values = *expr.values;
    if (counts_up(values)) return convert(state(expr.node), Element::F64) + values[0];
    return look_up(&values, Use::Values, values.size(), state(expr.node), [&] { return values; });
  }
  if (operation == Operation::If)
    return select(truth(*expr.operands[0]), number(*expr.operands[1]), number(*expr.operands[2]));
  if (operation == Operation::Exp || operation == Operation::Log || operation == Operation::Power) {
    // A Program's own exp and log may differ in the last digit, which could change a state.
    const std::vector<NodeId> nodes = nodes_of(expr);
    return look_up(&expr, Use::Values, static_cast<std::size_t>(combinations(model_.network, nodes)),
                   combination(nodes), [&] {
                     std::vector<State> scratch(model_.network.nodes.size());
                     return tabulate(model_.network, expr, {}, scratch).weights;
                   });
  }
  Value a = number(*expr.operands[0]);
  if (operation == Operation::Abs) return max(a, 0.0 - a);
  if (operation == Operation::Floor) return floor(a);
  const bool plain = has_whole_operands(expr);
  const Decimals decimals{{*this}};
  for (const ExprPtr& operand : std::span(expr.operands).subspan(1)) {
    const Value b = number(*operand);
    switch (operation) {
      case Operation::Add:
        a = plain ? a + b : decimals.add(a, b);
        break;
      case Operation::Subtract:
        a = plain ? a - b : decimals.subtract(a, b);
        break;
      case Operation::Multiply:
        a = plain ? a * b : decimals.multiply(a, b);
        break;
      case Operation::Divide:
        a = plain ? a / b : decimals.divide(a, b);
        break;
      case Operation::Modulo:
        a = plain ? a - b * floor(a / b) : decimals.modulo(a, b);
        break;
      case Operation::Min:
        a = min(a, b);
        break;
      default:
        a = max(a, b);
    }
  }
  return a;
}

}  // namespace qbn::sampling
