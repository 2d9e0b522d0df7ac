#include "compiler/infer/circuit/compile.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "compiler/infer/circuit/by_diagram.h"
#include "compiler/infer/circuit/by_elimination.h"
#include "compiler/infer/circuit/by_search.h"
#include "compiler/infer/clauses/compiler.h"

namespace qbn::circuit {
namespace {

Roles roles_in(const FactorGraph& graph, const Order& order) {
  const std::size_t variables = graph.sizes.size();
  Roles roles{std::vector(variables, order.outer.empty()), std::vector(variables, false), order.weighted};
  for (const NodeId node : order.outer) roles.outer[node] = true;
  for (const NodeId node : order.shown) roles.shown[node] = true;
  return roles;
}

/// The longest way down from a root. Helpers come last, because their inputs decide them.
std::vector<std::uint32_t> depths_in(const Network& network, const FactorGraph& graph) {
  std::vector<std::uint32_t> depths(graph.declared);
  for (const NodeId node : network.order) {
    for (const NodeId parent : network.nodes[node].parents) depths[node] = std::max(depths[node], depths[parent] + 1);
  }
  depths.resize(graph.sizes.size(), graph.declared);
  return depths;
}

class Race {
 public:
  Race(const Network& network, const Order& order, const Budget& budget, const FactorGraph& graph)
      : network_(network), order_(order), budget_(budget), graph_(graph), roles_(roles_in(graph, order)) {}

  Compiled run() {
    const auto variables = static_cast<double>(graph_.sizes.size());
    const bool is_boolean = std::ranges::all_of(graph_.sizes, [](State size) { return size <= 2; });
    const bool has_gates =
        std::ranges::any_of(graph_.logic, [](const Logic& logic) { return logic.output.has_value(); });
    const bool has_tables =
        std::ranges::any_of(graph_.factors, [](const Factor& factor) { return factor.scope.size() > 1; });
    allowed_ = budget_.diagram_work;
    if (allowed_ > 0 && by_diagram(unlimited) && found_.circuit) return std::move(found_);
    if (budget_.work == 0) return {};
    std::tie(allowed_, spent_, is_over_) = std::tuple(budget_.work, 0, false);
    if (is_boolean && !has_gates && !has_tables && !graph_.logic.empty()) {
      if (!by_clauses(unlimited)) by_elimination();
      return std::move(found_);
    }
    // Finding out whether elimination would do is itself costly, so search has the first try.
    const double first_try = std::max(std::min(2e7, budget_.work), 5000 * variables);
    // Then the others get a turn whenever it has done four times as much. With only bits they will mostly win.
    double next_turn = first_try;
    by_search(unlimited, [&](double work) {
      if (work < next_turn) return true;
      next_turn = 4 * work;
      const double turn = (is_boolean ? 4 : 0.25) * work;
      return !by_elimination() && !(!order_.weighted && by_diagram(turn)) && !by_clauses(turn);
    });
    return std::move(found_);
  }

 private:
  static constexpr double unlimited = std::numeric_limits<double>::infinity();

  /// Lets one way go on for so much work, and for as long as `between` says so. True if the race is over.
  bool attempt(std::string_view method, double most, const std::function<Circuit(Meter&)>& way,
               const std::function<bool(double)>& between = {}) {
    if (is_over_) return true;
    double counted = 0;
    Meter meter([&](Effort effort) {
      spent_ += effort.work - std::exchange(counted, effort.work);
      is_over_ = (budget_.rival && budget_.rival(spent_)) ||
                 spent_ > std::max(allowed_, effort.share_done * budget_.promising_work);
      return !is_over_ && effort.work <= most && effort.bytes <= budget_.memory && (!between || between(effort.work));
    });
    try {
      found_ = {way(meter), method};
      is_over_ = true;
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the next way has its turn.
    }
    return is_over_;
  }

  bool by_search(double most, const std::function<bool(double)>& between) {
    return attempt(
        "search", most,
        [&](Meter& meter) { return compile_by_search(graph_, roles_, depths_in(network_, graph_), meter); }, between);
  }

  bool by_elimination() {
    if (order_.weighted || is_over_ || std::exchange(has_eliminated_, true)) return is_over_;
    FactorGraph tables = lower_to_factors(network_, Reading::Possibilities);
    const Roles roles = roles_in(tables, order_);
    found_ = {compile_by_elimination(std::move(tables), roles, std::min(budget_.memory / 100, budget_.work)),
              "elimination"};
    return is_over_ = found_.circuit.has_value();
  }

  bool by_diagram(double most) {
    diagram::Wiring wiring = diagram::wire(graph_);
    return suits_diagram(wiring, roles_) && attempt("decision diagram", most, [&](Meter& meter) {
             return compile_by_diagram(graph_, std::move(wiring), roles_, meter);
           });
  }

  bool by_clauses(double most) {
    // A clause or a bit for each cell of large tables would cost more than the turn.
    double cells = 0;
    for (const Factor& factor : graph_.factors)
      cells += static_cast<double>(factor.weights.size() + factor.function.size());
    if (300 * cells > most) return false;
    clauses::Compiler& compiler =
        clauses_ ? *clauses_ : clauses_.emplace(clauses::Formula(graph_, roles_, order_.may_hide));
    const bool is_over = attempt("clauses", most, [&](Meter& meter) { return compiler.run(meter); });
    found_.has_hidden = found_.circuit && compiler.has_hidden();
    return is_over;
  }

  const Network& network_;
  const Order& order_;
  const Budget& budget_;
  const FactorGraph& graph_;
  Roles roles_;
  std::optional<clauses::Compiler> clauses_;
  Compiled found_;
  double allowed_ = 0;
  double spent_ = 0;
  bool is_over_ = false;
  bool has_eliminated_ = false;
};

}  // namespace

Compiled compile(const Network& network, const Order& order, const Budget& budget) {
  std::vector<NodeId> needed = order.shown;
  needed.insert(needed.end(), order.outer.begin(), order.outer.end());
  std::vector<bool> wanted =
      order.drops_barren ? relevant_nodes(network, needed) : std::vector(network.nodes.size(), true);
  FactorGraph graph =
      lower_for_search(network, order.weighted ? Reading::Probabilities : Reading::Possibilities, wanted);
  for (const NodeId node : network.all_nodes()) {
    if (!wanted[node]) graph.sizes[node] = 1;
  }
  return Race(network, order, budget, graph).run();
}

}  // namespace qbn::circuit
