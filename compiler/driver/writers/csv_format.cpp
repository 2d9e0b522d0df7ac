// CSV: a row for each line. An assignment has a column for each node, and so reads back as data.
#include <algorithm>
#include <unordered_set>

#include "compiler/driver/writers/format.h"
#include "compiler/front/data/csv.h"

namespace qbn {
namespace {

using Body = Heading::Body;

class CsvFormat final : public Format {
 public:
  CsvFormat(const Network& network, const Heading& heading)
      : many_cases_(heading.many_cases),
        labels_(heading.labels.size()),
        has_list_(!heading.list.empty()),
        flag_(heading.flag_position()),
        states_(network, heading.body == Body::Assignment ? heading.nodes : std::span<const NodeId>{},
                [](std::size_t, const Node& node, State state) { return csv_cell(node.domain->name(state)) + ","; }) {
    // A node may be called `status` or `step`, and must still read back.
    std::unordered_set<std::string_view> taken(heading.kept.begin(), heading.kept.end());
    for (const NodeId id : heading.body == Body::Assignment ? heading.nodes : std::span<const NodeId>{})
      taken.insert(network.nodes[id].name);
    const auto unused = [&](std::string name) {
      while (taken.contains(name)) name += '_';
      return name;
    };
    for (const std::string& name : heading.labels) header += unused(name) + ",";
    for (const std::string& name : heading.kept) header += csv_cell(name) + ",";
    const auto add_column = [&](std::string_view name) {
      header += csv_cell(name) + ",";
      ++answer_columns_;
    };
    const auto add_states = [&](std::string_view before, std::string_view after) {
      for (const NodeId id : heading.nodes) {
        const Node& node = network.nodes[id];
        for (const std::string& state : node.domain->names())
          add_column(fmt::format("{}{}={}{}", before, node.name, state, after));
      }
    };
    std::ranges::for_each(heading.texts, add_column, unused);
    if (has_list_) add_column(unused(heading.list));
    if (heading.body == Body::Assignment) {
      for (const NodeId id : heading.nodes) add_column(network.nodes[id].name);
    } else if (heading.body != Body::None) {
      add_states("", "");
      if (heading.has_errors) add_states("se(", ")");
    }
    std::ranges::for_each(heading.numbers, add_column, unused);
    if (many_cases_) header += unused("status") + ",";
    header.back() = '\n';
  }

  void add(const Line& line, TextBuffer& out) const override {
    for (const std::uint64_t label : std::span(line.labels).first(labels_)) {
      out.add(fmt::format_int(label).c_str());
      out.add(',');
    }
    for (const std::string& cell : line.kept) out.add(csv_cell(cell) + ",");
    if (line.impossible) return out.add(std::string(answer_columns_, ',') + "impossible\n");
    for (const std::string& cell : line.texts) out.add(csv_cell(cell) + ",");
    if (has_list_) out.add(csv_cell(fmt::format("{}", fmt::join(line.list, "; "))) + ",");
    states_.add_states(line.states, out);
    for (const auto& numbers : {line.values, line.errors, line.numbers.first(std::min(flag_, line.numbers.size()))}) {
      for (const double number : numbers) {
        out.add_number(number);
        out.add(',');
      }
    }
    if (flag_ < line.numbers.size()) out.add(line.numbers[flag_] != 0 ? "true," : "false,");
    many_cases_ ? out.add("ok\n") : out.replace_last('\n');
  }

 private:
  bool many_cases_;
  std::size_t labels_;
  bool has_list_;
  std::size_t flag_;
  StatePieces states_;
  std::size_t answer_columns_ = 0;
};

}  // namespace

std::unique_ptr<Format> make_csv_format(const Network& network, const Heading& heading) {
  return std::make_unique<CsvFormat>(network, heading);
}

}  // namespace qbn
