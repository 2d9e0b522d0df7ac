#include "compiler/front/formats/xdsl.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "compiler/front/formats/xml.h"
#include "compiler/ir/probabilities.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

/// The node's row for each combination of parents is certain of the state listed.
Draft::Definition certain_table(const std::vector<Word>& results, std::span<const Word> states, Location location) {
  std::vector<std::string_view> ids;
  for (const Word& state : states) ids.emplace_back(state.text);
  const NameIndex index(std::move(ids));
  std::vector<std::size_t> certain;
  for (const Word& result : results) {
    const auto state = index.find(result.text);
    if (!state) fail(location, "'{}' is not a state of this node", result.text);
    certain.push_back(*state);
  }
  auto make = [certain = std::move(certain), location](const Network& network, const Node& node) {
    const double rows = combinations(network, node.parents);
    if (rows != static_cast<double>(certain.size()))
      fail(location, "{} needs {} resulting states, but has {}", node.name, rows, certain.size());
    Table table{std::vector<double>(certain.size() * node.states()), std::vector(certain.size(), location)};
    for (std::size_t row = 0; row < certain.size(); ++row) table.probabilities[row * node.states() + certain[row]] = 1;
    return table;
  };
  return {std::move(make), true};
}

// By SMILE's manual: each parent has a row for each of its states, in the order of `strengths` or else in
// their own, and the leak's comes last. A row is that cause's effect alone, and the child's last state is its lowest
// level.
Draft::Definition noisy_max(std::vector<double> strengths, std::vector<double> numbers, Location location) {
  return {[strengths = std::move(strengths), numbers = std::move(numbers), location](const Network& network,
                                                                                     const Node& node) mutable {
    const std::size_t states = node.states();
    const bool in_own_order = strengths.empty();
    std::size_t rows = 0;
    for (const NodeId parent : node.parents) {
      rows += network.nodes[parent].states();
      for (State state = 0; in_own_order && state < network.nodes[parent].states(); ++state) strengths.push_back(state);
    }
    if (strengths.size() != rows || numbers.size() != (rows + 1) * states)
      fail(location, "{} needs {} strengths and {} parameters", node.name, rows, (rows + 1) * states);
    NoisyMax noisy{NoisyMax::Kind::Max, {}, std::vector<State>(states)};
    std::iota(noisy.state_of_level.rbegin(), noisy.state_of_level.rend(), 0);
    std::size_t row = 0;
    const auto add = [&](ExprPtr active) {
      const auto own = std::span(numbers).subspan(row++ * states, states);
      Cause cause{std::move(active), {own.rbegin(), own.rend()}, location};
      normalise_imported_row(cause.levels, location);
      if (cause.levels[0] != 1) noisy.causes.push_back(std::move(cause));
    };
    for (const NodeId parent : node.parents) {
      const State size = network.nodes[parent].states();
      const auto order = std::span(strengths).subspan(row, size);
      for (State state = 0; state < size; ++state) {
        if (std::ranges::find(order, state) == order.end())
          fail(location, "the strengths of {} lack its state {}", network.nodes[parent].name, state);
      }
      for (const double state : order) add(make_state_test(parent, size, static_cast<State>(state)));
    }
    add(make_constant(1));
    return noisy;
  }};
}

/// A node outside the temporal plate has one value for all time.
Distribution unchanging(const Network& /*network*/, const Node& node) {
  std::vector<double> values(node.states());
  std::iota(values.begin(), values.end(), 0);
  const auto shared = std::make_shared<const std::vector<double>>(std::move(values));
  return Function{make_lookup(node.parents.back(), shared), shared};
}

class XdslReader {
 public:
  XdslReader(const SourcePtr& source, Report& report) : file_(*source), draft_(source, report) {}

  Network read() {
    const pugi::xml_node root = file_.root("smile", "XDSL");
    root.child("extensions").find_node([&](pugi::xml_node node) {
      if (tag_of(node) == "node") layouts_[node.attribute("id").value()] = node;
      return false;
    });
    application_ = root.child("extensions").child("genie").attribute("app").value();
    const auto nodes = root.child("nodes").children();
    const bool dynamic =
        std::ranges::any_of(nodes, [](pugi::xml_node node) { return !node.attribute("dynamic").empty(); });
    for (const pugi::xml_node node : nodes) read_node(node, dynamic);
    for (const pugi::xml_node node : root.child("dynamic").children()) {
      const Word id = id_of(node);
      if (node.attribute("order").as_int() != 1)
        fail(id.location, "{} has an arc of order {}, and qbnc looks back one step only", id.text,
             node.attribute("order").value());
      draft_.define_later(id, file_.words(node.child("parents")), definition(node, id));
    }
    return draft_.finish(dynamic || !root.child("dynamic").first_child().empty());
  }

