// Tables of constants, noisy nodes and formulas keep their form. Any other mixture, such as
// probabilities that depend on nodes, is worked out for each combination of the nodes it reads.
#include "compiler/front/elaborate/distribution.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/front/elaborate/row_reader.h"
#include "compiler/infer/logic/sat_solver.h"
#include "compiler/ir/factor_graph.h"
#include "compiler/support/text.h"

namespace qbn::elaborate {
namespace {

void collect_nodes(const Value& value, std::vector<NodeId>& nodes) {
  if (const auto* formula = value.as<Formula>()) {
    collect_nodes(*formula->expr, nodes);
  } else if (const auto* list = value.as<List>()) {
    for (const Value& item : list->items) collect_nodes(item, nodes);
  } else if (const auto* record = value.as<Record>()) {
    for (const Record::Entry& entry : record->entries) collect_nodes(entry.value, nodes);
  } else if (const auto* causes = value.as<Causes>()) {
    for (const auto& [parent, weight] : causes->inputs) {
      collect_nodes(parent, nodes);
      collect_nodes(weight, nodes);
    }
  } else if (const auto* law = value.as<LawCall>()) {
    for (const Value& parameter : law->parameters) collect_nodes(parameter, nodes);
  } else if (const auto* table = value.as<PatternTable>()) {
    nodes.insert(nodes.end(), table->parents.begin(), table->parents.end());
    for (const Value& outcome : table->outcomes) collect_nodes(outcome, nodes);
  } else if (const auto* choice = value.as<Choice>()) {
    collect_nodes(*choice->condition, nodes);
    collect_nodes(choice->yes, nodes);
    collect_nodes(choice->no, nodes);
  }
}

bool is_constant(const Value& value) {
  if (is_constant_scalar(value)) return true;
  std::vector<NodeId> nodes;
  collect_nodes(value, nodes);
  return nodes.empty();
}

/// A part without finite bounds may be NaN, and then the bounds of a `min` or `max` around it say nothing.
bool is_finite_throughout(const Expr& expr) {
  return std::isfinite(expr.bounds.high - expr.bounds.low) &&
         std::ranges::all_of(expr.operands, [](const ExprPtr& each) { return is_finite_throughout(*each); });
}

class Definer {
 public:
  explicit Definer(const Definition& definition)
      : in_(definition), node_(definition.network.nodes[definition.node]), states_(node_.states()), rows_(definition) {}

  void define(const Value& value, bool is_function) {
    const auto* causes = value.as<Causes>();
    if (causes != nullptr) node_.parents.reserve(causes->inputs.size());
    collect_nodes(value, node_.parents);
    remove_repeats(node_.parents);
    const auto* table = value.as<PatternTable>();
    if (causes != nullptr && std::ranges::all_of(causes->inputs, is_constant, &Weighted::weight)) {
      if (is_function) to_formula(value);
      count_cells(static_cast<double>(causes->inputs.size()), value.location);
      node_.distribution = rows_.noisy_max(*causes, value.location, true);
    } else if (table == nullptr && (is_function ? node_.domain->intervals().empty() || is_state_valued(value)
                                                : !is_constant(value) && is_state_valued(value))) {
      define_function(value);
    } else if (table != nullptr && is_sparse(*table, is_function)) {
      node_.distribution = sparse_table(*table);
    } else {
      node_.distribution = table != nullptr && std::ranges::all_of(table->outcomes, is_constant) ? pattern_table(*table)
                                                                                                 : tabulate(value);
      const auto is_fraction = [](double p) { return p != 0 && p != 1; };
      if (is_function &&
          (node_.quasi || std::ranges::any_of(std::get<Table>(node_.distribution).probabilities, is_fraction))) {
        fail(value.location, "after '=' each row gives one state; a distribution goes after '~'");
      }
    }
  }

 private:
  /// On a bool, a number is a probability and no state.
  [[nodiscard]] bool is_state_valued(const Value& value) const {
    if (const auto* choice = value.as<Choice>()) return is_state_valued(choice->yes) && is_state_valued(choice->no);
    if (!is_constant_scalar(value) && !value.is<Formula>()) return false;
    // Among intervals it picks one, which a table works out.
    if (!node_.domain->intervals().empty() && to_formula(value).sort == Sort::Number) return false;
    return in_.type.sort != Sort::Truth || to_formula(value).sort != Sort::Number;
  }

  void check_names(const Value& value) const {
    if (value.is<Symbol>()) state_in(in_.type, value, node_.name);
    if (const auto* choice = value.as<Choice>()) {
      check_names(choice->yes);
      check_names(choice->no);
    }
  }

