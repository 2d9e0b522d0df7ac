#include "compiler/infer/temporal/slice_plan.h"

#include <algorithm>
#include <cmath>

#include "compiler/infer/emit/schedule_code.h"
#include "compiler/support/text.h"
#include "runtime/interrupt.h"

namespace qbn::temporal {
namespace {

[[noreturn]] void refuse(const Series& series, const Part& part, double cells) {
  const char* way_out = series.job == Job::Smooth    ? "; try --query marginals, with --time SECONDS if need be"
                        : series.job == Job::Viterbi ? "; try --query mpe, with --time SECONDS if need be"
                        : series.job == Job::Counts  ? ""
                                                     : "; --time SECONDS gives an estimate";
  std::vector<std::string> names;
  for (const NodeId node : part.interface) names.push_back(series.network.nodes[node].name);
  throw Error(
      Status::Limit, {},
      fmt::format(
          "one step needs {} table cells, past the limit that --memory sets, because {} all come to depend on each "
          "other{}",
          std::isfinite(cells) ? fmt::format("{:.1e}", cells) : "more than 1e17", listing(names), way_out));
}

}  // namespace

SlicePlan plan_slice(const Series& series, const Part& part, Pass pass, Arithmetic arithmetic) {
  runtime::poll();
  const FactorGraph& graph = part.slices.at(pass.is_first ? 0 : 1);
  const auto size = static_cast<Variable>(part.nodes.size());
  const bool decodes = !pass.backward && (series.job == Job::Viterbi || series.job == Job::Samples);
  const bool has_marginals = !pass.backward && (series.job == Job::Filter || series.job == Job::Smooth);
  const bool counts = !pass.backward && series.job == Job::Counts;
  Scope present;
  Scope earlier;
  for (const NodeId node : part.interface) {
    if (series.network.nodes[node].states() == 1) continue;
    present.push_back(part.variable_of(node));
    if (!pass.is_first) earlier.push_back(present.back() + size);
  }

  const auto numbered = [&](std::span<const NodeId> nodes, Variable first, std::vector<NodeId>& out) {
    for (const NodeId node : nodes) out.emplace_back(first + part.variable_of(node));
  };
  std::vector<NodeId> targets;
  if (decodes || has_marginals) numbered(part.targets, 0, targets);
  std::vector<NodeId> maximised;
  if (series.job == Job::Viterbi) numbered(part.nodes, 0, maximised);
  if (series.job == Job::Viterbi && !pass.is_first) numbered(part.interface, size, maximised);

  Task task(graph,
            counts                       ? Goal::Counts
            : has_marginals              ? Goal::Marginals
            : series.job == Job::Viterbi ? Goal::Best
                                         : Goal::Samples,
            targets, maximised);

  SlicePlan plan;
  if (!decodes) plan.message = pass.backward ? earlier : present;
  for (const Variable variable : plan.message.value_or(Scope{})) task.roles[variable] = Role::Kept;
  std::vector<elimination::Column> columns;
  for (const std::size_t c : part.columns) {
    const NodeId node = series.columns[c];
    columns.push_back(
        {part.variable_of(node), !pass.complete || std::ranges::binary_search(part.interface, node, std::less{})});
    plan.sources.emplace_back(c);
  }
  for (const Variable variable : decodes ? earlier : Scope{}) {
    columns.push_back({variable});
    plan.sources.emplace_back(part.nodes[variable - size]);
  }
  elimination::Problem& problem = plan.problem =
      elimination::reduce_in_place(task, {present.data(), present.size()}, std::move(columns));
  plan.least_product = emitter::prepare_values(problem, arithmetic);
  const auto add_message = [&](const Scope& scope) {
    for (const Variable variable : scope) problem.sizes[variable] = graph.sizes[variable];
    problem.inputs.push_back({scope, 0});
    return problem.inputs.size() - 1;
  };
  if (!pass.backward && !decodes && !pass.is_first) plan.belief = add_message(earlier);
  if (looks_ahead(series.job)) plan.backward = add_message(present);

  constexpr double uses = 100;
  const elimination::EliminationOrder order = elimination::find_order(problem, task.roles, uses);
  constexpr double most_cells = 0x1p30;
  if (order.cells > std::min(most_cells, series.memory / bytes_per_cell)) refuse(series, part, order.cells);
  plan.schedule = elimination::make_message_schedule(
      task, problem, order, has_marginals || counts ? plan.backward : std::nullopt, arithmetic == Arithmetic::Scaled);
  return plan;
}

}  // namespace qbn::temporal
