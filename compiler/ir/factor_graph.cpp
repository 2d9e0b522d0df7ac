#include "compiler/ir/factor_graph.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

#include "compiler/ir/logic.h"
#include "compiler/ir/noisy.h"
#include "compiler/ir/probabilities.h"
#include "compiler/ir/terms.h"
#include "compiler/support/limits.h"
#include "compiler/support/overloaded.h"

namespace qbn {
namespace {

/// The row that the node's parents choose.
Term row_term(TermBuilder& terms, const Network& network, const Node& node,
              const std::vector<std::vector<std::int32_t>>& layers) {
  Term row = TermBuilder::constant(0);
  for (std::size_t i = 0; i < node.parents.size(); ++i) {
    const State states = network.nodes[node.parents[i]].states();
    row = terms.combine(std::move(row), terms.state_of(static_cast<Variable>(node.parents[i])),
                        [&](double position, double state) {
                          position = position * states + state;
                          return layers.empty() ? position : layers[i][static_cast<std::size_t>(position)];
                        });
  }
  return row;
}

/// A helper draws one of the row's entries, and the child is a function of that and the parents.
void lower_sparse(TermBuilder& terms, const Network& network, Variable child, const SparseTable& table) {
  Term row = row_term(terms, network, network.nodes[child], table.layers);
  std::size_t longest = 1;
  for (std::size_t r = 0; r < table.rows.size(); ++r) longest = std::max(longest, table.row(r).size());
  const Variable entry = terms.add_helper(static_cast<State>(longest));
  terms.distribute(entry, row, [&](double r, std::span<double> out) {
    std::ranges::transform(table.row(static_cast<std::size_t>(r)), out.begin(), &SparseTable::Entry::second);
  });
  Term state{std::move(row.scope)};
  state.scope.push_back(entry);
  for (const double r : row.values) {
    const std::span own = table.row(static_cast<std::size_t>(r));
    for (std::size_t k = 0; k < longest; ++k) state.values.push_back(own[std::min(k, own.size() - 1)].first);
  }
  terms.define(child, std::move(state), [](double value) { return static_cast<State>(value); });
}

void lower_table(TermBuilder& terms, const Network& network, Variable child, const Table& table) {
  Term row = row_term(terms, network, network.nodes[child], table.layers);
  terms.distribute(
      child, std::move(row),
      [&](double index, std::span<double> out) {
        std::copy_n(&table.probabilities[static_cast<std::size_t>(index) * out.size()], out.size(), out.begin());
      },
      true);
}

/// Folds the causes of a noisy node into a chain, one at a time. The value of its Term is a position in `seen_`: the
/// distribution of the highest level so far. With `possibilities` every positive number is 1, so few of those occur.
class LevelChain {
 public:
  LevelChain(TermBuilder& terms, std::size_t levels, bool possibilities)
      : terms_(terms), levels_(levels), possibilities_(possibilities), term_(TermBuilder::constant(certain(0))) {}

  void add(const Cause& cause, bool may_split) {
    Term active = terms_.of(*cause.active);
    // Products of real probabilities hardly ever repeat, so the Term would double with each new parent. Instead a
    // helper variable draws the level so far, and the chain starts again from it. The same is done before a product
    // could underflow, since inference can multiply separate factors in logarithms.
    const bool widens = term_.scope.size() > 1 && !active.scope.empty() && term_.scope.back() != active.scope.back();
    least_ *= least_positive(cause.levels);
    if (may_split && (widens || least_ < least_safe_product)) {
      least_ = least_positive(cause.levels);
      const Variable helper = terms_.add_helper(static_cast<State>(levels_));
      terms_.distribute(helper, std::move(term_),
                        [&](double position, std::span<double> row) { std::ranges::copy(at(position), row.begin()); });
      term_ = terms_.state_of(helper);
      for (double& value : term_.values) value = certain(static_cast<std::size_t>(value));
    }
    term_ = terms_.combine(std::move(term_), std::move(active), [&](double position, double is_active) {
      if (is_active == 0) return position;
      std::vector<double> levels = at(position);
      take_maximum(levels, cause.levels);
      if (possibilities_) std::ranges::replace_if(levels, [](double p) { return p > 0; }, 1.0);
      return position_of(std::move(levels));
    });
  }

