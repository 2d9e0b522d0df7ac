#include "compiler/infer/temporal/parts.h"

#include <boost/pending/disjoint_sets.hpp>

#include <algorithm>
#include <array>
#include <map>

namespace qbn::temporal {

std::vector<Part> split_into_parts(const Series& series) {
  const Network& network = series.network;
  const Dynamics& dynamics = network.dynamics.front();
  const std::size_t size = network.nodes.size();
  std::array slices{lower_to_factors(network, Reading::Probabilities),
                    lower_to_factors(dynamics.later, Reading::Probabilities)};
  // A node is the same element at any step; the helpers of the two slices follow each other.
  const auto element = [&](std::size_t slice, Variable variable) {
    const auto index = static_cast<std::size_t>(variable);
    return index < slices[slice].declared ? index % size : index + slice * slices[0].sizes.size();
  };
  boost::disjoint_sets_with_storage<> sets(slices[0].sizes.size() + slices[1].sizes.size());
  for (std::size_t slice = 0; slice < slices.size(); ++slice) {
    for (const Factor& factor : slices[slice].factors) {
      for (const Variable variable : factor.scope)
        sets.union_set(element(slice, factor.scope[0]), element(slice, variable));
    }
  }

  // Whatever has no memory goes with the first part.
  std::map<std::size_t, std::size_t> numbers;
  const std::vector<NodeId> interface = dynamics.interface();
  for (const NodeId node : interface) numbers.try_emplace(sets.find_set(std::size_t{node}), numbers.size());
  std::vector<Part> parts(std::max<std::size_t>(numbers.size(), 1));
  const auto part_of = [&](std::size_t member) -> Part& {
    const auto found = numbers.find(sets.find_set(member));
    return parts[found == numbers.end() ? 0 : found->second];
  };
  for (const NodeId node : network.all_nodes()) part_of(node).nodes.push_back(node);
  for (const NodeId node : interface) part_of(node).interface.push_back(node);
  for (const NodeId node : series.targets) part_of(node).targets.push_back(node);
  for (std::size_t c = 0; c < series.columns.size(); ++c) part_of(series.columns[c]).columns.push_back(c);
  for (std::size_t slice = 0; slice < slices.size(); ++slice) {
    std::vector<Variable> own_number;
    for (Variable variable = 0; variable < std::ssize(slices[slice].sizes); ++variable) {
      FactorGraph& own = part_of(element(slice, variable)).slices.at(slice);
      own_number.push_back(static_cast<Variable>(own.sizes.size()));
      own.sizes.push_back(slices[slice].sizes[variable]);
      if (own_number.size() <= slices[slice].declared) ++own.declared;
    }
    for (Factor& factor : slices[slice].factors) {
      Part& part = factor.scope.empty() ? parts[0] : part_of(element(slice, factor.scope[0]));
      for (Variable& variable : factor.scope) variable = own_number[variable];
      part.slices.at(slice).factors.push_back(std::move(factor));
    }
  }
  return parts;
}

}  // namespace qbn::temporal
