#include "compiler/learn/fill_in.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>

#include "compiler/front/formats/qbn_writer.h"
#include "compiler/front/formats/writing.h"
#include "compiler/ir/rows.h"
#include "compiler/learn/row_edits.h"
#include "compiler/learn/row_text.h"

namespace qbn::learn {
namespace {

namespace fs = std::filesystem;
using Row = Parameters::Row;
using NodeKey = std::pair<std::size_t, std::uint32_t>;  ///< A slice and a node.

/// A cell that is spelt out takes kilobytes to parse, so past this many in all, tables are packed.
constexpr std::size_t most_spelt_cells = 10'000;

bool has_same_numbers(const Network& slice, const Node& ours, const Network& copy, const Node& theirs) {
  if (theirs.quasi || ours.name != theirs.name || ours.domain->names() != theirs.domain->names()) return false;
  if (ours.distribution.index() != theirs.distribution.index() ||
      !std::ranges::is_permutation(ours.parents, theirs.parents))
    return false;
  const auto close = [](double a, double b) { return std::abs(a - b) <= 2e-5 * std::max(a, b) + 1e-15; };
  const auto is_full = [](const Node& node) {
    return std::holds_alternative<Table>(node.distribution) && std::get<Table>(node.distribution).layers.empty();
  };
  if (is_full(ours) && (!is_full(theirs) || ours.parents != theirs.parents))
    return std::ranges::equal(std::get<Table>(ours.distribution).probabilities, full_table(copy, theirs, ours.parents),
                              close);
  const std::vector<double> coverage = row_coverage(slice, ours);
  for (std::size_t row = 0; row < coverage.size() && coverage.size() == row_count(theirs); ++row) {
    if (coverage[row] > 0 && !std::ranges::equal(row_of(ours, row), row_of(theirs, row), close)) return false;
  }
  return coverage.size() == row_count(theirs);
}

/// The last line that an earlier fit has left, or no place.
Location old_remark(const Source& source) {
  const std::size_t start = source.text.rfind(fmt::format("\n# {}", undetermined_remark));
  if (start == std::string::npos) return {};
  const std::size_t last = std::min(source.text.find('\n', start + 1), source.text.size() - 1);
  return {&source, static_cast<std::uint32_t>(start + 1), static_cast<std::uint32_t>(last - start)};
}

/// Whether it has many numbers, which would take far more room than its rows do now, as under `_ -> ?`.
bool outgrows_text(const Node& node) {
  const auto& table = std::get<Table>(node.distribution);
  constexpr std::size_t readable_cells = 100;
  std::set<std::uint32_t> offsets;
  std::size_t length = 0;
  for (const Location row : table.rows) length += offsets.insert(row.offset).second ? row.length : 0;
  return std::max(4 * length, readable_cells) < table.probabilities.size();
}

class Filler {
 public:
  Filler(const Parameters& parameters, bool refit, const std::string& path, std::string_view remark)
      : parameters_(parameters),
        network_(parameters.network),
        source_map_(network_.source_map),
        newline_(source_map_.main->text.find("\r\n") != std::string::npos ? "\r\n" : "\n"),
        remark_(remark) {
    find_parts();
    if (refit) {
      for (const Location block : source_map_.fitted_blocks) forced_.emplace_back(block, "");
      forced_.emplace_back(old_remark(*source_map_.main), "");
    }
    for (const SourceMap::Override& each : source_map_.overrides) forced_.emplace_back(each.written, each.text);
    const fs::path folder = fs::weakly_canonical(fs::absolute(path).parent_path());
    if (folder == fs::weakly_canonical(fs::absolute(source_map_.main->name).parent_path())) return;
    for (const auto& [place, file] : source_map_.imports) {
      const std::string relative = fs::proximate(file, folder).string();
      // A bare "stdlib/" would name the library.
      forced_.emplace_back(place, quoted_name(relative.starts_with("../") ? relative : "./" + relative));
    }
  }

