// Aligned tables for people. Widths follow from the names alone, so lines can stream.
#include <algorithm>
#include <array>
#include <cmath>

#include "compiler/driver/writers/format.h"
#include "compiler/support/decimals.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

using Body = Heading::Body;

constexpr std::size_t gap = 2;
constexpr std::size_t number_width = 12;
constexpr std::size_t label_width = 8;

std::string padded(std::string_view text, std::size_t width) {
  const std::string shown = printable(text);
  return shown + std::string(width - std::min(width, display_width(shown)), ' ');
}

std::size_t width_of(std::string_view text) { return display_width(printable(text)); }

std::size_t widest_state(const Node& node) {
  std::size_t width = 0;
  for (const std::string& state : node.domain->names()) width = std::max(width, width_of(state));
  return width;
}

std::string figure_text(double value) {
  return value == std::floor(value) || std::abs(value) >= 1e5 ? fmt::format("{:.0f}", value + 0.0)
                                                              : fmt::format("{:.6g}", value);
}

std::string spaced(std::string name) {
  // What stands in brackets is a user's name.
  std::ranges::replace(name.begin(), std::ranges::find(name, '('), '_', ' ');
  return name;
}

class TextFormat final : public Format {
 public:
  TextFormat(const Network& network, const Heading& heading, bool colour)
      : network_(network),
        heading_(heading),
        colour_(colour),
        widths_(column_widths()),
        states_(network, heading.body == Body::Assignment ? heading.nodes : std::span<const NodeId>{},
                [&](std::size_t i, const Node& node, State state) {
                  const bool last = i + 1 == heading.nodes.size() && heading.numbers.empty() && heading.texts.empty();
                  if (widths_.empty())
                    return printable(node.name + "=" + node.domain->name(state)) + (last ? "" : "  ");
                  return padded(node.domain->name(state), last ? 0 : widths_[i]);
                }) {
    for (const NodeId id : heading.nodes) {
      node_width_ = std::max(node_width_, width_of(network.nodes[id].name) + gap);
      state_width_ = std::max(state_width_, widest_state(network.nodes[id]) + gap);
    }
    if (heading.body == Body::Figures && std::ranges::count(heading.texts, "node") > 0) {
      for (const Node& node : network.nodes) text_width_ = std::max(text_width_, width_of(node.name) + gap);
    }
    if (!heading.remark.empty()) header = heading.remark + ".\n\n";
    if (heading.body == Body::Figures)
      header += styled(figures_row(heading.labels, heading.kept, heading.texts, titles(), heading.list), bold) + "\n";
    if (heading.body != Body::Assignment || widths_.empty()) return;
    std::string names;
    for (const std::string& name : heading.labels) names += padded(name, label_width);
    for (const std::string& name : heading.kept) names += padded(name + "  ", number_width);
    for (std::size_t i = 0; i < widths_.size(); ++i) names += padded(network.nodes[heading.nodes[i]].name, widths_[i]);
    for (const std::string& name : heading.numbers) names += padded(spaced(name) + "  ", number_width);
    for (const std::string& name : heading.texts) names += name + "  ";
    header += styled(trim(names), bold) + "\n";
  }

  void add(const Line& line, TextBuffer& out) const override {
    if (heading_.body == Body::Assignment) return add_assignment(line, out);
    if (heading_.body == Body::Figures) return add_figures(line, out);
    if (!heading_.labels.empty() || !line.kept.empty()) {
      std::string title = heading_.labels.empty() ? "" : fmt::format("{} {}", heading_.labels[0], line.labels[0]);
      for (std::size_t i = 0; i < line.kept.size(); ++i)
        title += printable(fmt::format("  {}={}", heading_.kept[i], line.kept[i]));
      out.add((line.labels[0] > 1 ? "\n" : "") + styled(trim(title), bold) + "\n");
    }
    if (line.impossible) return out.add("impossible\n");
    if (heading_.body != Body::None) add_nodes(line, out);
    if (heading_.body != Body::None && !(line.numbers.empty() && line.texts.empty()) && heading_.labels.empty())
      out.add('\n');
    std::size_t width = heading_.list.size() + gap;
    for (const auto* names : {&heading_.texts, &heading_.numbers}) {
      for (const std::string& name : *names) width = std::max(width, name.size() + gap);
    }
    for (std::size_t i = 0; i < line.texts.size(); ++i)
      out.add(padded(spaced(heading_.texts[i]), width) + printable(line.texts[i]) + "\n");
    if (!heading_.list.empty())
      out.add(padded(spaced(heading_.list), width) + printable(fmt::format("{}", fmt::join(line.list, ", "))) + "\n");
    for (std::size_t i = 0; i < line.numbers.size(); ++i)
      out.add(padded(spaced(heading_.numbers[i]), width) + number_text(line, i) + "\n");
    for (const Diagnostic& note : line.notes) out.add(to_text(note, colour_));
  }

 private:
  static constexpr const char* bold = "\x1b[1m";
  static constexpr const char* cyan = "\x1b[36m";

  [[nodiscard]] std::string styled(std::string_view text, const char* style) const {
    return colour_ ? fmt::format("{}{}\x1b[0m", style, text) : std::string(text);
  }

  [[nodiscard]] std::string number_text(const Line& line, std::size_t i) const {
    return i != heading_.flag_position() ? figure_text(line.numbers[i]) : line.numbers[i] != 0 ? "true" : "false";
  }

