#include "compiler/formats/net.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "compiler/formats/draft.h"
#include "compiler/formats/scanner.h"
#include "compiler/formats/writing.h"
#include "compiler/graph/probabilities.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

class NetReader {
 public:
  NetReader(const SourcePtr& source, Report& report)
      : in_(*source, {.punctuation = "{}()=;|,\"", .line_comment = "%", .escapes = true}), draft_(source, report) {}

  Network read() {
    const bool is_class = in_.accept("class");
    if (is_class) {
      in_.name("the name of a class");
      in_.expect('{');
    }
    while (is_class ? !in_.accept('}') : !in_.at_end()) read_item(is_class);
    if (!in_.at_end()) fail(in_.here(), "qbnc reads a file of one class, and cannot represent a collection of them");
    return draft_.finish();
  }

 private:
  using Attributes = std::map<std::string, std::vector<Word>, std::less<>>;

  void read_item(bool in_class) {
    in_.accept("discrete");
    const Location kind = in_.here();
    if (in_.accept("net")) {
      read_attributes(nullptr);
    } else if (in_.accept("node")) {
      read_node();
    } else if (in_.accept("potential")) {
      read_potential();
    } else if (in_.accept("continuous")) {
      in_.accept("node");
      fail(kind, "{} is continuous, and qbnc has only discrete nodes", in_.here().text());
    } else if (in_.accept("decision") || in_.accept("utility")) {
      fail(kind, "{} is a {} node, and qbnc does not read influence diagrams", in_.here().text(), kind.text());
    } else if (in_.accept("function") || in_.accept("instance") || in_.accept("temporal")) {
      fail(kind, "qbnc cannot represent the {} node {}", kind.text(), in_.here().text());
    } else if (in_class) {
      in_.name("an attribute or '}'");
      in_.expect('=');
      read_value();
    } else {
      in_.expected("'net', 'node' or 'potential'");
    }
  }

  Word word(std::string_view what) {
    const bool is_quoted = in_.peek() == '"';
    Word word{{}, in_.name(what)};
    const std::string_view text = word.location.text();
    for (std::size_t i = 0; i < text.size(); ++i) {
      const bool is_escape = is_quoted && text[i] == '\\' && text.find_first_of("n\"\\", i + 1) == i + 1;
      i += is_escape ? 1 : 0;
      word.text += is_escape && text[i] == 'n' ? '\n' : text[i];
    }
    return word;
  }

  bool skip_bracket() { return in_.accept('(') || in_.accept(')') || in_.accept(','); }

  std::vector<Word> read_value() {
    std::vector<Word> words;
    while (!in_.accept(';')) {
      if (!skip_bracket() && !in_.accept('=')) words.push_back(word("a value or ';'"));
    }
    return words;
  }

  /// The numbers of `data` go to `table`, and only its place into the result.
  Attributes read_attributes(std::vector<double>* table) {
    Attributes attributes;
    in_.expect('{');
    while (!in_.accept('}')) {
      Word key = word("an attribute or '}'");
      if (key.text == "STATES" || key.text == "DATA" || key.text == "STATE_VALUES") key.text = fold_case(key.text);
      in_.expect('=');
      if (key.text != "data" || table == nullptr) {
        attributes[key.text] = read_value();
        continue;
      }
      attributes[key.text] = {key};
      while (!in_.accept(';')) {
        if (!skip_bracket()) table->push_back(in_.number());
      }
    }
    return attributes;
  }