  void finish(Variable child, const NoisyMax& noisy) {
    if (is_deterministic(noisy)) {
      terms_.define(child, std::move(term_), [&](double position) {
        return noisy.state_of_level[std::ranges::max_element(at(position)) - at(position).begin()];
      });
      return;
    }
    terms_.distribute(child, std::move(term_), [&](double position, std::span<double> row) {
      for (std::size_t level = 0; level < levels_; ++level) row[noisy.state_of_level[level]] = at(position)[level];
    });
  }

 private:
  [[nodiscard]] const std::vector<double>& at(double position) const {
    return *seen_[static_cast<std::size_t>(position)];
  }

  double position_of(std::vector<double> levels) {
    const auto [entry, is_new] = positions_.try_emplace(std::move(levels), static_cast<double>(seen_.size()));
    if (is_new) seen_.push_back(&entry->first);
    return entry->second;
  }

  double certain(std::size_t level) {
    std::vector<double> levels(levels_);
    levels[level] = 1;
    return position_of(std::move(levels));
  }

  TermBuilder& terms_;
  std::size_t levels_;
  bool possibilities_;
  std::map<std::vector<double>, double> positions_;
  std::vector<const std::vector<double>*> seen_;
  Term term_;
  double least_ = 1;  ///< No positive probability of the term is smaller.
};

/// Sets Factor::learnt. `place_of` gives the place among the counts for a row of the written table.
void mark_learnt(Factor& factor, std::size_t states, const std::function<std::int32_t(std::size_t)>& place_of) {
  for (std::size_t row = 0; row < factor.weights.size() / states; ++row)
    factor.learnt.push_back(place_of(factor.table_rows.empty() ? row : factor.table_rows[row]));
}

/// Each cause draws its level in a factor of its own, so that EM can count its draws. With two levels, a cause does not
/// draw once an earlier one has fired. That draw could not be seen, and would only slow EM down.
void lower_for_learning(TermBuilder& terms, FactorGraph& graph, const Node& node, Variable child) {
  enum Row : std::uint8_t { Idle, Draws, Fired };
  const auto& noisy = std::get<NoisyMax>(node.distribution);
  const bool binary = node.states() == 2;
  Term highest = TermBuilder::constant(0);
  for (std::size_t i = 0; i < noisy.causes.size(); ++i) {
    Term row = terms.combine(binary ? highest : TermBuilder::constant(0), terms.of(*noisy.causes[i].active),
                             [](double fired, double active) {
                               return fired != 0 ? Fired : active != 0 ? Draws : Idle;
                             });
    const Variable level = terms.add_helper(node.states());
    const auto fill = [&](double which, std::span<double> out) {
      if (static_cast<int>(which) == Draws)
        std::ranges::copy(noisy.causes[i].levels, out.begin());
      else
        out[static_cast<int>(which) == Fired ? 1 : 0] = 1;
    };
    terms.distribute(level, std::move(row), fill, true);
    mark_learnt(graph.factors.back(), node.states(),
                [&](std::size_t which) { return which == Draws ? node.learnt[i] : -1; });
    highest = terms.combine(binary ? TermBuilder::constant(0) : std::move(highest), terms.state_of(level),
                            [](double a, double b) { return std::max(a, b); });
  }
  terms.define(child, std::move(highest),
               [&](double level) { return noisy.state_of_level[static_cast<std::size_t>(level)]; });
}

void lower_node(TermBuilder& terms, FactorGraph& graph, const Network& network, NodeId id, Reading reading) {
  const Node& node = network.nodes[id];
  const auto child = static_cast<Variable>(id);

  std::visit(Overloaded{[&](const Table& table) {
                          if (!table.layers.empty()) return lower_table(terms, network, child, table);
                          Factor factor{.scope = {node.parents.begin(), node.parents.end()},
                                        .weights = table.probabilities,
                                        .conditional = true,
                                        .origin = terms.origin()};
                          factor.scope.push_back(child);
                          graph.factors.push_back(std::move(factor));
                        },
                        [&](const SparseTable& table) { lower_sparse(terms, network, child, table); },
                        [&](const NoisyMax& noisy) {
                          if (!node.learnt.empty()) return lower_for_learning(terms, graph, node, child);
                          const bool boolean = reading == Reading::Possibilities || is_deterministic(noisy);
                          LevelChain chain(terms, noisy.state_of_level.size(), boolean);
                          for (const Cause& cause : noisy.causes) chain.add(cause, !boolean);
                          chain.finish(child, noisy);
                        },
                        [&](const Function& function) {
                          terms.define(child, terms.of(*function.value), StateOfValue(*function.state_values));
                        }},
             node.distribution);
  if (!node.learnt.empty() && std::holds_alternative<Table>(node.distribution))
    mark_learnt(graph.factors.back(), node.states(), [&](std::size_t row) { return node.learnt[row]; });
}

FactorGraph variables_of(const Network& network) {
  FactorGraph graph{.declared = network.nodes.size()};
  for (const Node& node : network.nodes) graph.sizes.push_back(node.states());
  return graph;
}

FactorGraph lower(const Network& network, const std::function<std::optional<Reading>(NodeId)>& reading_of,
                  bool keeps_logic) {
  FactorGraph graph = variables_of(network);
  TermBuilder terms(graph);
  LogicBuilder logic(graph, terms);
  if (keeps_logic) graph.logic.reserve(network.order.size() + network.observations.size());
  for (const NodeId id : network.order) {
    const std::optional<Reading> reading = reading_of(id);
    terms.begin(Origin::Kind::Node, id, network.nodes[id].location);
    if (reading && !(keeps_logic && logic.define(network.nodes[id], static_cast<Variable>(id))))
      lower_node(terms, graph, network, id, *reading);
  }
  for (std::size_t i = 0; i < network.observations.size(); ++i) {
    terms.begin(Origin::Kind::Observation, i, network.observations[i].location);
    for (const ExprPtr& part : conjuncts_of(network.observations[i].condition)) {
      if (!(keeps_logic && logic.require(*part))) terms.weigh(terms.of(*part));
    }
  }
  for (std::size_t i = 0; i < network.potentials.size(); ++i) {
    const Potential& potential = network.potentials[i];
    terms.begin(Origin::Kind::Potential, i, potential.location);
    terms.weigh({{potential.scope.begin(), potential.scope.end()}, potential.weights});
  }
  return graph;
}

}  // namespace

std::size_t FactorGraph::cells(std::span<const Variable> scope) const {
  return std::accumulate(scope.begin(), scope.end(), std::size_t{1},
                         [&](std::size_t product, Variable variable) { return product * sizes[variable]; });
}

std::size_t FactorGraph::cells_of_functions() const {
  std::size_t total = 0;
  for (const Factor& factor : factors) total += factor.function.empty() ? 0 : cells(factor.scope);
  return total;
}

std::vector<Variable> FactorGraph::ancestral_order() const {
  std::vector<Variable> order;
  std::vector<bool> listed(sizes.size());
  const auto list = [&](Variable variable) {
    if (!listed[variable]) order.push_back(variable);
    listed[variable] = true;
  };
  for (const Factor& factor : factors) std::ranges::for_each(factor.scope, list);
  for (Variable variable = 0; variable < std::ssize(sizes); ++variable) list(variable);
  return order;
}

FactorGraph lower_to_factors(const Network& network, Reading reading, std::span<const NodeId> loosened) {
  return lower(
      network, [&](NodeId id) { return std::ranges::count(loosened, id) > 0 ? Reading::Possibilities : reading; },
      false);
}

FactorGraph lower_for_search(const Network& network, Reading reading, const std::vector<bool>& wanted) {
  return lower(
      network, [&](NodeId id) { return wanted.empty() || wanted[id] ? std::optional(reading) : std::nullopt; }, true);
}

FactorGraph lower_test(const Network& network, const Expr& expr, const std::function<bool(double)>& test,
                       Location location) {
  FactorGraph graph = variables_of(network);
  TermBuilder terms(graph);
  terms.begin(Origin::Kind::Observation, 0, location);
  Term term = terms.of(expr);
  for (double& value : term.values) value = test(value) ? 1 : 0;
  terms.weigh(std::move(term));
  return graph;
}

}  // namespace qbn
