#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "compiler/front/formats/writing.h"
#include "compiler/front/formats/xdsl.h"
#include "compiler/front/formats/xml.h"
#include "compiler/ir/probabilities.h"

namespace qbn {
namespace {

struct NoisyParameters {
  std::vector<State> strengths;
  std::vector<double> numbers;
};

/// Nothing unless the node's last state is its lowest level, and each parent has a state of no effect.
std::optional<NoisyParameters> noisy_parameters(const Network& network, const Node& node) {
  const auto* noisy = std::get_if<NoisyMax>(&node.distribution);
  if (noisy == nullptr || !std::ranges::is_sorted(noisy->state_of_level, std::greater{}) ||
      std::ranges::any_of(noisy->causes, [](const Cause& cause) { return !cause.active->operands.empty(); })) {
    return std::nullopt;
  }
  std::vector<double> no_effect(node.states());
  no_effect[0] = 1;
  const auto effect = [&](const auto& is_active) {
    std::vector<double> levels = no_effect;
    for (const Cause& cause : noisy->causes) {
      if (is_active(*cause.active)) take_maximum(levels, cause.levels);
    }
    return levels;
  };
  NoisyParameters parameters;
  const auto add = [&](const std::vector<double>& levels) {
    parameters.numbers.insert(parameters.numbers.end(), levels.rbegin(), levels.rend());
  };
  for (const NodeId parent : node.parents) {
    const auto effect_of = [&](State state) {
      return effect([&](const Expr& active) {
        return active.operation == Operation::Lookup && active.node == parent && (*active.values)[state] != 0;
      });
    };
    std::vector<State> order(network.nodes[parent].states());
    std::iota(order.begin(), order.end(), 0);
    if (std::ranges::stable_partition(order, [&](State state) { return effect_of(state) != no_effect; }).empty())
      return std::nullopt;
    for (const State state : order) add(effect_of(parameters.strengths.emplace_back(state)));
  }
  add(effect([](const Expr& active) { return active.operation == Operation::Constant && active.constant != 0; }));
  return parameters;
}

class XdslWriter {
 public:
  explicit XdslWriter(const Network& network)
      : network_(network), ids_(identifiers_for(index_nodes(network).names())) {}

  std::string write() {
    pugi::xml_node root = document_.append_child("smile");
    root.append_attribute("version") = "1.0";
    root.append_attribute("id") = "unknown";
    nodes_ = root.append_child("nodes");
    if (network_.is_dynamic()) (dynamic_ = root.append_child("dynamic")).append_attribute("numslices") = 10;
    // GeNIe needs parents before their children.
    Network graph;
    for (const NodeId id : network_.all_nodes())
      graph.nodes.push_back({network_.nodes[id].name, network_.nodes[id].location, {}, present_parents(id)});
    Report report;
    sort_nodes(graph, report);
    report.conclude();
    for (const NodeId id : graph.order) write_node(id, graph.nodes[id].parents);
    pugi::xml_node genie = root.append_child("extensions").append_child("genie");
    genie.append_attribute("version") = "1.0";
    genie.append_attribute("name") = "unknown";
    for (const NodeId id : graph.order) write_layout(id, genie.append_child("node"));
    return xml_text(document_);
  }

 private:
  /// A temporal node has the same ordinary parents at every step.
  [[nodiscard]] std::vector<NodeId> present_parents(NodeId id) const {
    std::vector<NodeId> parents = network_.nodes[id].parents;
    for (const Dynamics& dynamics : network_.dynamics)
      std::ranges::copy_if(dynamics.later.nodes[id].parents, std::back_inserter(parents),
                           [&](NodeId node) { return node < ids_.size(); });
    remove_repeats(parents);
    return parents;
  }

  void write_parents(pugi::xml_node element, std::span<const NodeId> parents) const {
    std::vector<std::string_view> names;
    for (const NodeId parent : parents) names.emplace_back(ids_[parent % ids_.size()]);
    if (!names.empty()) append_text(element, "parents", fmt::format("{}", fmt::join(names, " ")));
  }

