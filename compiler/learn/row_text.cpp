#include "compiler/learn/row_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "compiler/front/elaborate/fitted.h"
#include "compiler/front/formats/qbn_writer.h"
#include "compiler/ir/rows.h"
#include "compiler/support/text.h"

namespace qbn::learn {
namespace {

void add_rows(std::string& text, const BlockEntry& entry, std::string_view newline) {
  const auto& [slice, node, initially, rows, is_exact, is_packed] = entry;
  const std::vector<std::string> labels = rows.empty() ? std::vector<std::string>{} : row_labels(*slice, *node);
  text += '{';
  for (const std::size_t row : rows)
    text += fmt::format("{}    {}: {},", newline, quoted_name(labels[row]), row_text(*node, row, is_exact[row]));
  text += rows.empty() ? "}" : fmt::format("{}  }}", newline);
}

void add_packed_table(std::string& text, const BlockEntry& entry, std::string_view newline) {
  const Node& node = *entry.node;
  std::vector<std::string> axes;
  for (const NodeId parent : node.parents)
    axes.push_back(quoted_name(elaborate::axis_text(entry.slice->nodes[parent])));
  axes.push_back(quoted_name(elaborate::axis_text(node)));
  text += fmt::format("[{0}    [{1}],{0}    \"", newline, fmt::join(axes, ", "));
  constexpr std::size_t cells_in_a_line = 256;  // Reading a line takes about a kilobyte besides its text.
  const std::vector<double>& cells = std::get<Table>(node.distribution).probabilities;
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    if (cell > 0) text += cell % cells_in_a_line == 0 ? fmt::format("\",{}    \"", newline) : " ";
    text += probability_text(cells[cell], entry.is_exact[cell / node.states()]);
  }
  text += fmt::format("\",{}  ]", newline);
}

}  // namespace

std::string probability_text(double p, bool is_exact) {
  if (is_exact && (p < 1 - 1e-9 || p == 1)) return fmt::format("{:.15g}", p);
  constexpr int digits = 6;
  const int nines = p > 0.5 && p < 1 ? static_cast<int>(-std::log10(1 - p)) : 0;
  return fmt::format("{:.{}g}", p, std::min(digits + nines, 17));
}

std::string row_text(const Node& node, std::size_t position, bool is_exact, std::string_view like) {
  const std::span<const double> row = row_of(node, position);
  const auto* noisy = std::get_if<NoisyMax>(&node.distribution);
  if (noisy != nullptr && noisy->kind != NoisyMax::Kind::Max) return probability_text(row[1], is_exact);
  const bool is_list = like.starts_with('[');
  const std::optional<State> truth = node.domain->find("true");
  if (!is_list && truth && row.size() == 2 && node.domain->find("false"))
    return probability_text(row[*truth], is_exact);
  std::vector<std::string> parts;
  for (State state = 0; state < node.states(); ++state) {
    if (is_list) parts.push_back(probability_text(row[state], is_exact));
    if (!is_list && row[state] > 0)
      parts.push_back(
          fmt::format("{}: {}", spelt_state(node.domain->name(state)), probability_text(row[state], is_exact)));
  }
  return fmt::format(fmt::runtime(is_list ? "[{}]" : "{{{}}}"), fmt::join(parts, ", "));
}

void add_fitted_block(std::string& text, std::span<const BlockEntry> entries, std::string_view newline) {
  text += fmt::format("fitted {{{0}  # Learnt numbers that have no single place above.{0}", newline);
  for (const BlockEntry& entry : entries) {
    const Node& node = *entry.node;
    text += fmt::format("  {}: ", entry.initially ? quoted_name("initially " + node.name) : spelt_name(node.name));
    if (entry.is_packed) {
      add_packed_table(text, entry, newline);
    } else if (node.parents.empty() && std::holds_alternative<Table>(node.distribution)) {
      const std::size_t row = entry.rows.empty() ? 0 : entry.rows[0];
      text += row_text(node, row, entry.is_exact[row]);
    } else {
      add_rows(text, entry, newline);
    }
    text += fmt::format(",{}", newline);
  }
  text += fmt::format("}}{}", newline);
}

}  // namespace qbn::learn
