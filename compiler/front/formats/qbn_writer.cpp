#include "compiler/front/formats/qbn_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "compiler/front/formats/writing.h"
#include "compiler/ir/probabilities.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

std::string states_text(const Node& node, std::span<const State> states, bool as_set) {
  std::vector<std::string> names;
  for (const State state : states) names.push_back(spelt_state(node.domain->name(state)));
  return as_set || names.size() != 1 ? fmt::format("{{{}}}", fmt::join(names, ", ")) : names[0];
}

std::vector<State> nonzero(std::span<const double> values) {
  std::vector<State> states;
  for (State state = 0; state < std::ssize(values); ++state) {
    if (values[state] != 0) states.push_back(state);
  }
  return states;
}

/// The type of a `noisy_max` must list the levels in order.
bool reorders(const NoisyMax& noisy) {
  return noisy.kind == NoisyMax::Kind::Max && !std::ranges::is_sorted(noisy.state_of_level);
}

class SliceWriter {
 public:
  /// The nodes past those in `names` are those of the step before.
  SliceWriter(const Network& slice, const NameIndex& names)
      : slice_(slice), names_(names), present_(names.names().size()) {}

  /// A noisy node whose table would be too long to read, or to write where that keeps its states in order.
  [[nodiscard]] const NoisyMax* wide_noisy(const Node& node) const {
    const auto* noisy = std::get_if<NoisyMax>(&node.distribution);
    const double readable_rows = noisy != nullptr && reorders(*noisy) ? 65'536 : 64;
    const auto is_simple = [](const Cause& cause) { return cause.active->operands.empty(); };
    return noisy != nullptr && combinations(slice_, node.parents) > readable_rows &&
                   std::ranges::all_of(noisy->causes, is_simple)
               ? noisy
               : nullptr;
  }

  [[nodiscard]] std::string distribution(const Node& node, bool by_name) const {
    if (const NoisyMax* noisy = wide_noisy(node)) return causes_text(*noisy);
    const std::vector<double> table = full_table(slice_, node);
    if (node.parents.empty()) return row_text(node, table, by_name);
    std::vector<std::string> parents;
    parents.reserve(node.parents.size());
    for (const NodeId parent : node.parents) parents.push_back(name(parent));
    return fmt::format("table({}) {{\n{}}}", fmt::join(parents, ", "),
                       rows_text(node, node.parents, table, "  ", by_name));
  }

  /// In a dynamic network, what does not look back is in the first slice too.
  [[nodiscard]] std::string evidence() const {
    std::string text;
    std::vector<Potential> weights = slice_.potentials;
    for (const Observation& observation : slice_.observations) {
      if (observation.condition->operation == Operation::Lookup) {
        text += fmt::format("observe {}\n", condition(*observation.condition));
      } else {
        weights.push_back(as_potential(slice_, observation));
      }
    }
    for (const Potential& potential : weights)
      text += fmt::format("weigh {}\n", weights_text(potential.scope, potential.weights));
    return text;
  }

 private:
  [[nodiscard]] std::string name(NodeId node) const {
    return (node < present_ ? "" : "prev ") + spelt_name(slice_.nodes[node % present_].name);
  }

  [[nodiscard]] std::string condition(const Expr& expr) const {
    if (expr.operation == Operation::Constant) return expr.constant != 0 ? "true" : "false";
    const std::vector<State> states = nonzero(*expr.values);
    if (states.empty()) return "false";
    // After `==`, a node of the same name would come before the state.
    if (std::ranges::any_of(
            states, [&](State state) { return names_.find(slice_.nodes[expr.node].domain->name(state)).has_value(); }))
      return weights_text({{expr.node}}, *expr.values) + " != 0";
    return fmt::format("{} {} {}", name(expr.node), states.size() == 1 ? "==" : "in",
                       states_text(slice_.nodes[expr.node], states, false));
  }

  [[nodiscard]] std::string causes_text(const NoisyMax& noisy) const {
    const bool is_max = noisy.kind == NoisyMax::Kind::Max;
    std::string text = is_max ? "noisy_max(" : noisy.kind == NoisyMax::Kind::Or ? "or(" : "gate(true unless";
    for (const Cause& cause : noisy.causes) {
      text += fmt::format("\n  {} @ {},", condition(*cause.active),
                          is_max ? fmt::format("[{}]", fmt::join(cause.levels, ", ")) : number_text(cause.levels[1]));
    }
    return text + ')';
  }

  static std::string row_text(const Node& node, std::span<const double> row, bool by_name) {
    const std::vector<State> possible = nonzero(row);
    if (row[possible[0]] == 1 && (node.quasi || possible.size() == 1)) return states_text(node, possible, node.quasi);
    if (!by_name) return fmt::format("[{}]", fmt::join(row, ", "));
    std::vector<std::string> entries;
    entries.reserve(possible.size());
    for (const State state : possible)
      entries.push_back(fmt::format("{}: {}", spelt_state(node.domain->name(state)), row[state]));
    return fmt::format("{{{}}}", fmt::join(entries, ", "));
  }

