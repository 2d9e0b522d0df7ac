#include "compiler/infer/sampling/belief_propagation.h"

#include <algorithm>
#include <cmath>

namespace qbn::sampling {
namespace {

// Stands for zero, so that signals can be subtracted.
constexpr double least_weight = 1e-305;
// An echo round a loop could otherwise grow into a certainty.
constexpr double faintest = -20;

}  // namespace

BeliefPropagation::BeliefPropagation(const elimination::Problem& problem) : problem_(problem) {
  for (const State size : problem.sizes) totals_.emplace_back(size);
  for (const auto& input : problem.inputs) {
    auto& sent = sent_.emplace_back();
    for (const Variable variable : input.scope) sent.emplace_back(problem.sizes[variable]);
  }
  constexpr int most_sweeps = 8;
  constexpr double settled = 0.01;
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    double change = 0;
    for (std::size_t input = 0; input < sent_.size(); ++input) change = std::max(change, update(input));
    for (std::size_t input = sent_.size(); input-- > 0;) change = std::max(change, update(input));
    if (change < settled) break;
  }
}

std::vector<double> BeliefPropagation::signal(std::size_t input, const elimination::Scope& kept) const {
  const elimination::Scope& scope = problem_.inputs[input].scope;
  // Each cell's weight from the other variables, and its place in the result.
  std::vector<std::pair<double, std::size_t>> cells{{1, 0}};
  cells.reserve(problem_.cells(scope));
  std::vector<double> heard;
  for (std::size_t i = scope.size(); i-- > 0;) {
    const auto at = std::ranges::find(kept, scope[i]);
    const std::size_t stride = at == kept.end() ? 0 : problem_.cells({at + 1, kept.end()});
    heard.assign(problem_.sizes[scope[i]], 0);
    if (at == kept.end()) std::ranges::transform(totals_[scope[i]], sent_[input][i], heard.begin(), std::minus{});
    const double loudest = std::ranges::max(heard);
    const std::size_t inner = cells.size();
    cells.resize(inner * heard.size());
    for (std::size_t state = heard.size(); state-- > 0;) {
      const double level = heard[state] - loudest;
      const double weight = level < silent ? 0 : std::exp(std::max(level, faintest));
      for (std::size_t k = 0; k < inner; ++k)
        cells[state * inner + k] = {cells[k].first * weight, cells[k].second + state * stride};
    }
  }
  std::vector<double> sums(problem_.cells(kept));
  const double* values = &problem_.values[problem_.inputs[input].first];
  for (const auto& [weight, place] : cells) sums[place] += weight * *values++;
  const double largest = std::max(std::ranges::max(sums), least_weight);
  for (double& sum : sums) sum = std::log(std::max(sum / largest, least_weight));
  return sums;
}

double BeliefPropagation::update(std::size_t input) {
  const elimination::Scope& scope = problem_.inputs[input].scope;
  double change = 0;
  for (std::size_t i = 0; i < scope.size(); ++i) {
    std::vector<double> fresh = signal(input, {scope[i]});
    for (std::size_t state = 0; state < fresh.size(); ++state) {
      totals_[scope[i]][state] += fresh[state] - sent_[input][i][state];
      change = std::max(change, std::abs(std::exp(fresh[state]) - std::exp(sent_[input][i][state])));
    }
    sent_[input][i] = std::move(fresh);
  }
  return change;
}

}  // namespace qbn::sampling