 private:
  [[nodiscard]] Word id_of(pugi::xml_node node) const { return {node.attribute("id").value(), file_.place(node)}; }

  /// With the fastest last. aGrUM, from its first XDSL in 1.6 to 2.3 at least, lists the fastest first.
  [[nodiscard]] std::vector<Word> parents_of(pugi::xml_node node) const {
    std::vector<Word> parents = file_.words(node.child("parents"));
    if (parents.size() < 2 || !application_.starts_with("aGrUM")) return parents;
    if (!application_.starts_with("aGrUM 1.") && !application_.starts_with("aGrUM 2."))
      fail(parents[0].location,
           "{} wrote this file, and qbnc knows the order of its parents only up to version 2; have pyAgrum save the "
           "model as .net or .bifxml",
           application_);
    std::ranges::reverse(parents);
    return parents;
  }

  Draft::Definition definition(pugi::xml_node node, const Word& id) {
    const std::string kind = tag_of(node);
    if (kind == "cpt") return table_of(file_.numbers(node.child("probabilities")), id.location);
    if (kind == "deterministic")
      return certain_table(file_.words(node.child("resultingstates")), state_ids_[id.text], id.location);
    if (kind == "noisymax")
      return noisy_max(file_.numbers(node.child("strengths")), file_.numbers(node.child("parameters")), id.location);
    if (kind == "decision" || kind == "utility" || kind == "mau")
      fail(id.location, "{} is a {} node, and qbnc does not read influence diagrams", id.text, kind);
    if (kind == "equation")
      fail(id.location, "{} is a continuous equation node, and qbnc has only discrete nodes", id.text);
    fail(id.location, "qbnc cannot represent the {} node {}", kind, id.text);
  }

  void read_node(pugi::xml_node node, bool dynamic) {
    const Word id = id_of(node);
    std::map<std::string, std::string> properties;
    for (const pugi::xml_node property : node.children("property"))
      properties[property.attribute("id").value()] = property.child_value();
    std::vector<Word> states;
    const auto elements = node.children("state");
    const std::vector<Word> edges = file_.words(node.child("intervals"));
    Intervals intervals = intervals_of(edges, std::distance(elements.begin(), elements.end()));
    for (const pugi::xml_node state : elements) {
      Word& name = states.emplace_back(state_ids_[id.text].emplace_back(id_of(state)));
      if (name.text.empty() && !edges.empty()) {
        if (intervals.empty()) fail(edges[0].location, "{} needs rising borders, one more than its states", id.text);
        name.text = intervals[states.size() - 1].name();
      }
      if (const auto own = properties.find("qbnc_state_" + name.text); own != properties.end()) name.text = own->second;
    }
    draft_.define(id, parents_of(node), definition(node, id));
    const pugi::xml_node layout = layouts_[id.text];
    Notes notes{layout.child_value("name"), layout.child_value("comment")};
    if (const std::vector<double> box = file_.numbers(layout.child("position")); box.size() == 4)
      notes.position = {box[0], box[1]};
    draft_.declare(id, states, std::move(notes), properties["qbnc_name"], std::move(intervals));
    const std::string_view place = node.attribute("dynamic").value();
    if (!place.empty() && place != "plate")
      fail(id.location, "qbnc cannot represent the temporal {} node {}", place, id.text);
    if (dynamic && place.empty()) draft_.define_later(id, {id}, {unchanging});
  }

  XmlFile file_;
  Draft draft_;
  std::string_view application_;  ///< What wrote the file.
  std::map<std::string, pugi::xml_node> layouts_;
  std::map<std::string, std::vector<Word>> state_ids_;
};

}  // namespace

Network read_xdsl(const SourcePtr& source, Report& report) { return XdslReader(source, report).read(); }

}  // namespace qbn