  /// Whether bounds alone show that every value is a state. If not, it may still be so.
  [[nodiscard]] bool surely_fits(const Expr& expr) const {
    const auto fits = [&](double code) { return in_.type.state_of(code) != unobserved; };
    if (expr.operation == Operation::If) return surely_fits(*expr.operands[1]) && surely_fits(*expr.operands[2]);
    if (expr.operation == Operation::Lookup) return std::ranges::all_of(*expr.values, fits);
    const auto [low, high, whole] = expr.bounds;
    if (low == high) return fits(low);
    if (!whole || high - low >= static_cast<double>(states_)) return false;
    for (int step = 0; low + step <= high; ++step) {
      if (!fits(low + step)) return false;
    }
    return true;
  }

  void define_function(const Value& value) {
    check_names(value);
    const ExprPtr expr = to_formula(value).expr;
    node_.distribution = Function{expr, in_.type.codes};
    if (is_finite_throughout(*expr) && surely_fits(*expr)) return;
    const auto misfits = [&](double code) { return in_.type.state_of(code) == unobserved; };
    const auto check = [&] {
      const double code = evaluate(*expr, in_.scratch);
      if (!misfits(code)) return;
      fail(value.location, "{}this gives {}, but the states of {} are {}", when(), in_.evaluator.types().spelling(code),
           node_.name, listing(node_.domain->names()));
    };
    // Past this many combinations, a SAT solver finds a misfit sooner than trying them all.
    constexpr double quick_to_list = 4096;
    if (combinations(in_.network, node_.parents) <= quick_to_list) {
      for_each_combination(in_.network, node_.parents, in_.scratch, check);
    } else if (const auto witness = SatSolver(lower_test(in_.network, *expr, misfits, value.location)).solution()) {
      for (const NodeId parent : node_.parents) in_.scratch[parent] = (*witness)[parent];
      check();
    }
  }

  /// The parents' present states, to begin a message.
  [[nodiscard]] std::string when() const {
    std::vector<State> states;
    for (const NodeId parent : node_.parents) states.push_back(in_.scratch[parent]);
    return states.empty() ? "" : fmt::format("when {}, ", describe(in_.network, node_.parents, states));
  }

  void count_cells(double rows, Location location) const {
    in_.cells.spend(rows * static_cast<double>(states_), location, "cells in the table of {}, which reads {} nodes",
                    node_.name, node_.parents.size());
  }

  /// Whether it is large, and each row is one state, or a few with plain numbers.
  [[nodiscard]] bool is_sparse(const PatternTable& written, bool is_function) const {
    const auto is_short = [&](const Value& outcome) {
      const auto* record = outcome.as<Record>();
      if (record == nullptr) return is_constant_scalar(outcome) && in_.type.sort != Sort::Truth;
      return !is_function && 8 * record->entries.size() < states_ &&
             std::ranges::all_of(record->entries, [](const Record::Entry& entry) { return entry.value.is<double>(); });
    };
    return static_cast<double>(written.outcomes.size() * states_) > SparseTable::least_cells &&
           in_.evaluator.pinned == nullptr && std::ranges::all_of(written.outcomes, is_short);
  }

  SparseTable sparse_table(const PatternTable& written) {
    SparseTable table{.layers = written.layers};
    for (const Value& outcome : written.outcomes) {
      in_.report.attempt([&] { rows_.read_sparse(outcome, table.entries); });
      // A row with an error must still lead somewhere, until the errors are reported.
      if (table.entries.size() == table.starts.back()) table.entries.emplace_back(0, 1);
      table.starts.push_back(table.entries.size());
      table.rows.push_back(outcome.location);
    }
    in_.cells.spend(static_cast<double>(table.entries.size()), node_.location, "entries in the table of {}",
                    node_.name);
    return table;
  }

  Table pattern_table(const PatternTable& written) {
    Table table{.layers = written.layers, .statements = written.statements};
    count_cells(static_cast<double>(written.outcomes.size()), node_.location);
    table.probabilities.reserve(written.outcomes.size() * states_);
    table.rows.reserve(written.outcomes.size());
    for (const Value& outcome : written.outcomes) in_.report.attempt([&] { add_row(table, outcome); });
    return table;
  }

  Table tabulate(const Value& value) {
    count_cells(combinations(in_.network, node_.parents), value.location);
    Table table;
    try {
      for_each_combination(in_.network, node_.parents, in_.scratch, [&] { add_row(table, value); });
    } catch (const Error& error) {
      std::vector<Diagnostic> diagnostics = error.diagnostics();
      for (Diagnostic& diagnostic : diagnostics) diagnostic.message.insert(0, when());
      throw Error(error.status(), std::move(diagnostics));
    }
    return table;
  }

  void add_row(Table& table, const Value& value) {
    const Value outcome = rows_.resolve(value);
    table.rows.push_back(outcome.location);
    table.probabilities.resize(table.rows.size() * states_);
    rows_.read(outcome, std::span(table.probabilities).last(states_), table.rows.size() - 1);
  }

  const Definition& in_;
  Node& node_;
  std::size_t states_;
  RowReader rows_;
};

}  // namespace

void define_node(const Definition& definition, const Value& value, bool is_function) {
  Definer(definition).define(value, is_function);
}

}  // namespace qbn::elaborate
