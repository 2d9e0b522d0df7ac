#include "compiler/learn/undetermined.h"

#include <boost/pending/disjoint_sets.hpp>

#include <algorithm>
#include <map>
#include <set>

#include "compiler/infer/task.h"
#include "compiler/ir/dynamics.h"
#include "compiler/ir/probabilities.h"
#include "compiler/ir/rows.h"
#include "compiler/learn/district.h"
#include "compiler/learn/expectation.h"

namespace qbn::learn {
namespace {

/// For the first slice and the later ones: the nodes that have something shown or observed at or below them.
std::array<std::vector<bool>, 2> heard_nodes(const Network& network, const Labels& labels) {
  const std::size_t size = network.nodes.size();
  std::vector<NodeId> wanted = labels.shown_nodes();
  std::vector<bool> later(size);
  std::vector<bool> is_carried(size);
  for (bool grows = network.is_dynamic() && labels.longest_sequence() > 1; std::exchange(grows, false);) {
    later = relevant_nodes(slice_of(network, 1), wanted);
    for (const NodeId id : network.all_nodes()) {
      if (!later[size + id] || is_carried[id]) continue;
      is_carried[id] = grows = true;
      wanted.push_back(id);
    }
  }
  return {relevant_nodes(network, wanted), later};
}

Visibility visibility_of(const Labels& labels, NodeId node) {
  constexpr double plenty = 1000;  // More than the numbers of any district that is tested.
  const double shown = labels.shown(node);
  return shown == 0                                    ? Visibility::Hidden
         : shown < std::min(labels.rows() / 2, plenty) ? Visibility::Rare
                                                       : Visibility::Seen;
}

/// Each node with a parent that no row shows beside it. In a sequence they may still take turns.
std::vector<std::array<Variable, 2>> pairs_apart(const Network& network, const Labels& labels) {
  std::vector<std::array<Variable, 2>> pairs;
  for (const NodeId id : network.is_dynamic() ? std::vector<NodeId>{} : network.all_nodes()) {
    for (std::size_t i = 0; i < network.nodes[id].parents.size(); ++i) {
      if (labels.are_apart(network, id, i))
        pairs.push_back({static_cast<Variable>(id), static_cast<Variable>(network.nodes[id].parents[i])});
    }
  }
  return pairs;
}

/// A process with K states is fixed by what it does in 2K + 1 steps. It is 0 if that is too large to unroll.
std::size_t steps_to_unroll(const Network& network, const Labels& labels) {
  const double states = combinations(network, network.dynamics.front().interface());
  const double steps = std::min(2 * states + 1, static_cast<double>(labels.longest_sequence()));
  double cells = 0;
  for (const Node& node : slice_of(network, 1).nodes)
    cells += static_cast<double>((row_count(node) + 1) * node.states());
  return cells * steps > 1e6 ? 0 : static_cast<std::size_t>(steps);
}

class Districts {
 public:
  /// `whole` is the model, or a dynamic one unrolled.
  Districts(const Parameters& parameters, const Labels& labels, const Network& whole)
      : parameters_(parameters),
        labels_(labels),
        task_(lower_to_factors(whole, Reading::Probabilities), Goal::Evidence, {}),
        visibility_(graph().sizes.size(), Visibility::Hidden),
        apart_(pairs_apart(parameters.network, labels)) {
    for (const NodeId id : whole.all_nodes())
      visibility_[id] = visibility_of(labels, node_of(static_cast<Variable>(id)));
  }

  void judge(std::vector<Verdict>& verdicts) const {
    // About half a second in all, and enough for a small district however many there are.
    constexpr double for_any_district = 2e4;
    double budget = 1.5e8;
    for (const District& district : find()) {
      budget += for_any_district;
      const std::vector<Verdict> own = test_rank(parameters_, graph(), district, visibility_, budget);
      const bool is_undetermined = own.empty() && has_more_numbers_than_outcomes(district);
      for (std::size_t i = 0; i < district.blocks.size(); ++i)
        verdicts[district.blocks[i]] = is_undetermined ? Verdict::Undetermined
                                       : own.empty()   ? Verdict::Determined
                                                       : own[i];
    }
  }

 private:
  [[nodiscard]] const FactorGraph& graph() const { return task_.graph; }
  [[nodiscard]] NodeId node_of(Variable variable) const { return NodeId(variable % parameters_.network.nodes.size()); }

