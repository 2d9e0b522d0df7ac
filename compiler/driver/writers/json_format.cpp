// JSON Lines: an object for each line.
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/driver/writers/format.h"

namespace qbn {
namespace {

using Body = Heading::Body;

std::string json_string(std::string_view text) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer(buffer).String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
  return {buffer.GetString(), buffer.GetSize()};
}

std::string key(std::string_view name) { return json_string(name) + ": "; }

std::string state_piece(Body body, std::size_t position, const Node& node, State state) {
  std::string name = json_string(node.domain->name(state));
  if (body == Body::Assignment) return (position > 0 ? ", " : "") + key(node.name) + name;
  if (body == Body::Possible) return name;
  return (state > 0 ? ", " : (position > 0 ? "}, " : "") + key(node.name) + "{") + name + ": ";
}

class JsonFormat final : public Format {
 public:
  JsonFormat(const Network& network, const Heading& heading)
      : heading_(heading),
        flag_(heading.flag_position()),
        states_(network, heading.body == Body::None ? std::span<const NodeId>{} : heading.nodes,
                [&](std::size_t position, const Node& node, State state) {
                  return state_piece(heading.body, position, node, state);
                }) {
    for (const NodeId node : heading.nodes) nodes_.push_back(key(network.nodes[node].name));
    for (auto* names : {&heading_.labels, &heading_.numbers, &heading_.texts, &heading_.kept})
      std::ranges::transform(*names, names->begin(), key);
  }

  void add(const Line& line, TextBuffer& out) const override {
    out.add('{');
    bool first = true;
    const auto member = [&](std::string_view start) {
      if (!std::exchange(first, false)) out.add(", ");
      out.add(start);
    };
    for (std::size_t i = 0; i < heading_.labels.size(); ++i) {
      member(heading_.labels[i]);
      out.add(fmt::format_int(line.labels.at(i)).c_str());
    }
    for (std::size_t i = 0; i < line.kept.size(); ++i) {
      member((i == 0 ? R"("keep": {)" : "") + heading_.kept[i] + json_string(line.kept[i]) +
             (i + 1 == line.kept.size() ? "}" : ""));
    }
    if (line.impossible) {
      member(R"("impossible": true)");
      return out.add("}\n");
    }
    for (std::size_t i = 0; i < line.texts.size(); ++i) member(heading_.texts[i] + json_string(line.texts[i]));
    if (!heading_.list.empty()) {
      std::vector<std::string> items(line.list.size());
      std::ranges::transform(line.list, items.begin(), [](const std::string& item) { return json_string(item); });
      member(fmt::format("{}[{}]", key(heading_.list), fmt::join(items, ", ")));
    }
    if (heading_.body == Body::Assignment) {
      member(R"("assignment": {)");
      states_.add_states(line.states, out);
      out.add('}');
    } else if (heading_.body == Body::Possible) {
      member(R"("possible": {)");
      add_possible(line.values, out);
    } else if (heading_.body == Body::Marginals) {
      member(R"("marginals": {)");
      add_values(line.values, out);
      if (heading_.has_errors) member(R"("standard_errors": {)");
      if (heading_.has_errors) add_values(line.errors, out);
    }
    for (std::size_t i = 0; i < line.numbers.size(); ++i) {
      member(heading_.numbers[i]);
      if (i == flag_) {
        out.add(line.numbers[i] != 0 ? "true" : "false");
        continue;
      }
      std::isfinite(line.numbers[i]) ? out.add_number(line.numbers[i]) : out.add("null");
    }
    if (!heading_.remark.empty()) member(key("note") + json_string(heading_.remark));
    out.add("}\n");
  }

 private:
  void add_values(std::span<const double> values, TextBuffer& out) const {
    for (std::size_t i = 0; i < values.size(); ++i) {
      out.add(states_[i]);
      out.add_number(values[i]);
    }
    out.add(values.empty() ? "}" : "}}");
  }

  void add_possible(std::span<const double> values, TextBuffer& out) const {
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      out.add((node > 0 ? ", " : "") + nodes_[node] + "[");
      bool first = true;
      for (std::size_t i = states_.first(node); i < states_.first(node + 1); ++i) {
        if (values[i] == 0) continue;
        if (!std::exchange(first, false)) out.add(", ");
        out.add(states_[i]);
      }
      out.add(']');
    }
    out.add('}');
  }

  Heading heading_;  ///< With its names made into keys.
  std::size_t flag_;
  StatePieces states_;
  std::vector<std::string> nodes_;
};

}  // namespace

std::unique_ptr<Format> make_json_format(const Network& network, const Heading& heading) {
  return std::make_unique<JsonFormat>(network, heading);
}

}  // namespace qbn
