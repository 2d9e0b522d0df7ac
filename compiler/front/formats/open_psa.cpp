#include "compiler/front/formats/open_psa.h"

#include <algorithm>

#include "compiler/front/formats/scanner.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"
#include "runtime/interrupt.h"

namespace qbn {
namespace psa {
namespace {

std::string within(const std::string& scope, const std::string& name) {
  return scope.empty() ? name : scope + "." + name;
}

std::string name_of(const XmlFile& file, pugi::xml_node element) {
  if (!element.attribute("name")) fail(file.place(element), "this <{}> has no name", element.name());
  return checked_name(trim(element.attribute("name").value()), file.place(element));
}

class Reader {
 public:
  Reader(const SourcePtr& source, const XmlFile& file, std::span<const std::string> definitions, Report& report)
      : file_(file), report_(report), numbers_(file, definitions), network_{.sources = {source}} {}

  Network run() {
    // A model may be spread over files, which are then simply joined.
    for (pugi::xml_node root = file_.root("opsa-mef", "an Open-PSA model"); root; root = root.next_sibling("opsa-mef"))
      collect(root, "", false, 0);
    if (report_.failed()) return {};
    for (const Element& event : events_.elements) add_node(event.name, event.xml);
    for (std::size_t id = 0; id < events_.elements.size(); ++id) {
      runtime::poll();
      report_.attempt([&] { define(events_.elements[id], network_.nodes[id]); });
    }
    for (const auto& [group, members] : groups_)
      report_.attempt([&, &group = group, &members = members] { split(group, members); });
    if (report_.failed()) return {};
    numbers_.finish();
    sort_nodes(network_, report_);
    std::vector<bool> is_read(network_.nodes.size());
    for (const Node& node : network_.nodes) {
      for (const NodeId parent : node.parents) is_read[parent] = true;
    }
    Query tops{"marginals"};
    for (std::size_t id = 0; id < events_.elements.size(); ++id) {
      if (!is_read[id] && tag_of(events_.elements[id].xml) == "define-gate") tops.targets.emplace_back(id);
    }
    network_.queries = {std::move(tops)};
    return std::move(network_);
  }

 private:
  void collect(pugi::xml_node container, const std::string& scope, bool is_private, std::size_t depth) {
    if (depth > limits::nesting) exceed(file_.place(container), limits::nesting, "nested components");
    for (const pugi::xml_node element : contents_of(container)) {
      const std::string tag = tag_of(element);
      const std::string_view role = element.attribute("role").value();
      const bool hides = role.empty() ? is_private : role == "private";
      report_.attempt([&] {
        if (tag == "model-data") return collect(element, scope, false, depth + 1);
        if (tag == "define-fault-tree" || tag == "define-component")
          return collect(element, within(scope, name_of(file_, element)), hides, depth + 1);
        if (tag == "define-gate" || tag == "define-basic-event" || tag == "define-house-event")
          return events_.add(file_, element, scope, hides);
        if (tag == "define-parameter") return numbers_.parameters.add(file_, element, scope, hides);
        if (tag != "define-ccf-group") refuse(file_, element);
        auto& [group, members] =
            groups_.emplace_back(Element{element, name_of(file_, element), scope}, std::vector<NodeId>{});
        for (const pugi::xml_node member : contents_of(element.child("members"))) {
          members.emplace_back(events_.elements.size());
          events_.add(file_, member, scope, hides);
        }
      });
    }
  }

  Node& add_node(const std::string& name, pugi::xml_node xml) {
    if (network_.nodes.size() == limits::nodes) exceed(file_.place(xml), limits::nodes, "nodes");
    network_.notes.push_back({xml.child("label") ? file_.word(xml.child("label")).text : ""});
    return network_.nodes.emplace_back(Node{name, file_.place(xml), truths_});
  }

  static void set_probability(Node& node, double p) { node.distribution = Table{{1 - p, p}, {node.location}}; }
  void set_formula(Node& node, ExprPtr formula) const {
    node.parents = nodes_of(*formula);
    node.distribution = Function{std::move(formula), values_};
  }

