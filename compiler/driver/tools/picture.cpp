#include "compiler/driver/tools/picture.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "compiler/support/decimals.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

/// For an HTML-like label, in which Graphviz also expands backslashes.
std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : printable(text)) {
    out += c == '&'    ? "&amp;"
           : c == '<'  ? "&lt;"
           : c == '>'  ? "&gt;"
           : c == '"'  ? "&quot;"
           : c == '\\' ? "\\\\"
           : c == ']'  ? "&#93;"
                       : std::string(1, c);
  }
  return out;
}

class Painter {
 public:
  Painter(const Network& network, const Picture& picture)
      : network_(network),
        picture_(picture),
        shown_(network.nodes.size(), picture.shown.empty()),
        observed_(network.nodes.size()),
        faded_(network.nodes.size()) {
    for (const NodeId node : picture.shown) shown_[node] = true;
    for (const Observation& observation : network.observations) {
      for (const ExprPtr& part : conjuncts_of(observation.condition)) {
        if (part->operation == Operation::Lookup) observed_[part->node] = true;
      }
    }
    for (const NodeId id : picture.solution.empty() ? std::vector<NodeId>{} : network.order) {
      const Node& node = network.nodes[id];
      const NoisyMax* logic = or_or_gate(node);
      faded_[id] = logic != nullptr
                       ? picture.solution[id] == logic->state_of_level[logic->kind == NoisyMax::Kind::Gate ? 1 : 0]
                       : !node.parents.empty() &&
                             std::ranges::all_of(node.parents, [&](NodeId parent) { return faded_[parent]; });
      if (!picture.shown.empty() && faded_[id]) shown_[id] = false;
    }
  }

  std::string paint() {
    text_ = "digraph {\n  node [fontname=Helvetica, fontsize=11]\n";
    std::size_t first_state = 0;
    for (const NodeId node : network_.all_nodes()) {
      if (shown_[node]) paint_node(node, first_state);
      first_state += network_.nodes[node].states();
    }
    // Branches stand in the order of their leaves, so that the words of a parse read from the left.
    if (!picture_.solution.empty() && !picture_.shown.empty()) text_ += "  ordering=out\n";
    for (const NodeId node : by_first_leaf()) {
      if (shown_[node]) paint_edges(node);
    }
    return text_ + "}\n";
  }

 private:
  [[nodiscard]] std::vector<NodeId> by_first_leaf() const {
    std::vector<NodeId> nodes = network_.all_nodes();
    std::vector<std::size_t> first_leaf(nodes.size(), nodes.size());
    for (auto node = network_.order.rbegin(); node != network_.order.rend(); ++node) {
      if (faded_[*node]) continue;
      if (shown_[*node] && first_leaf[*node] == nodes.size()) first_leaf[*node] = *node;
      for (const NodeId parent : network_.nodes[*node].parents)
        first_leaf[parent] = std::min(first_leaf[parent], first_leaf[*node]);
    }
    std::ranges::stable_sort(nodes, {}, [&](NodeId node) { return first_leaf[node]; });
    return nodes;
  }

  static const NoisyMax* or_or_gate(const Node& node) {
    const auto* noisy = std::get_if<NoisyMax>(&node.distribution);
    return noisy != nullptr && noisy->kind != NoisyMax::Kind::Max ? noisy : nullptr;
  }

  static std::string_view shape_of(const Node& node) {
    using Kind = NoisyMax::Kind;
    return match(
        node.distribution, [](const Table&) -> std::string_view { return ""; },
        [](const SparseTable&) -> std::string_view { return ""; },
        [](const NoisyMax& noisy) -> std::string_view {
          return noisy.kind == Kind::Gate ? "point" : noisy.kind == Kind::Or ? "ellipse" : "";
        },
        [](const Function& function) -> std::string_view {
          return function.value->operation == Operation::AtMostOne ? "hexagon" : "";
        });
  }