  // States of the first parent share a pattern if all below them is the same. The most numerous go last, as `_`.
  [[nodiscard]] std::string rows_text(const Node& node, std::span<const NodeId> parents, std::span<const double> table,
                                      const std::string& patterns, bool by_name) const {
    if (parents.empty()) return fmt::format("{} -> {}\n", patterns, row_text(node, table, by_name));
    const Node& parent = slice_.nodes[parents[0]];
    const std::size_t size = table.size() / parent.states();
    const auto block = [&](State state) { return table.subspan(state * size, size); };
    const auto before = [&](State a, State b) { return std::ranges::lexicographical_compare(block(a), block(b)); };
    std::map<State, std::size_t, decltype(before)> group_of(before);
    std::vector<std::vector<State>> groups;
    for (State state = 0; state < parent.states(); ++state) {
      const auto [entry, is_new] = group_of.emplace(state, groups.size());
      (is_new ? groups.emplace_back() : groups[entry->second]).push_back(state);
    }
    const auto largest = std::ranges::max_element(groups, {}, &std::vector<State>::size);
    if (largest->size() > 1) std::rotate(largest, largest + 1, groups.end());
    std::string text;
    for (const std::vector<State>& group : groups) {
      const std::string pattern =
          &group == &groups.back() && group.size() > 1 ? "_" : states_text(parent, group, false);
      text += rows_text(node, parents.subspan(1), block(group[0]),
                        patterns + pattern + (parents.size() > 1 ? ", " : ""), by_name);
    }
    return text;
  }

  /// Records within records, each indexed by a node.
  [[nodiscard]] std::string weights_text(std::span<const NodeId> scope, std::span<const double> weights) const {
    if (scope.empty()) return number_text(weights[0]);
    const Node& node = slice_.nodes[scope[0]];
    const std::size_t size = weights.size() / node.states();
    std::vector<std::string> entries;
    entries.reserve(node.states());
    for (State state = 0; state < node.states(); ++state)
      entries.push_back(fmt::format("{}: {}", quoted_name(node.domain->name(state)),
                                    weights_text(scope.subspan(1), weights.subspan(state * size, size))));
    return fmt::format("{{{}}}[({})]", fmt::join(entries, ", "), name(scope[0]));
  }

  const Network& slice_;
  const NameIndex& names_;
  std::size_t present_;
};

/// Empty if the names of its states say all there is to say.
std::string intervals_text(const Domain& domain) {
  const std::vector<double> edges = edges_of(domain.intervals());
  const bool has_labels = domain.names() != names_of(domain.intervals());
  if (edges.empty() || (has_labels && intervals_named(domain.names()) == domain.intervals())) return {};
  std::string text = "intervals(" + edge_text(edges[0]);
  for (State state = 0; state < domain.size(); ++state)
    text +=
        fmt::format(", {}{}", has_labels ? quoted_name(domain.name(state)) + ", " : "", edge_text(edges[state + 1]));
  return text + ')';
}

std::string write_source(const Network& network, std::span<const std::string> remarks = {}) {
  const Network& later = slice_of(network, 1);
  const NameIndex names = index_nodes(network);
  const SliceWriter first(network, names);
  const SliceWriter usual(later, names);
  std::string text;
  for (const NodeId id : network.all_nodes()) {
    const Node& node = later.nodes[id];
    if (!remarks.empty()) text += remarks[id];
    for (const std::string& property : note_properties(notes_of(network, id)))
      text += fmt::format("# {}\n", printable(property));
    const NoisyMax* noisy = usual.wide_noisy(node);
    if (noisy == nullptr) noisy = first.wide_noisy(network.nodes[id]);
    const std::vector<State> order =
        noisy != nullptr && reorders(*noisy) ? noisy->state_of_level : nonzero(std::vector<double>(node.states(), 1));
    const bool by_name = !std::ranges::is_sorted(order);
    std::string type = by_name ? "" : intervals_text(*node.domain);
    if (type.empty()) type = states_text(node, order, true);
    const std::string distribution = usual.distribution(node, by_name);
    text += fmt::format("node {}: {} ~ {}", spelt_name(node.name),
                        type == "{false, true}" && !names.find("bool") ? "bool" : type, distribution);
    if (const std::string initial =
            network.is_dynamic() ? first.distribution(network.nodes[id], by_name) : distribution;
        initial != distribution)
      text += " initially " + initial;
    text += '\n';
  }
  const std::vector<std::string_view> idle = idle_columns(network);
  if (!idle.empty()) text += "\n# Columns of the data that are no evidence.\n";
  for (const std::string_view column : idle) text += fmt::format("node {}: text = []\n", spelt_name(column));
  return text + usual.evidence();
}

}  // namespace

std::string spelt_name(std::string_view name) {
  constexpr auto reserved = std::to_array<std::string_view>(
      {"if", "else", "for", "prev", "initially", "any", "uniform", "in", "then", "unless", "table"});
  return is_identifier(name) && std::ranges::count(reserved, name) == 0 ? std::string(name) : quoted_name(name);
}

std::string spelt_state(std::string_view name) {
  const bool is_whole = name.size() < 10 && name.find_first_not_of("0123456789") == std::string_view::npos &&
                        (name.size() == 1 || name[0] != '0');
  return is_whole ? std::string(name) : spelt_name(name);
}

std::string quoted_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : name) (c == '"' || c == '\\' ? quoted += '\\' : quoted) += c;
  return quoted + '"';
}

std::string write_qbn(const Network& network) {
  require_static(network, "a .qbn");
  return write_source(network);
}

std::string write_with_remarks(const Network& network, std::span<const std::string> remarks) {
  return write_source(network, remarks);
}

std::string write_dbn(const Network& network) {
  if (!network.is_dynamic()) fail({}, "a .dbn is for a dynamic network, and this one has no time; write a .qbn");
  return write_source(network);
}

}  // namespace qbn
