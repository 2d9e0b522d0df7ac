// Groups units into blocks that are as large as exact inference can redraw cheaply. Each block is
// a small exact problem whose columns are the nodes around it, and whose rows are the chains.
#pragma once

#include <array>
#include <deque>
#include <optional>

#include "compiler/infer/elimination/shared_plan.h"
#include "compiler/infer/sampling/ties.h"

namespace qbn::sampling {

class Block {
 public:
  struct Draft {
    Task task;
    std::vector<NodeId> members;
    std::vector<NodeId> boundary;
    elimination::Problem problem;
    elimination::EliminationOrder order;
  };

  explicit Block(Draft draft) : draft_(std::move(draft)) {}

  [[nodiscard]] const std::vector<NodeId>& members() const { return draft_.members; }
  [[nodiscard]] const std::vector<NodeId>& boundary() const { return draft_.boundary; }
  /// Made when first needed; threads may ask at once.
  [[nodiscard]] const elimination::SharedPlan& plan(elimination::Arithmetic arithmetic) const;

 private:
  Draft draft_;
  mutable std::array<std::once_flag, 2> made_;
  mutable std::array<std::optional<elimination::SharedPlan>, 2> plans_;
};

/// `graph` is the network read for probabilities, and `world` a possible state of every node.
/// A unit that is too large for any block is an Error.
std::deque<Block> make_blocks(const Network& network, const FactorGraph& graph, const Ties& ties, Assignment world);

}  // namespace qbn::sampling