  void paint_node(NodeId id, std::size_t first_state) {
    const Node& node = network_.nodes[id];
    std::string label = escaped(node.name);
    if (!picture_.solution.empty())
      label += fmt::format(" = <b>{} </b>", escaped(node.domain->name(picture_.solution[id])));
    if (!picture_.marginals.empty()) label = bars(node, label, first_state);
    if (shape_of(node) == "point") {
      text_ +=
          fmt::format("  n{} [shape=point, width=0.12, xlabel=<{}>, fontsize=8{}{}]\n", std::uint32_t{id}, label,
                      observed_[id] ? ", peripheries=2" : "", faded_[id] ? ", color=gray80, fontcolor=gray70" : "");
      return;
    }
    const bool rounded = shape_of(node).empty();
    text_ += fmt::format("  n{} [label=<{}>, shape={}, style=\"filled{}\", fillcolor={}{}]\n", std::uint32_t{id}, label,
                         rounded ? "box" : shape_of(node), rounded ? ",rounded" : "",
                         observed_[id] ? "gray85" : "white", faded_[id] ? ", color=gray80, fontcolor=gray70" : "");
  }

  /// A state that a sampler never drew shows its upper limit.
  [[nodiscard]] std::string figure(std::size_t place) const {
    const bool is_unseen = picture_.marginals[place] == 0 && !picture_.errors.empty() && picture_.errors[place] > 0;
    return is_unseen ? "<" + error_text(picture_.errors[place], 3) : probability_text(picture_.marginals[place], 3);
  }

  [[nodiscard]] std::string bars(const Node& node, std::string_view title, std::size_t first) const {
    constexpr double full_width = 60;
    std::string rows;
    for (State state = 0; state < node.states(); ++state) {
      const long width = std::lround(picture_.marginals[first + state] * full_width);
      const std::string bar =
          width == 0
              ? ""
              : fmt::format(
                    R"(<table border="0" cellpadding="0" cellspacing="0" align="left" fixedsize="true" width="{0}" height="8"><tr><td bgcolor="steelblue" fixedsize="true" width="{0}" height="8"></td></tr></table>)",
                    width);
      rows += fmt::format(R"(<tr><td align="right">{}</td><td>{}</td><td width="{}">{}</td></tr>)",
                          escaped(node.domain->name(state)), escaped(figure(first + state)), full_width + 4, bar);
    }
    return fmt::format(R"(<table border="0" cellspacing="0"><tr><td colspan="3">{}</td></tr>{}</table>)", title, rows);
  }

  void paint_edges(NodeId child) {
    const Node& node = network_.nodes[child];
    const NoisyMax* logic = or_or_gate(node);
    std::set<std::uint32_t> controllers;
    if (logic != nullptr && logic->kind == NoisyMax::Kind::Gate) {
      controllers.insert(node.parents.begin(), node.parents.end());
      for (const Cause& upstream : std::span(logic->causes).first(logic->upstreams)) {
        for (const NodeId parent : nodes_of(*upstream.active)) controllers.erase(parent);
      }
    }
    std::vector<NodeId> pending(node.parents.rbegin(), node.parents.rend());
    std::set<std::uint32_t> seen(pending.begin(), pending.end());
    while (!pending.empty()) {
      const NodeId from = pending.back();
      pending.pop_back();
      if (shown_[from]) {
        const bool controls = controllers.contains(from);
        text_ += fmt::format("  n{} -> n{}{}{}\n", std::uint32_t{from}, std::uint32_t{child},
                             controls ? " [arrowhead=tee]" : "",
                             faded_[child] || (faded_[from] && !controls) ? " [color=gray85]" : "");
      } else if (!faded_[from]) {
        std::ranges::copy_if(network_.nodes[from].parents, std::back_inserter(pending),
                             [&](NodeId next) { return seen.insert(next).second; });
      }
    }
  }

  const Network& network_;
  const Picture& picture_;
  std::vector<bool> shown_;
  std::vector<bool> observed_;
  std::vector<bool> faded_;
  std::string text_;
};

}  // namespace

std::string to_dot(const Network& network, const Picture& picture) { return Painter(network, picture).paint(); }

}  // namespace qbn
