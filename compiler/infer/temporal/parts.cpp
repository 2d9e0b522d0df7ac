#include "compiler/infer/temporal/parts.h"

#include <boost/pending/disjoint_sets.hpp>

#include <algorithm>
#include <array>
#include <map>

#include "compiler/ir/dynamics.h"
#include "compiler/ir/rows.h"

namespace qbn::temporal {
namespace {

std::vector<bool> relevant_in(const Network& network, std::size_t slice, std::span<const NodeId> nodes) {
  std::vector<NodeId> wanted = network.dynamics.front().interface();
  wanted.insert(wanted.end(), nodes.begin(), nodes.end());
  return relevant_nodes(slice_of(network, slice), wanted);
}

/// An output that nobody looks at would only tie together the parts that feed it, so it is left out.
FactorGraph lower_slice(const Network& network, std::size_t slice, std::span<const NodeId> wanted) {
  const std::vector<bool> relevant = relevant_in(network, slice, wanted);
  Network own = copy_slice(network, slice);
  std::erase_if(own.order, [&](NodeId node) { return !relevant[node]; });
  for (const NodeId node : own.order) spell_out(own.nodes[node]);
  return lower_to_factors(own, Reading::Probabilities);
}

}  // namespace

std::vector<std::vector<NodeId>> independent_groups(const Network& network, std::span<const NodeId> nodes) {
  const std::size_t size = network.nodes.size();
  boost::disjoint_sets_with_storage<> sets(size);
  const auto unite = [&](std::size_t first, std::span<const NodeId> others) {
    for (const NodeId other : others) sets.union_set(first % size, other % size);
  };
  for (const std::size_t index : {0, 1}) {
    const Network& slice = slice_of(network, index);
    const std::vector<bool> relevant = relevant_in(network, index, nodes);
    for (const NodeId node : slice.order) {
      if (relevant[node]) unite(node, slice.nodes[node].parents);
    }
    for (const Observation& observation : slice.observations) {
      if (const std::vector<NodeId> read = nodes_of(*observation.condition); !read.empty()) unite(read[0], read);
    }
    for (const Potential& potential : slice.potentials) unite(potential.scope[0], potential.scope);
  }
  std::map<std::size_t, std::vector<NodeId>> by_set;
  for (const NodeId node : network.dynamics.front().interface())
    by_set[sets.find_set(std::size_t{node})].push_back(node);
  std::vector<std::vector<NodeId>> groups;
  for (auto& [set, group] : by_set) groups.push_back(std::move(group));
  return groups;
}

std::vector<Part> split_into_parts(const Series& series) {
  const Network& network = series.network;
  const Dynamics& dynamics = network.dynamics.front();
  const std::size_t size = network.nodes.size();
  std::vector<NodeId> wanted =
      series.job == Job::Viterbi || series.job == Job::Counts ? network.all_nodes() : series.targets;
  wanted.insert(wanted.end(), series.columns.begin(), series.columns.end());
  std::array slices{lower_slice(network, 0, wanted), lower_slice(network, 1, wanted)};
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