  /// Factors belong together if they share a variable that is not seen, or a block. So do all that the
  /// model's own evidence depends on. Only districts with such a variable, or such evidence, can be in doubt.
  [[nodiscard]] std::vector<District> find() const {
    const std::size_t variables = visibility_.size();
    std::vector<bool> links(variables);
    std::vector<bool> needed(variables);
    for (std::size_t v = 0; v < variables; ++v) {
      links[v] = visibility_[v] != Visibility::Seen;
      needed[v] = visibility_[v] != Visibility::Hidden;
    }
    for (const auto [a, b] : apart_) links[a] = links[b] = true;
    task_.add_ancestors(needed);
    std::vector<bool> selects(variables);
    task_.add_ancestors(selects);

    // The members are the factors, the variables, the blocks, and last the evidence.
    const std::size_t first_variable = graph().factors.size();
    const std::size_t first_block = first_variable + variables;
    const std::size_t evidence = first_block + parameters_.blocks().size();
    boost::disjoint_sets_with_storage<> sets(evidence + 1);
    std::vector<std::size_t> used;
    std::vector<std::size_t> in_doubt;
    for (std::size_t f = 0; f < first_variable; ++f) {
      const Factor& factor = graph().factors[f];
      if (factor.conditional && !needed[factor.scope.back()]) continue;
      used.push_back(f);
      const auto join_in_doubt = [&](std::size_t member) { sets.union_set(in_doubt.emplace_back(f), member); };
      if (!factor.conditional || selects[factor.scope.back()]) join_in_doubt(evidence);
      for (const Variable variable : factor.scope) {
        if (links[variable]) join_in_doubt(first_variable + variable);
      }
      for (const std::int32_t place : factor.learnt) {
        if (place < 0) continue;
        for (const std::size_t block : parameters_.blocks_of(row_at(parameters_, place)))
          sets.union_set(f, first_block + block);
      }
    }

    std::map<std::size_t, District> by_root;
    for (const std::size_t f : in_doubt) by_root[sets.find_set(f)];
    const auto in_district_of = [&](std::size_t member, const auto& action) {
      if (const auto found = by_root.find(sets.find_set(member)); found != by_root.end()) action(found->second);
    };
    for (const std::size_t f : used)
      in_district_of(f, [&](District& own) { own.factors.push_back(&graph().factors[f]); });
    for (std::size_t block = 0; first_block + block < evidence; ++block)
      in_district_of(first_block + block, [&](District& own) { own.blocks.push_back(block); });
    for (const auto& pair : apart_) in_district_of(first_variable + pair[0], [&](District& own) { own.apart = pair; });
    std::vector<District> districts;
    for (auto& [root, district] : by_root) {
      if (district.blocks.empty()) continue;
      district.rare_labels = rare_labels_in(district);
      districts.push_back(std::move(district));
    }
    return districts;
  }

  [[nodiscard]] std::set<Variable> variables_of(const District& district, Visibility wanted) const {
    std::set<Variable> variables;
    for (const Factor* factor : district.factors) {
      std::ranges::copy_if(factor->scope, std::inserter(variables, variables.end()),
                           [&](Variable variable) { return visibility_[variable] == wanted; });
    }
    return variables;
  }

  [[nodiscard]] double rare_labels_in(const District& district) const {
    std::set<NodeId> nodes;
    double labels = 0;
    for (const Variable variable : variables_of(district, Visibility::Rare))
      labels += nodes.insert(node_of(variable)).second ? labels_.shown(node_of(variable)) : 0;
    return labels;
  }

  /// For one too large to test. With a zero, the numbers in excess might be those of impossible combinations.
  [[nodiscard]] bool has_more_numbers_than_outcomes(const District& district) const {
    double outcomes = 1;
    for (const Variable variable : variables_of(district, Visibility::Seen)) outcomes *= graph().sizes[variable];
    double numbers = 0;
    for (const std::size_t block : district.blocks) numbers += parameters_.blocks()[block].size - 1;
    return numbers > outcomes + district.rare_labels && std::ranges::all_of(district.factors, [](const Factor* factor) {
             return factor->function.empty() && std::ranges::count(factor->weights, 0.0) == 0;
           });
  }

  const Parameters& parameters_;
  const Labels& labels_;
  Task task_;
  std::vector<Visibility> visibility_;  ///< By variable.
  std::vector<std::array<Variable, 2>> apart_;
};

/// Whether the data is more than a table of counts for each node.
bool has_doubt(const Network& network, const Labels& labels, const std::array<std::vector<bool>, 2>& heard) {
  return has_own_evidence(network) || !pairs_apart(network, labels).empty() ||
         std::ranges::any_of(network.all_nodes(), [&](NodeId id) {
           const Node& node = slice_of(network, 1).nodes[id];
           return (heard[0][id] || heard[1][id]) &&
                  (visibility_of(labels, id) != Visibility::Seen ||
                   (!node.learnt.empty() && std::holds_alternative<NoisyMax>(node.distribution)));
         });
}

}  // namespace

std::vector<NodeId> undetermined_nodes(const Parameters& parameters, const Labels& labels) {
  const Network& network = parameters.network;
  const std::array heard = heard_nodes(network, labels);
  const bool is_in_doubt = has_doubt(network, labels, heard);
  if (!is_in_doubt && !network.is_dynamic() && std::ranges::count(heard[0], false) == 0) return {};
  std::vector<Verdict> verdicts(parameters.blocks().size(), Verdict::Undetermined);
  for (const Parameters::Row& row : parameters.rows()) {
    const Parameters::Form& form = parameters.form_of(row);
    if (!heard.at(form.slice)[form.node] && !(form.is_at_first_too && heard[0][form.node])) continue;
    for (const std::size_t block : parameters.blocks_of(row)) verdicts[block] = Verdict::Determined;
  }
  if (is_in_doubt) {
    if (!network.is_dynamic())
      Districts(parameters, labels, network).judge(verdicts);
    else if (const std::size_t steps = steps_to_unroll(network, labels); steps > 0)
      Districts(parameters, labels, unroll(network, steps)).judge(verdicts);
  }

  // An unused row is harmless, unless all of a node's rows are.
  std::vector<std::set<Verdict>> by_node(network.nodes.size());
  for (const Parameters::Row& row : parameters.rows()) {
    for (const std::size_t block : parameters.blocks_of(row))
      by_node[parameters.form_of(row).node].insert(verdicts[block]);
  }
  std::vector<NodeId> nodes;
  std::ranges::copy_if(network.all_nodes(), std::back_inserter(nodes), [&](NodeId id) {
    return by_node[id].contains(Verdict::Undetermined) || by_node[id] == std::set{Verdict::Unused};
  });
  return nodes;
}

}  // namespace qbn::learn
