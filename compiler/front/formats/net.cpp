#include "compiler/front/formats/net.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "compiler/front/formats/net_classes.h"
#include "compiler/front/formats/scanner.h"
#include "compiler/ir/probabilities.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

/// Hugin fills a table that has no data with ones.
Distribution uniform_table(const Network& network, const Node& node) {
  const auto rows = static_cast<std::size_t>(combinations(network, node.parents));
  return Table{std::vector<double>(rows * node.states(), 1), std::vector(rows, node.location)};
}

class NetReader {
 public:
  NetReader(const Source& source, Report& report)
      : in_(source, {.punctuation = "{}()=;|,\"", .line_comment = "%", .escapes = true}), report_(report) {}

  std::vector<NetClass> read() {
    while (in_.accept("class")) {
      classes_.push_back({word("the name of a class")});
      in_.expect('{');
      while (!in_.accept('}')) read_item(true);
    }
    if (classes_.empty()) {
      classes_.emplace_back();
      while (!in_.at_end()) read_item(false);
    }
    if (!in_.at_end()) in_.expected("'class'");
    return std::move(classes_);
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
    } else if (in_.accept("function") || in_.accept("temporal")) {
      fail(kind, "qbnc cannot represent the {} node {}", kind.text(), in_.here().text());
    } else if (in_.accept("instance")) {
      read_instance();
    } else if (in_class) {
      const Word key = word("an attribute or '}'");
      in_.expect('=');
      std::vector<Word> value = read_value();
      if (key.text == "inputs") classes_.back().inputs = std::move(value);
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

  /// pyAgrum leaves an interval such as [0;1.5[ unquoted, so a semicolon does not end a list of states.
  std::vector<Word> read_states() {
    if (!in_.accept('(')) return read_value();
    std::vector<Word> states;
    in_.set_punctuation(";", false);
    for (; !in_.accept(')'); in_.accept(',')) states.push_back(word("a state or ')'"));
    in_.set_punctuation(";", true);
    in_.expect(';');
    return states;
  }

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
        attributes[key.text] = key.text == "states" ? read_states() : read_value();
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
    Intervals intervals = intervals_of(values, states.size());
    classes_.back().nodes.push_back(
        {id, std::move(states), std::move(notes), text_of("qbnc_name"), std::move(intervals)});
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
    const bool has_expressions = !attributes["model_data"].empty();
    Draft::Definition table{uniform_table, true};
    if (!numbers.empty()) {
      table = table_of(std::move(numbers), attributes["data"][0].location);
    } else if (has_expressions) {
      fail(child.location, "{} has no 'data', and qbnc does not read Hugin's expressions; save it with its tables",
           child.text);
    } else {
      report_.warn(child.location, fmt::format("{} has no 'data', so its states are equally likely", child.text));
    }
    // A table that Hugin has made from expressions adds up. One that does not is left over from before them.
    table.rows = has_expressions ? Rows::Probabilities : Rows::Weights;
    classes_.back().potentials.push_back({std::move(child), std::move(parents), std::move(table)});
  }

  /// instance NAME : CLASS (input = node, ...; alias = output, ...) { attributes }
  void read_instance() {
    NetClass::Instance& instance = classes_.back().instances.emplace_back();
    in_.set_punctuation(":", true);
    instance.name = word("the name of an instance");
    in_.expect(':');
    in_.set_punctuation(":", false);
    instance.of = word("the name of a class");
    in_.expect('(');
    for (auto* bindings = &instance.inputs; !in_.accept(')'); in_.accept(',')) {
      if (in_.accept(';')) {
        bindings = &instance.outputs;
        continue;
      }
      Word left = word("a node's name or ')'");
      in_.expect('=');
      bindings->emplace_back(std::move(left), word("a node's name"));
    }
    read_attributes(nullptr);
  }

  Scanner in_;
  Report& report_;
  std::vector<NetClass> classes_;
};

}  // namespace

Network read_net(const SourcePtr& source, Report& report) {
  Draft draft(source, report);
  flatten(NetReader(*source, report).read(), draft);
  return draft.finish();
}

}  // namespace qbn
