#include "compiler/learn/labels.h"

#include <algorithm>

namespace qbn::learn {

Labels::Labels(const Network& network) {
  std::size_t size = 1 + most_steps;
  for (const Node& node : std::span(slice_of(network, 1).nodes).first(network.nodes.size())) {
    firsts_.push_back(size);
    states_.push_back(node.states());
    size += 1 + node.states() + node.parents.size();
  }
  counts.resize(size);
}

Labels::Labels(const Network& network, const CaseTable& data) : Labels(network) {
  counts[0] = total_weight(data);
  const std::vector<std::size_t> edges = edges_of(data);
  for (std::size_t i = 1; i < edges.size(); ++i) ++counts[std::min(edges[i] - edges[i - 1], most_steps)];

  const std::size_t width = data.nodes.size();
  std::vector<std::size_t> columns(firsts_.size(), width);
  std::vector<double*> places;
  for (const NodeId node : data.nodes) {
    columns[node] = places.size();
    places.push_back(&counts[firsts_[node]]);
  }
  // Blanks and sets go where `shown` will be, so that this loop has no branch.
  for (std::size_t row = 0; row < data.rows; ++row) {
    const double weight = weight_of(data, row);
    for (std::size_t c = 0; c < width; ++c) {
      const State cell = data.cells[row * width + c];
      places[c][std::max(cell, unobserved) + 1] += cell < unobserved ? 0 : weight;
    }
  }
  for (double* place : places) *place = rows() - *place;

  for (const NodeId id : data.nodes) {
    const std::vector<NodeId>& parents = slice_of(network, 1).nodes[id].parents;
    for (std::size_t i = 0; i < parents.size(); ++i) {
      if (parents[i] >= columns.size() || columns[parents[i]] == width) continue;
      double& together = counts[firsts_[id] + 1 + states_[id] + i];
      for (std::size_t row = 0; row < data.rows && together == 0; ++row)
        together = data.row(row)[columns[id]] != unobserved && data.row(row)[columns[parents[i]]] != unobserved ? 1 : 0;
    }
  }
}

std::size_t Labels::longest_sequence() const {
  std::size_t steps = most_steps;
  while (steps > 1 && counts[steps] == 0) --steps;
  return steps;
}

bool Labels::are_apart(const Network& network, NodeId node, std::size_t parent) const {
  const NodeId other = slice_of(network, 1).nodes[node].parents[parent];
  return other < firsts_.size() && shown(node) > 0 && shown(other) > 0 &&
         counts[firsts_[node] + 1 + states_[node] + parent] == 0;
}

std::vector<NodeId> Labels::shown_nodes() const {
  std::vector<NodeId> nodes;
  for (std::size_t node = 0; node < firsts_.size(); ++node) {
    if (shown(NodeId(node)) > 0) nodes.emplace_back(node);
  }
  return nodes;
}

}  // namespace qbn::learn