  static void write_numbers(pugi::xml_node element, const char* tag, const auto& numbers) {
    append_text(element, tag, fmt::format("{}", fmt::join(numbers, " ")));
  }

  void write_node(NodeId id, std::span<const NodeId> parents) {
    const Node& node = network_.nodes[id];
    const auto noisy = network_.is_dynamic() ? std::nullopt : noisy_parameters(network_, node);
    pugi::xml_node element = nodes_.append_child(noisy ? "noisymax" : "cpt");
    element.append_attribute("id") = ids_[id].c_str();
    const std::vector<std::string_view> states(node.domain->names().begin(), node.domain->names().end());
    const std::vector<std::string> state_ids = identifiers_for(states);
    for (const std::string& state : state_ids) element.append_child("state").append_attribute("id") = state.c_str();
    if (const std::string edges = edges_text(node, " ", "inf"); !edges.empty())
      append_text(element, "intervals", edges);
    write_parents(element, parents);
    if (noisy) {
      write_numbers(element, "strengths", noisy->strengths);
      write_numbers(element, "parameters", noisy->numbers);
    } else {
      write_numbers(element, "probabilities", full_table(network_, node, parents));
    }
    const auto remember = [&](const std::string& key, const std::string& name, const std::string& written) {
      if (name == written) return;
      append_text(element, "property", name);
      element.last_child().append_attribute("id") = key.c_str();
    };
    remember("qbnc_name", node.name, ids_[id]);
    for (State s = 0; s < node.states(); ++s)
      remember("qbnc_state_" + state_ids[s], node.domain->name(s), state_ids[s]);
    if (!network_.is_dynamic()) return;
    element.append_attribute("dynamic") = "plate";
    write_later(id, parents);
  }

  void write_later(NodeId id, std::span<const NodeId> present) {
    const Network& later = network_.dynamics.front().later;
    const Node& node = later.nodes[id];
    std::vector<NodeId> parents(present.begin(), present.end());
    std::ranges::copy_if(node.parents, std::back_inserter(parents),
                         [&](NodeId parent) { return parent >= ids_.size(); });
    if (parents.size() == present.size()) {
      if (full_table(later, node, parents) == full_table(network_, network_.nodes[id], parents)) return;
      // Only a temporal arc can give a node a second table.
      parents.emplace_back(id + ids_.size());
    }
    pugi::xml_node element = dynamic_.append_child("cpt");
    element.append_attribute("id") = ids_[id].c_str();
    element.append_attribute("order") = 1;
    write_parents(element, std::span(parents).subspan(present.size()));
    write_numbers(element, "probabilities", full_table(later, node, parents));
  }

  void write_layout(NodeId id, pugi::xml_node element) const {
    const Notes& notes = notes_of(network_, id);
    element.append_attribute("id") = ids_[id].c_str();
    append_text(element, "name", notes.label.empty() ? network_.nodes[id].name : notes.label);
    element.append_child("interior").append_attribute("color") = "e5f6f7";
    element.append_child("outline").append_attribute("color") = "000080";
    pugi::xml_node font = element.append_child("font");
    font.append_attribute("color") = "000000";
    font.append_attribute("name") = "Arial";
    font.append_attribute("size") = 8;
    const std::uint32_t line = id / 8;
    const auto [x, y] = notes.position.value_or(std::array{120.0 * (id % 8), 80.0 * line});
    append_text(element, "position", fmt::format("{:.0f} {:.0f} {:.0f} {:.0f}", x, y, x + 90, y + 40));
    if (!notes.comment.empty()) append_text(element, "comment", notes.comment);
  }

  const Network& network_;
  std::vector<std::string> ids_;
  pugi::xml_document document_;
  pugi::xml_node nodes_;
  pugi::xml_node dynamic_;
};

}  // namespace

std::string write_xdsl(const Network& network) {
  require_plain(network, "XDSL");
  for (const Dynamics& dynamics : network.dynamics) require_plain(dynamics.later, "XDSL");
  return XdslWriter(network).write();
}

}  // namespace qbn
