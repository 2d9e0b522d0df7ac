#include <algorithm>
#include <numeric>

#include "compiler/infer/temporal/noise.h"
#include "compiler/infer/temporal/parts.h"
#include "compiler/infer/temporal/stepwise.h"
#include "compiler/ir/dynamics.h"
#include "compiler/ir/findings.h"
#include "compiler/ir/probabilities.h"
#include "compiler/ir/rows.h"
#include "compiler/support/limits.h"

namespace qbn::temporal {
namespace {

double largest_group(const Network& network, std::span<const NodeId> nodes) {
  double largest = 1;
  for (const std::vector<NodeId>& group : independent_groups(network, nodes))
    largest = std::max(largest, combinations(network, group));
  return largest;
}

/// A node whose state is the combination of the group's, so that its marginal is their joint distribution.
NodeId add_combination(Network& slice, const std::vector<NodeId>& group) {
  const auto counting = [](State states, double step) {
    auto values = std::make_shared<std::vector<double>>();
    for (State state = 0; state < states; ++state) values->push_back(state * step);
    return values;
  };
  const auto all = static_cast<State>(combinations(slice, group));
  std::vector<ExprPtr> terms;
  for (State stride = all; const NodeId node : group)
    terms.push_back(make_lookup(node, counting(slice.nodes[node].states(), stride /= slice.nodes[node].states())));
  slice.nodes.push_back({"group",
                         {},
                         numbered_domain(all),
                         group,
                         Function{make_expr(Operation::Add, std::move(terms)), counting(all, 1)}});
  return slice.order.emplace_back(slice.nodes.size() - 1);
}

}  // namespace

bool GroupFilter::suits(const Series& series) {
  std::vector<NodeId> all = series.columns;
  all.insert(all.end(), series.targets.begin(), series.targets.end());
  const double apart = largest_group(series.network, series.columns);
  // Planning each step takes about as long as a Program does on so many more combinations.
  constexpr double planning = 1 << 12;
  return apart <= limits::states &&
         (has_sparse_table(series.network) || largest_group(series.network, all) > planning * apart);
}

GroupFilter::GroupFilter(const Series& series, const std::vector<std::vector<NodeId>>& groups, Engine engine) {
  const auto kernels = elimination::kernels_for(engine);
  for (const NodeId target : series.targets) value_count_ += series.network.nodes[target].states();
  for (const std::vector<NodeId>& group : groups)
    sizes_.push_back(static_cast<std::size_t>(combinations(series.network, group)));
  for (std::size_t index = 0; index < slices_.size(); ++index) {
    auto& [network, options, firsts] = slices_.at(index);
    network = copy_slice(series.network, index);
    options = {.goal = Goal::Marginals, .targets = series.targets, .memory = series.memory, .kernels = kernels};
    for (const std::vector<NodeId>& group : groups) {
      const NodeId whole = group.size() == 1 ? group[0] : add_combination(network, group);
      if (std::ranges::count(options.targets, whole) == 0) options.targets.push_back(whole);
      std::size_t& first = firsts.emplace_back();
      for (auto target = options.targets.begin(); *target != whole; ++target) first += network.nodes[*target].states();
      if (index == 0) continue;
      cut_loose(network, network.potentials.emplace_back(Potential{one_step_earlier(series.network, group)}).scope);
    }
  }
}

void GroupFilter::believe(std::vector<std::vector<double>> beliefs) {
  const std::span potentials = std::span(slices_[1].network.potentials).last(beliefs.size());
  for (std::size_t group = 0; group < beliefs.size(); ++group) potentials[group].weights = std::move(beliefs[group]);
  is_first_ = false;
}

const Filtered& GroupFilter::step(Row row) {
  auto& [network, options, firsts] = slices_.at(is_first_ ? 0 : 1);
  if (is_first_) answer_.log_evidence = 0;
  const std::size_t own = network.observations.size();
  add_findings(network, row);
  const bool has_evidence =
      !network.observations.empty() || network.potentials.size() > (is_first_ ? 0 : sizes_.size());
  Result result;
  Solver(network, options).solve({}, result);
  network.observations.resize(own);
  if (has_evidence) answer_.log_evidence += result.log_evidence;
  if (result.impossible()) return answer_;
  answer_.marginals.assign(result.values.begin(), result.values.begin() + static_cast<std::ptrdiff_t>(value_count_));
  std::vector<std::vector<double>> beliefs;
  for (std::size_t group = 0; group < sizes_.size(); ++group) {
    // A state that is still possible must not fade into an impossible one.
    constexpr double faintest = 1e-200;
    std::ranges::transform(std::span(result.values).subspan(firsts[group], sizes_[group]),
                           std::back_inserter(beliefs.emplace_back()),
                           [&](double p) { return p > 0 ? std::max(p, faintest) : 0; });
  }
  believe(std::move(beliefs));
  return answer_;
}

}  // namespace qbn::temporal
