#include "compiler/learn/row_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "compiler/formats/qbn_writer.h"
#include "compiler/graph/rows.h"
#include "compiler/support/text.h"

namespace qbn::learn {

std::string probability_text(double p) {
  constexpr int digits = 6;
  const int nines = p > 0.5 && p < 1 ? static_cast<int>(-std::log10(1 - p)) : 0;
  return fmt::format("{:.{}g}", p, std::min(digits + nines, 17));
}

std::string row_text(const Node& node, std::size_t position, std::string_view like) {
  const std::span<const double> row = row_of(node, position);
  const auto* noisy = std::get_if<NoisyMax>(&node.distribution);
  if (noisy != nullptr && noisy->kind != NoisyMax::Kind::Max) return probability_text(row[1]);
  const bool is_list = like.starts_with('[');
  const std::optional<State> truth = node.domain->find("true");
  if (!is_list && truth && row.size() == 2 && node.domain->find("false")) return probability_text(row[*truth]);
  std::vector<std::string> parts;
  for (State state = 0; state < node.states(); ++state) {
    if (is_list) parts.push_back(probability_text(row[state]));
    if (!is_list && row[state] > 0)
      parts.push_back(fmt::format("{}: {}", spelt_state(node.domain->name(state)), probability_text(row[state])));
  }
  return fmt::format(fmt::runtime(is_list ? "[{}]" : "{{{}}}"), fmt::join(parts, ", "));
}

std::string fitted_block(std::span<const BlockEntry> entries) {
  std::string text = "fitted {\n  # Learnt numbers that have no single place above.\n";
  for (const auto& [slice, node, initially, rows] : entries) {
    text += fmt::format("  {}: ", initially ? quoted_name("initially " + node->name) : spelt_name(node->name));
    if (node->parents.empty() && std::holds_alternative<Table>(node->distribution)) {
      text += row_text(*node, rows.empty() ? 0 : rows[0]) + ",\n";
      continue;
    }
    const std::vector<std::string> labels = rows.empty() ? std::vector<std::string>{} : row_labels(*slice, *node);
    text += '{';
    for (const std::size_t row : rows)
      text += fmt::format("\n    {}: {},", quoted_name(labels[row]), row_text(*node, row));
    text += rows.empty() ? "},\n" : "\n  },\n";
  }
  return text + "}\n";
}

}  // namespace qbn::learn
