#include "compiler/front/formats/xmlbif.h"

#include "compiler/front/formats/writing.h"
#include "compiler/front/formats/xml.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

/// aGrUM's property, such as "fast = x[0,1.5,3,10]".
void read_edges(const Word& property, std::vector<Word>& edges) {
  const std::string_view text = property.text;
  const std::size_t open = text.rfind('[');
  if (trim(text.substr(0, text.find('='))) != "fast" || open == std::string_view::npos || !text.ends_with(']')) return;
  for (const std::string_view edge : split_outside_brackets(text.substr(open + 1, text.size() - open - 2), ','))
    edges.push_back({std::string(edge), property.location});
}

void read_variable(const XmlFile& file, pugi::xml_node variable, Draft& draft) {
  Word name{{}, file.place(variable)};
  std::vector<Word> states;
  std::vector<Word> edges;
  Notes notes;
  std::string type = variable.attribute("TYPE").as_string(variable.attribute("type").as_string("nature"));
  for (const pugi::xml_node part : variable.children()) {
    const std::string tag = tag_of(part);
    if (tag == "name") name = file.word(part);
    if (tag == "outcome" || tag == "value") states.push_back(file.word(part));
    if (tag == "type") type = file.word(part).text;
    if (tag == "property") read_note(file.word(part).text, notes);
    if (tag == "property") read_edges(file.word(part), edges);
  }
  type = fold_case(type);
  if (type == "decision" || type == "utility")
    fail(name.location, "{} is a {} node, and qbnc does not read influence diagrams", name.text, type);
  if (type != "nature" && type != "chance" && type != "discrete")
    fail(name.location, "{} is {}, and qbnc has only discrete nodes", name.text, type);
  draft.declare(name, states, std::move(notes), {}, intervals_of(edges, states.size()));
}

// Version 0.2 has PROBABILITY for DEFINITION, and there the child is slowest.
void read_definition(const XmlFile& file, pugi::xml_node definition, Draft& draft) {
  std::vector<Word> children;
  std::vector<Word> parents;
  pugi::xml_node table = definition;
  for (const pugi::xml_node part : definition.children()) {
    const std::string tag = tag_of(part);
    if (tag == "for" || tag == "given") {
      (tag == "for" ? children : parents).push_back(file.word(part));
    } else if (tag == "table" && table == definition) {
      table = part;
    } else if (tag != "property" && !tag.empty()) {
      fail(file.place(part), "a definition has FOR, GIVEN and one TABLE; qbnc cannot read this {}", part.name());
    }
  }
  if (children.size() != 1 || table == definition)
    fail(file.place(definition), "a definition needs one FOR and a TABLE");
  draft.define(children[0], std::move(parents),
               table_of(file.numbers(table), file.place(table), tag_of(definition) == "probability"));
}

}  // namespace

Network read_xmlbif(const SourcePtr& source, Report& report) {
  const XmlFile file(*source);
  Draft draft(source, report);
  int networks = 0;
  for (const pugi::xml_node network : file.root("bif", "XMLBIF").children()) {
    if (tag_of(network) != "network") continue;
    if (++networks > 1) fail(file.place(network), "qbnc reads one network from a file, and this is a second");
    for (const pugi::xml_node part : network.children()) {
      const std::string tag = tag_of(part);
      if (tag == "variable") read_variable(file, part, draft);
      if (tag == "definition" || tag == "probability") read_definition(file, part, draft);
    }
  }
  return draft.finish();
}

std::string write_xmlbif(const Network& network) {
  require_static(network, "XMLBIF");
  require_plain(network, "XMLBIF");
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("BIF");
  root.append_attribute("VERSION") = "0.3";
  pugi::xml_node all = root.append_child("NETWORK");
  append_text(all, "NAME", "unknown");
  for (const NodeId id : network.all_nodes()) {
    pugi::xml_node variable = all.append_child("VARIABLE");
    variable.append_attribute("TYPE") = "nature";
    append_text(variable, "NAME", network.nodes[id].name);
    for (const std::string& state : network.nodes[id].domain->names()) append_text(variable, "OUTCOME", state);
    if (const std::string edges = edges_text(network.nodes[id], ",", "inf"); !edges.empty())
      append_text(variable, "PROPERTY", fmt::format("fast = {}[{}]", network.nodes[id].name, edges));
    for (const std::string& property : note_properties(notes_of(network, id)))
      append_text(variable, "PROPERTY", property);
  }
  for (const Node& node : network.nodes) {
    const pugi::xml_node definition = all.append_child("DEFINITION");
    append_text(definition, "FOR", node.name);
    for (const NodeId parent : node.parents) append_text(definition, "GIVEN", network.nodes[parent].name);
    append_text(definition, "TABLE",
                '\n' + number_lines(full_table(network, node), node.states(), "        ") + "      ");
  }
  return xml_text(document);
}

}  // namespace qbn