  void define(const Element& event, Node& node) {
    const std::string tag = tag_of(event.xml);
    const bool is_empty = contents_of(event.xml).empty();
    if (tag == "define-gate") {
      set_formula(node, formula(only_content(file_, event.xml, "a formula"), event.scope, 0));
    } else if (tag == "define-house-event") {
      const std::optional<double> given = numbers_.replacement(event.name);
      set_formula(node, make_constant((given      ? *given
                                       : is_empty ? 0
                                                  : value_of(file_, only_content(file_, event.xml, "a constant"))) != 0
                                          ? 1
                                          : 0));
    } else if (tag == "define-basic-event" && !is_empty) {
      set_probability(node, numbers_.probability(only_content(file_, event.xml, "an expression"), event.scope));
    } else if (tag == "define-basic-event") {
      node.distribution = Table{{1, 1}, {node.location}};
      node.quasi = true;
    }
  }

  ExprPtr formula(pugi::xml_node xml, const std::string& scope, std::size_t depth) {
    const std::string tag = tag_of(xml);
    const Location place = file_.place(xml);
    if (depth > limits::nesting) exceed(place, limits::nesting, "nested formulas");
    if (tag == "constant") return make_constant(value_of(file_, xml) != 0 ? 1 : 0);
    if (tag == "event" || tag == "gate" || tag == "basic-event" || tag == "house-event") {
      const std::size_t event = events_.find(file_, xml, scope, tag == "gate" ? "gate" : "event");
      const std::string kind = tag == "event" ? xml.attribute("type").value() : tag;
      if (!tag_of(events_.elements[event].xml).ends_with(kind))
        fail(place, "{} is defined, but not as a <{}>", events_.elements[event].name, kind);
      return make_lookup(NodeId(event), values_);
    }
    constexpr auto connectives = std::to_array<std::string_view>(
        {"and", "or", "not", "nand", "nor", "xor", "iff", "imply", "atleast", "cardinality"});
    if (std::ranges::count(connectives, tag) == 0) refuse(file_, xml);
    std::vector<ExprPtr> inputs;
    for (const pugi::xml_node input : contents_of(xml)) inputs.push_back(formula(input, scope, depth + 1));
    if (tag == "not" ? inputs.size() != 1 : tag == "imply" || tag == "iff" ? inputs.size() != 2 : inputs.empty())
      fail(place, "<{}> cannot take {} inputs", tag, inputs.size());
    if (tag == "and" || tag == "or") return make_expr(tag == "and" ? Operation::And : Operation::Or, std::move(inputs));
    if (tag == "nand" || tag == "nor" || tag == "not")
      return make_not(make_expr(tag == "nand" ? Operation::And : Operation::Or, std::move(inputs)));
    if (tag == "imply") return make_expr(Operation::Or, {make_not(inputs[0]), inputs[1]});
    if (tag == "iff") return make_expr(Operation::Equal, std::move(inputs));
    const auto most = static_cast<double>(inputs.size());
    const ExprPtr count = make_expr(Operation::Add, std::move(inputs));
    if (tag == "xor") return make_expr(Operation::Modulo, {count, make_constant(2)});
    const auto bound = [&](const char* name) {
      const std::optional<double> value = parse_number(trim(xml.attribute(name).value()));
      if (!value || *value < 0 || *value > most || *value != static_cast<int>(*value))
        fail(place, "the '{}' of this <{}> must be a whole number, up to its {} inputs", name, tag, most);
      return make_constant(*value);
    };
    const ExprPtr enough = make_expr(Operation::LessEqual, {bound("min"), count});
    return tag == "atleast"
               ? enough
               : make_expr(Operation::And, {enough, make_expr(Operation::LessEqual, {count, bound("max")})});
  }