  void read_node() {
    const Word id = word("a node's name");
    Attributes attributes = read_attributes(nullptr);
    const auto text_of = [&](const char* key) {
      std::string text;
      for (const Word& piece : attributes[key]) text += piece.text;
      return text;
    };
    Notes notes{text_of("label"), text_of("HR_Desc")};
    if (const std::vector<Word>& at = attributes["position"]; at.size() == 2)
      notes.position = {parse_number(at[0].text).value_or(0), parse_number(at[1].text).value_or(0)};
    // The states of a numbered or interval node may have no labels.
    std::vector<Word>& states = attributes["states"];
    const std::vector<Word>& values = attributes["state_values"];
    for (std::size_t s = 0; s < states.size(); ++s) {
      if (!states[s].text.empty()) continue;
      states[s].text = values.size() == states.size()       ? values[s].text
                       : values.size() == states.size() + 1 ? fmt::format("{} - {}", values[s].text, values[s + 1].text)
                                                            : std::to_string(s);
    }
    draft_.declare(id, states, std::move(notes), text_of("qbnc_name"));
  }

  void read_potential() {
    in_.expect('(');
    Word child = word("a node's name");
    std::vector<Word> parents;
    if (in_.accept('|')) {
      while (in_.peek() != ')') parents.push_back(word("a node's name or ')'"));
    }
    in_.expect(')');
    std::vector<double> numbers;
    Attributes attributes = read_attributes(&numbers);
    if (!attributes.contains("data")) {
      fail(child.location, "{} has no 'data'{}", child.text,
           attributes.contains("model_data") ? ", and qbnc does not read Hugin's expressions; save it with its tables"
                                             : "");
    }
    draft_.define(std::move(child), std::move(parents), table_of(std::move(numbers), attributes["data"][0].location));
  }

  Scanner in_;
  Draft draft_;
};

std::string as_string(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) out += c == '\n' ? "\\n" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return out + '"';
}

/// With a pair of brackets for each parent.
std::string nested(const Network& network, std::span<const NodeId> parents, std::span<const double> numbers) {
  if (parents.empty()) return fmt::format("( {} )", fmt::join(numbers, " "));
  const std::size_t block = numbers.size() / network.nodes[parents[0]].states();
  std::string text = "(";
  for (std::size_t first = 0; first < numbers.size(); first += block)
    text += (first == 0 ? "" : "\n    ") + nested(network, parents.subspan(1), numbers.subspan(first, block));
  return text + ')';
}

}  // namespace

Network read_net(const SourcePtr& source, Report& report) { return NetReader(source, report).read(); }

std::string write_net(const Network& network) {
  require_static(network, "NET");
  require_plain(network, "NET");
  constexpr auto keywords =
      std::to_array<std::string_view>({"net", "node", "potential", "data", "states", "class", "discrete", "continuous",
                                       "decision", "utility", "function", "instance", "temporal"});
  const std::vector<std::string> ids = identifiers_for(index_nodes(network).names(), keywords);
  std::string text = "net\n{\n}\n";
  for (const NodeId id : network.all_nodes()) {
    const Node& node = network.nodes[id];
    const Notes& notes = notes_of(network, id);
    std::vector<std::string> states;
    std::ranges::transform(node.domain->names(), std::back_inserter(states), as_string);
    text += fmt::format("\nnode {}\n{{\n  states = ( {} );\n", ids[id], fmt::join(states, " "));
    if (!notes.label.empty() || ids[id] != node.name)
      text += fmt::format("  label = {};\n", as_string(notes.label.empty() ? node.name : notes.label));
    if (ids[id] != node.name) text += fmt::format("  qbnc_name = {};\n", as_string(node.name));
    if (!notes.comment.empty()) text += fmt::format("  HR_Desc = {};\n", as_string(notes.comment));
    if (notes.position) text += fmt::format("  position = ( {:.0f} );\n", fmt::join(*notes.position, " "));
    text += "}\n";
  }
  for (const NodeId id : network.all_nodes()) {
    const Node& node = network.nodes[id];
    text += fmt::format("\npotential ( {}{}", ids[id], node.parents.empty() ? "" : " |");
    for (const NodeId parent : node.parents) text += ' ' + ids[parent];
    text += fmt::format(" )\n{{\n  data = {};\n}}\n", nested(network, node.parents, full_table(network, node)));
  }
  return text;
}

}  // namespace qbn