  /// The nodes in `blocked` go in the block whatever happens to their places.
  [[nodiscard]] std::string write(bool in_place, const std::set<NodeKey>& blocked) const {
    Places places(*source_map_.main);
    std::map<NodeKey, std::vector<Edits>> edits;
    for (const auto& [key, rows] : parts_) {
      if (!in_place || (may_pack(key) && outgrows_text(node_at(key)))) continue;
      for (const Edits& each : edits[key] = edits_by_row(parameters_, rows, newline_)) places.propose(each);
    }
    if (in_place) places.propose(certain_rows(network_));
    for (const auto& [place, text] : forced_) places.force(place, text);
    std::map<NodeKey, std::vector<std::size_t>> rest;
    for (const NodeKey& key : blocked) rest[key];
    for (const auto& [key, rows] : parts_) {
      const auto own = edits.find(key);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const bool is_placed = keeps_text(parameters_, rows[i]) || (own != edits.end() && places.take(own->second[i]));
        if (!is_placed || blocked.contains(key)) rest[key].push_back(rows[i].position);
      }
    }
    std::vector<BlockEntry> entries;
    entries.reserve(rest.size());
    for (auto& [key, rows] : rest) entries.push_back(entry_of(key, std::move(rows)));
    std::string text = places.text();
    const auto start_paragraph = [&] { text.erase(text.find_last_not_of("\r\n") + 1) += newline_ + newline_; };
    if (!entries.empty()) {
      start_paragraph();
      add_fitted_block(text, entries, newline_);
    }
    if (!remark_.empty()) {
      start_paragraph();
      text += fmt::format("# {}{}", remark_, newline_);
    }
    return text;
  }

  [[nodiscard]] std::set<NodeKey> differences(const Network& copy) const {
    if (copy.nodes.size() != network_.nodes.size()) fail({}, "the fitted model has other nodes");
    std::set<NodeKey> keys;
    for (std::size_t s = 0; s <= network_.dynamics.size(); ++s) {
      for (const NodeId id : network_.all_nodes()) {
        if (has_same_numbers(slice_of(network_, s), slice_of(network_, s).nodes[id], slice_of(copy, s),
                             slice_of(copy, s).nodes[id]))
          continue;
        keys.emplace(network_.is_dynamic() && is_same_at_first(network_, id) ? 1 : s, id);
      }
    }
    return keys;
  }

 private:
  void find_parts() {
    const std::vector<Row>& rows = parameters_.rows();
    for (auto first = rows.begin(), end = first; first != rows.end(); first = end) {
      while (end != rows.end() && &parameters_.node_of(*end) == &parameters_.node_of(*first)) ++end;
      parts_[{parameters_.form_of(*first).slice, parameters_.form_of(*first).node}] = {first, end};
    }
  }

  [[nodiscard]] const Node& node_at(NodeKey key) const { return slice_of(network_, key.first).nodes[key.second]; }

  /// A table of a few rows is no shorter when packed.
  [[nodiscard]] bool may_pack(NodeKey key) const {
    constexpr std::size_t few_cells = 16;
    const auto* table = std::get_if<Table>(&node_at(key).distribution);
    return parameters_.cell_count() > most_spelt_cells && table != nullptr && table->layers.empty() &&
           table->probabilities.size() > few_cells;
  }

  [[nodiscard]] BlockEntry entry_of(NodeKey key, std::vector<std::size_t> rows) const {
    const Node& node = node_at(key);
    std::vector<bool> is_exact(row_count(node), true);
    if (const auto part = parts_.find(key); part != parts_.end()) {
      for (const Row& row : part->second) is_exact[row.position] = parameters_.is_unchanged(row);
    }
    // Packing writes every row, which is a waste if few have changed.
    constexpr std::size_t packed_for_a_row = 50;
    const bool is_packed = may_pack(key) && rows.size() * packed_for_a_row >= row_count(node);
    return {&slice_of(network_, key.first),
            &node,
            key.first == 0 && network_.is_dynamic(),
            std::move(rows),
            std::move(is_exact),
            is_packed};
  }

  const Parameters& parameters_;
  const Network& network_;
  const SourceMap& source_map_;
  std::string newline_;
  std::string_view remark_;
  std::map<NodeKey, std::span<const Row>> parts_;  ///< The learnt rows of each node.
  Edits forced_;
};

}  // namespace

void fill_in(const Parameters& parameters, bool refit, const std::string& path, std::string_view remark,
             const std::function<const Network&(const SourcePtr&)>& read) {
  const Filler filler(parameters, refit, path, remark);
  for (const bool in_place : {true, false}) {
    std::set<NodeKey> blocked;
    for (int attempt = 0; attempt < 2; ++attempt) {
      const SourcePtr text = make_source(path, filler.write(in_place, blocked));
      if (!Report().attempt([&] { blocked = filler.differences(read(text)); })) break;
      if (blocked.empty()) return;
    }
  }
  fail({}, "the learnt numbers do not fit in the text of {}; write another format, or convert it to a plain .qbn first",
       parameters.network.source_map.main->name);
}

}  // namespace qbn::learn