  /// Each set of members that can fail together becomes an event, and each member an OR of those that it is in.
  void split(const Element& group, std::span<const NodeId> members) {
    if (members.size() < 2) fail(file_.place(group.xml), "the group {} needs at least two <members>", group.name);
    const std::vector<double> by_size = common_cause_probabilities(file_, group, members.size(), numbers_);
    std::vector<std::vector<ExprPtr>> causes(members.size());
    for (std::size_t size = 1, events = 0; size <= members.size(); ++size) {
      if (by_size[size] == 0) continue;
      std::vector<bool> is_in(members.size());
      std::fill_n(is_in.begin(), size, true);
      do {
        constexpr std::size_t most = 100'000;
        if (++events > most) exceed(file_.place(group.xml), most, "events for one common-cause group");
        std::vector<std::string> names;
        for (std::size_t i = 0; i < members.size(); ++i) {
          if (!is_in[i]) continue;
          names.push_back(network_.nodes[members[i]].name);
          causes[i].push_back(make_lookup(NodeId(network_.nodes.size()), values_));
        }
        const bool is_all = size == members.size();
        set_probability(add_node(fmt::format("{}[{}]", within(group.scope, group.name),
                                             is_all ? "all" : fmt::format("{}", fmt::join(names, ","))),
                                 group.xml),
                        by_size[size]);
      } while (std::prev_permutation(is_in.begin(), is_in.end()));
    }
    for (std::size_t i = 0; i < members.size(); ++i)
      set_formula(network_.nodes[members[i]], make_expr(Operation::Or, std::move(causes[i])));
  }

  const XmlFile& file_;
  Report& report_;
  Numbers numbers_;
  Names events_;  ///< In the order of the nodes.
  std::vector<std::pair<Element, std::vector<NodeId>>> groups_;
  Network network_;
  DomainPtr truths_ = truth_domain();
  StateValues values_ = std::make_shared<const std::vector<double>>(std::vector{0.0, 1.0});
};

}  // namespace

void Names::add(const XmlFile& file, pugi::xml_node xml, const std::string& scope, bool is_private) {
  const std::string name = name_of(file, xml);
  const std::string path = within(scope, name);
  if (!by_path_.try_emplace(path, elements.size()).second ||
      (!is_private && !public_.try_emplace(name, elements.size()).second))
    fail(file.place(xml), "'{}' is defined twice", name);
  elements.push_back({xml, is_private ? path : name, scope});
}

std::size_t Names::find(const XmlFile& file, pugi::xml_node reference, const std::string& scope,
                        std::string_view what) const {
  const std::string name = name_of(file, reference);
  if (const auto local = by_path_.find(within(scope, name)); local != by_path_.end()) return local->second;
  const auto& global = name.find('.') == std::string::npos ? public_ : by_path_;
  if (const auto found = global.find(name); found != global.end()) return found->second;
  fail(file.place(reference), "the {} '{}' is not defined; if another file has it, join the two with cat", what, name);
}

std::vector<pugi::xml_node> contents_of(pugi::xml_node element) {
  std::vector<pugi::xml_node> contents;
  for (const pugi::xml_node child : element.children()) {
    const std::string_view tag = child.name();
    if (child.type() == pugi::node_element && tag != "label" && tag != "attributes") contents.push_back(child);
  }
  return contents;
}

pugi::xml_node only_content(const XmlFile& file, pugi::xml_node element, std::string_view what) {
  const std::vector<pugi::xml_node> contents = contents_of(element);
  if (contents.size() != 1)
    fail(file.place(element), "expected {} in this <{}>, but it has {} elements", what, element.name(),
         contents.size());
  return contents[0];
}

void refuse(const XmlFile& file, pugi::xml_node element) {
  fail(file.place(element),
       "<{}> is not supported here; qbnc reads fault trees with fixed probabilities and the exponential law",
       element.name());
}

}  // namespace psa

bool is_open_psa(const Source& source) { return source.text.find("<opsa-mef") < source.text.find("<BIF"); }

Network read_open_psa(const SourcePtr& source, std::span<const std::string> definitions, Report& report) {
  return psa::Reader(source, XmlFile(*source), definitions, report).run();
}

}  // namespace qbn