  /// Empty if a table would be too wide to read; each line then names its nodes.
  [[nodiscard]] std::vector<std::size_t> column_widths() const {
    constexpr std::size_t widest_table = 200;
    std::vector<std::size_t> widths;
    std::size_t total = 0;
    for (const NodeId id : heading_.nodes) {
      total += widths.emplace_back(std::max(width_of(network_.nodes[id].name), widest_state(network_.nodes[id])) + gap);
      if (total > widest_table) return {};
    }
    return widths;
  }

  [[nodiscard]] std::vector<std::string> titles() const {
    std::vector<std::string> names = heading_.numbers;
    for (std::string& name : names) name = name.find('=') == std::string::npos ? spaced(name) : name;
    return names;
  }

  [[nodiscard]] std::string figures_row(std::span<const std::string> labels, std::span<const std::string> kept,
                                        std::span<const std::string> texts, std::span<const std::string> numbers,
                                        const std::string& list) const {
    std::string row;
    for (const std::string& label : labels) row += padded(label, label_width);
    for (const std::string& text : kept) row += padded(text + "  ", number_width);
    for (const std::string& text : texts) row += padded(text + "  ", text_width_);
    for (std::size_t i = 0; i < numbers.size(); ++i)
      row += padded(numbers[i] + "  ", std::max<std::size_t>(width_of(heading_.numbers[i]) + gap, 18));
    return std::string(trim(row + printable(list)));
  }

  void add_figures(const Line& line, TextBuffer& out) const {
    std::vector<std::string> labels(heading_.labels.size());
    std::vector<std::string> numbers(line.numbers.size());
    for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = std::to_string(line.labels.at(i));
    std::ranges::transform(line.numbers, numbers.begin(), [](double value) { return decimal_text(value); });
    out.add(figures_row(labels, line.kept, line.texts, numbers,
                        line.impossible ? "impossible" : fmt::format("{}", fmt::join(line.list, ", "))) +
            "\n");
  }

  void add_assignment(const Line& line, TextBuffer& out) const {
    for (std::size_t i = 0; i < heading_.labels.size(); ++i)
      out.add(padded(fmt::format("{}{} ", widths_.empty() ? heading_.labels[i] + " " : "", line.labels.at(i)),
                     label_width));
    for (std::size_t i = 0; i < line.kept.size(); ++i)
      out.add(padded(line.kept[i] + "  ", std::max(number_width, width_of(heading_.kept[i]) + gap)));
    if (line.impossible) return out.add("impossible\n");
    states_.add_states(line.states, out);
    for (std::size_t i = 0; i < line.numbers.size(); ++i) {
      const std::string& name = heading_.numbers[i];
      const double value = line.numbers[i];
      const bool is_last = i + 1 == line.numbers.size() && line.texts.empty();
      const bool is_probability = name == "probability";
      const std::string text = is_probability ? probability_text(value) : number_text(line, i);
      if (widths_.empty()) {
        out.add(fmt::format("({} {}){}", spaced(name), text, is_last ? "" : "  "));
      } else if (!is_last) {
        out.add(padded(text + "  ", std::max(number_width, name.size() + gap)));
      } else {
        out.add(is_probability ? with_bar(text, value, number_width) : text);
      }
    }
    for (const std::string& text : line.texts) out.add((&text == line.texts.data() ? "" : "  ") + printable(text));
    out.add('\n');
  }

  [[nodiscard]] std::string with_bar(const std::string& text, double p, std::size_t width) const {
    constexpr std::array partial{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    constexpr double full_width = 24;
    const auto eighths = static_cast<std::size_t>(std::lround(p * full_width * 8));
    std::string bar;
    for (std::size_t i = 0; i < eighths / 8; ++i) bar += "█";
    return eighths == 0 ? text : padded(text + " ", width) + styled(bar + partial.at(eighths % 8), cyan);
  }

  void add_nodes(const Line& line, TextBuffer& out) const {
    std::size_t at = 0;
    for (const NodeId id : heading_.nodes) {
      const Node& node = network_.nodes[id];
      out.add(styled(padded(node.name, node_width_), bold));
      std::string possible;
      for (State state = 0; state < node.states(); ++state, ++at) {
        const std::string& name = node.domain->name(state);
        const double p = line.values[at];
        if (heading_.body == Body::Possible) {
          if (p != 0) possible += (possible.empty() ? "" : ", ") + printable(name);
          continue;
        }
        std::string figure = probability_text(p);
        if (heading_.has_errors)
          figure =
              padded(figure + " ", 8) + (p == 0 && line.errors[at] > 0 ? "< " : "± ") + error_text(line.errors[at]);
        out.add(padded("", state > 0 ? node_width_ : 0) + padded(name, state_width_) +
                with_bar(figure, p, heading_.has_errors ? 19 : 9) + "\n");
      }
      if (heading_.body == Body::Possible) out.add(possible + "\n");
    }
  }

  const Network& network_;
  Heading heading_;
  bool colour_;
  std::vector<std::size_t> widths_;
  StatePieces states_;
  std::size_t text_width_ = 16;
  std::size_t node_width_ = 0;
  std::size_t state_width_ = 0;
};

}  // namespace

std::unique_ptr<Format> make_text_format(const Network& network, const Heading& heading, bool colour) {
  return std::make_unique<TextFormat>(network, heading, colour);
}

}  // namespace qbn
