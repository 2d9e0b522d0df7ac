// The graph IR as text, for `--emit graph`.
#include <fmt/format.h>

#include <array>

#include "compiler/ir/network.h"
#include "compiler/support/overloaded.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

std::string numbers_text(std::span<const double> numbers) { return fmt::format("[{}]", fmt::join(numbers, ", ")); }

std::string names_text(const Network& network, std::span<const NodeId> nodes) {
  std::vector<std::string_view> names;
  for (const NodeId node : nodes) names.emplace_back(network.nodes[node].name);
  return fmt::format("({})", fmt::join(names, ", "));
}

std::string expr_text(const Network& network, const Expr& expr) {
  constexpr std::array names{"",    "",         "abs",      "floor",  "exp",       "log",   "if",  "at_most_one",
                             "add", "subtract", "multiply", "divide", "modulo",    "power", "min", "max",
                             "and", "or",       "equal",    "less",   "less_equal"};
  if (expr.operation == Operation::Constant) return number_text(expr.constant);
  if (expr.operation == Operation::Lookup) return network.nodes[expr.node].name + ":" + numbers_text(*expr.values);
  std::vector<std::string> operands;
  operands.reserve(expr.operands.size());
  for (const ExprPtr& operand : expr.operands) operands.push_back(expr_text(network, *operand));
  return fmt::format("{}({})", names.at(static_cast<std::size_t>(expr.operation)), fmt::join(operands, ", "));
}

std::string distribution_text(const Network& network, const Node& node) {
  return std::visit(
      Overloaded{[&](const Table& table) {
                   std::string text =
                       fmt::format("{}table{}\n", node.quasi ? "quasi " : "", names_text(network, node.parents));
                   for (std::size_t i = 0; i < table.layers.size(); ++i) {
                     text += fmt::format("  by {}: {}\n", network.nodes[node.parents[i]].name,
                                         fmt::join(table.layers[i], " "));
                   }
                   for (std::size_t row = 0; row < table.rows.size(); ++row) {
                     const auto numbers = std::span(table.probabilities).subspan(row * node.states(), node.states());
                     text += fmt::format("  row {}: {}\n", row, numbers_text(numbers));
                   }
                   return text;
                 },
                 [&](const SparseTable& table) {
                   return fmt::format("sparse table{} of {} rows and {} entries\n", names_text(network, node.parents),
                                      table.rows.size(), table.entries.size());
                 },
                 [&](const NoisyMax& noisy) {
                   constexpr std::array kinds{"or", "gate", "noisy_max"};
                   std::string text = fmt::format("{}\n", kinds.at(static_cast<std::size_t>(noisy.kind)));
                   for (const Cause& cause : noisy.causes) {
                     text +=
                         fmt::format("  when {}: {}\n", expr_text(network, *cause.active), numbers_text(cause.levels));
                   }
                   return text;
                 },
                 [&](const Function& function) { return expr_text(network, *function.value) + "\n"; }},
      node.distribution);
}

}  // namespace

std::string to_text(const Network& network) {
  std::string text;
  for (const Node& node : network.nodes) {
    if (const auto* table = std::get_if<Table>(&node.distribution); table != nullptr && table->rows.empty()) continue;
    text += fmt::format("node {}: {{{}}} ~ {}", node.name, fmt::join(node.domain->names(), ", "),
                        distribution_text(network, node));
  }
  for (const Observation& observation : network.observations) {
    text += fmt::format("observe {}\n", expr_text(network, *observation.condition));
  }
  for (const Potential& potential : network.potentials) {
    text += fmt::format("potential{} {}\n", names_text(network, potential.scope), numbers_text(potential.weights));
  }
  for (const Query& query : network.queries) {
    text += fmt::format("query {}{}\n", query.name, names_text(network, query.targets));
  }
  return network.is_dynamic() ? text + "\nat each later step\n" + to_text(network.dynamics.front().later) : text;
}

}  // namespace qbn
