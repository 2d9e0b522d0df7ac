#include "compiler/infer/sampling/blocks.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "compiler/support/text.h"
#include "runtime/interrupt.h"

namespace qbn::sampling {
namespace {

using Part = Ties::Part;
using Units = std::span<const std::vector<NodeId>>;

// What a block may cost for each of its tables, and what a unit may cost at all.
constexpr double cells_per_table = 200;
constexpr double most_cells = 4e6;

class BlockMaker {
 public:
  BlockMaker(const Network& network, const FactorGraph& graph, const Ties& ties, Assignment world)
      : network_(network), graph_(graph), parts_(ties.parts), world_(world), touching_(graph.declared) {
    for (const FactorRange& origin : origins_of(graph)) {
      const Factor& first = graph.factors[origin.first];
      if (first.origin.kind == Origin::Kind::Node && parts_[first.origin.index] == Part::Barren) continue;
      for (std::size_t f = origin.first; f < origin.second; ++f) {
        for (const Variable variable : graph.factors[f].scope) {
          if (static_cast<std::size_t>(variable) < graph.declared) touching_[variable].insert(origin);
        }
      }
    }
  }

  void add(Units units, std::deque<Block>& blocks) const {
    runtime::poll();
    Block::Draft draft = draft_of(units);
    const double affordable =
        units.size() == 1 ? most_cells : cells_per_table * static_cast<double>(draft.problem.inputs.size() + 10);
    if (draft.order.cells <= affordable) {
      blocks.emplace_back(std::move(draft));
    } else if (units.size() > 1) {
      add(units.first(units.size() / 2), blocks);
      add(units.subspan(units.size() / 2), blocks);
    } else {
      refuse(units[0]);
    }
  }

 private:
  [[noreturn]] void refuse(const std::vector<NodeId>& unit) const {
    std::vector<std::string> names;
    for (const NodeId node : unit) names.push_back(network_.nodes[node].name);
    throw Error(
        Status::Limit, network_.nodes[unit[0]].location,
        fmt::format(
            "Gibbs sampling might never mix here: zeros and deterministic nodes tie {} nodes together, which is "
            "past the limit of what it can redraw at once ({}); try --method neural-weighted",
            unit.size(), listing(names)));
  }

  [[nodiscard]] Block::Draft draft_of(Units units) const {
    std::vector<NodeId> members;
    for (const auto& unit : units) members.insert(members.end(), unit.begin(), unit.end());
    std::set<std::uint32_t> is_member(members.begin(), members.end());
    std::set<FactorRange> origins;
    for (std::size_t i = 0; i < members.size(); ++i) {
      for (const FactorRange& origin : touching_[members[i]]) {
        origins.insert(origin);
        const Factor& factor = graph_.factors[origin.first];
        const bool follows = factor.origin.kind == Origin::Kind::Node && parts_[factor.origin.index] == Part::Dependent;
        if (follows && is_member.insert(factor.origin.index).second) members.emplace_back(factor.origin.index);
      }
    }

    // The block's own graph numbers its members first.
    FactorGraph local;
    std::unordered_map<Variable, Variable> numbers;
    std::vector<NodeId> boundary;
    std::vector<elimination::Column> columns;
    std::vector<std::pair<Variable, State>> fixed;
    const auto number = [&](Variable variable) {
      const auto [entry, is_new] = numbers.try_emplace(variable, static_cast<Variable>(local.sizes.size()));
      if (!is_new) return entry->second;
      local.sizes.push_back(graph_.sizes[variable]);
      if (static_cast<std::size_t>(variable) >= graph_.declared || is_member.contains(variable)) return entry->second;
      if (parts_[variable] == Part::Fixed) {
        fixed.emplace_back(entry->second, world_[variable]);
      } else {
        boundary.emplace_back(variable);
        columns.push_back({entry->second});
      }
      return entry->second;
    };
    std::vector<NodeId> targets;
    for (const NodeId member : members) targets.emplace_back(number(static_cast<Variable>(member)));
    for (const auto& [first, end] : origins) {
      for (std::size_t f = first; f < end; ++f) {
        Factor& factor = local.factors.emplace_back(graph_.factors[f]);
        std::ranges::transform(factor.scope, factor.scope.begin(), number);
      }
    }

    Block::Draft draft{Task(std::move(local), Goal::Samples, std::move(targets)), std::move(members),
                       std::move(boundary)};
    Propagator state(draft.task.graph);
    std::vector<Variable> observed;
    for (const auto& [variable, value] : fixed) state.fix(observed.emplace_back(variable), value);
    state.propagate();
    draft.problem = elimination::reduce(draft.task, state, observed, std::move(columns));
    draft.order = elimination::find_order(draft.problem, draft.task.roles, units.size() == 1 ? 1 : 0);
    return draft;
  }

  const Network& network_;
  const FactorGraph& graph_;
  const std::vector<Part>& parts_;
  Assignment world_;
  std::vector<std::set<FactorRange>> touching_;
};

}  // namespace

const elimination::SharedPlan& Block::plan(elimination::Arithmetic arithmetic) const {
  auto& plan = plans_.at(static_cast<std::size_t>(arithmetic));
  std::call_once(made_.at(static_cast<std::size_t>(arithmetic)), [&] {
    const Task& task = draft_.task;
    plan.emplace(task, elimination::make_plan(task, draft_.problem,
                                              elimination::make_schedule(task, draft_.problem, draft_.order),
                                              arithmetic, elimination::vector_lanes));
  });
  return *plan;  // NOLINT(bugprone-unchecked-optional-access): it has just been made.
}

std::deque<Block> make_blocks(const Network& network, const FactorGraph& graph, const Ties& ties, Assignment world) {
  std::deque<Block> blocks;
  if (!ties.units.empty()) BlockMaker(network, graph, ties, world).add(ties.units, blocks);
  return blocks;
}

}  // namespace qbn::sampling
