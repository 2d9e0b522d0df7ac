#include "compiler/ir/dynamics.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "compiler/ir/findings.h"
#include "compiler/ir/rows.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"

namespace qbn {

Payoff payoff_of(ExprPtr expr) {
  std::vector<NodeId> nodes = nodes_of(*expr);
  return {std::move(nodes), [expr = std::move(expr)](Assignment assignment) { return evaluate(*expr, assignment); }};
}

std::vector<NodeId> Dynamics::interface() const {
  const std::size_t size = later.nodes.size() / 2;
  std::vector<NodeId> read;
  for (const NodeId node : later.order)
    read.insert(read.end(), later.nodes[node].parents.begin(), later.nodes[node].parents.end());
  for (const Observation& observation : later.observations) collect_nodes(*observation.condition, read);
  for (const Potential& potential : later.potentials)
    read.insert(read.end(), potential.scope.begin(), potential.scope.end());
  std::vector<NodeId> carried;
  for (const NodeId node : read) {
    if (node >= size) carried.emplace_back(node - size);
  }
  remove_repeats(carried);
  std::ranges::sort(carried, std::less{});
  return carried;
}

Dynamics& make_dynamic(Network& first) {
  Dynamics& dynamics = first.dynamics.emplace_back();
  dynamics.later.nodes = first.nodes;
  for (const Node& node : first.nodes)
    dynamics.later.nodes.push_back({"prev " + node.name, node.location, node.domain});
  return dynamics;
}

std::vector<NodeId> one_step_earlier(const Network& first, std::span<const NodeId> nodes) {
  std::vector<NodeId> earlier;
  for (const NodeId node : nodes) earlier.emplace_back(node + first.nodes.size());
  return earlier;
}

Network copy_slice(const Network& first, std::size_t slice) {
  const Network& whole = slice_of(first, slice);
  return {whole.nodes, whole.order, whole.observations, whole.potentials};
}

ExprPtr renumber(const ExprPtr& expr, const std::function<NodeId(NodeId)>& numbers) {
  if (expr->operation == Operation::Constant) return expr;
  auto copy = std::make_shared<Expr>(*expr);
  if (copy->operation == Operation::Lookup) copy->node = numbers(copy->node);
  for (ExprPtr& operand : copy->operands) operand = renumber(operand, numbers);
  return copy;
}

Node renumber(Node node, const std::function<NodeId(NodeId)>& numbers) {
  std::ranges::transform(node.parents, node.parents.begin(), numbers);
  match(
      node.distribution, [](Table&) {}, [](SparseTable&) {},
      [&](NoisyMax& noisy) {
        for (Cause& cause : noisy.causes) cause.active = renumber(cause.active, numbers);
      },
      [&](Function& function) { function.value = renumber(function.value, numbers); });
  return node;
}

std::optional<std::pair<std::string_view, std::size_t>> split_step(const Network& network, std::string_view name) {
  const std::size_t open = name.rfind('[');
  if (!network.is_dynamic() || open == std::string_view::npos || !name.ends_with(']')) return std::nullopt;
  const double step = parse_number(trim(name.substr(open + 1, name.size() - open - 2))).value_or(0);
  if (step < 1 || step != std::floor(step)) return std::nullopt;
  // While a condition is read, the id of a node at a step is doubled, and must still fit in 32 bits.
  constexpr std::uint64_t most_nodes = 1'000'000'000;
  if (step * static_cast<double>(network.nodes.size()) > most_nodes)
    exceed({}, most_nodes, "nodes in the steps up to {}", name);
  return std::pair(name.substr(0, open), static_cast<std::size_t>(step) - 1);
}

Network unroll_with_evidence(const Network& first, std::size_t steps, Row rows, std::size_t skipped) {
  const Dynamics& dynamics = first.dynamics.front();
  const std::size_t size = first.nodes.size();
  if (size == 0) fail({}, "the model has no nodes");
  if (steps > limits::nodes / size) exceed({}, limits::nodes, "nodes, with {} steps unrolled", steps);
  std::uint64_t cells = 0;
  for (const Node& node : dynamics.later.nodes) cells += row_count(node) * node.states();
  if (cells * steps > limits::table_cells)
    exceed({}, limits::table_cells, "table cells, with {} steps unrolled", steps);
  Network all{.sources = first.sources};
  all.nodes.reserve(steps * size);
  for (std::size_t step = 0; step < steps; ++step) {
    const Network& slice = step == 0 ? first : dynamics.later;
    const auto place = [&](NodeId node) { return unrolled_id(size, step, node); };
    for (const Node& node : std::span(slice.nodes).first(size))
      all.nodes.emplace_back(renumber(node, place)).name += fmt::format("[{}]", skipped + step + 1);
    for (Node& node : std::span(all.nodes).first(step == 0 && skipped > 0 ? size : 0))
      node = {node.name, node.location, node.domain, {}, Table{std::vector<double>(node.states(), 1), {node.location}},
              true};
    std::ranges::transform(slice.order, std::back_inserter(all.order), place);
    for (const auto& [condition, location, text] : slice.observations) {
      all.observations.push_back(
          {renumber(condition, place), location, fmt::format("{} at step {}", text, skipped + step + 1)});
    }
    for (Potential potential : slice.potentials) {
      std::ranges::transform(potential.scope, potential.scope.begin(), place);
      all.potentials.push_back(std::move(potential));
    }
  }
  for (const Finding& finding : dynamics.findings) {
    const auto [from, to] = steps_of(first, finding);
    if (from >= skipped && to < skipped + steps)
      add_finding(all, renumber(finding, [&](NodeId node) { return NodeId(node - skipped * size); }));
  }
  std::vector<NodeId> nodes(rows.nodes.size());
  for (std::size_t step = 0; step < steps; ++step) {
    std::ranges::transform(rows.nodes, nodes.begin(), [&](NodeId node) { return unrolled_id(size, step, node); });
    add_findings(all, {nodes, rows.cells.subspan(step * nodes.size(), nodes.size()), rows.sets});
  }
  return all;
}

Network unroll(const Network& first, std::size_t steps) {
  require_steps(first, steps);
  return unroll_with_evidence(first, steps, {});
}

}  // namespace qbn
