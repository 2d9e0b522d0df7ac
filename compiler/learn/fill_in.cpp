#include "compiler/learn/fill_in.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>

#include "compiler/formats/qbn_writer.h"
#include "compiler/formats/writing.h"
#include "compiler/graph/probabilities.h"
#include "compiler/graph/rows.h"
#include "compiler/learn/row_text.h"
#include "compiler/support/text.h"

namespace qbn::learn {
namespace {

namespace fs = std::filesystem;
using Row = Parameters::Row;
using Edit = std::pair<Location, std::string>;
using Edits = std::vector<Edit>;
using NodeKey = std::pair<std::size_t, std::uint32_t>;  ///< A slice and a node.

/// The texts that places are asked to take.
class Places {
 public:
  explicit Places(const Source& source) : source_(source) {}

  void propose(const Edits& edits) {
    for (const auto& [place, text] : edits) {
      if (place.source != &source_ || text.empty()) continue;
      auto& [first, fits] = texts_.try_emplace({place.offset, place.length}, text, true).first->second;
      fits = fits && first == text && place.text().find('#') == std::string_view::npos;
    }
  }
  void force(Location place, const std::string& text) {
    if (place.source == &source_) texts_[{place.offset, place.length}] = {text, true};
  }
  [[nodiscard]] bool take(const Edits& edits) const {
    return std::ranges::all_of(edits, [&](const Edit& edit) {
      return edit.first.source == &source_ && texts_.at({edit.first.offset, edit.first.length}).second;
    });
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    std::size_t done = 0;
    for (const auto& [place, entry] : texts_) {
      if (!entry.second || place.first < done) continue;
      all += source_.text.substr(done, place.first - done) + entry.first;
      done = place.first + place.second;
    }
    return all + source_.text.substr(done);
  }

 private:
  const Source& source_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::pair<std::string, bool>> texts_;
};

bool has_same_numbers(const Network& slice, const Node& ours, const Network& copy, const Node& theirs) {
  if (theirs.quasi || ours.name != theirs.name || ours.domain->names() != theirs.domain->names()) return false;
  if (ours.distribution.index() != theirs.distribution.index() ||
      !std::ranges::is_permutation(ours.parents, theirs.parents))
    return false;
  const auto close = [](double a, double b) { return std::abs(a - b) <= 2e-5 * std::max(a, b) + 1e-15; };
  if (const auto* table = std::get_if<Table>(&ours.distribution); table != nullptr && table->layers.empty())
    return std::ranges::equal(table->probabilities, full_table(copy, theirs, ours.parents), close);
  const std::vector<double> coverage = row_coverage(slice, ours);
  for (std::size_t row = 0; row < coverage.size() && coverage.size() == row_count(theirs); ++row) {
    if (coverage[row] > 0 && !std::ranges::equal(row_of(ours, row), row_of(theirs, row), close)) return false;
  }
  return coverage.size() == row_count(theirs);
}

class Filler {
 public:
  Filler(const Parameters& parameters, bool refit, const std::string& path)
      : parameters_(parameters),
        network_(parameters.network),
        manuscript_(network_.manuscript),
        newline_(manuscript_.main->text.find("\r\n") != std::string::npos ? "\r\n" : "\n") {
    if (refit) {
      for (const Location block : manuscript_.fitted_blocks) forced_.emplace_back(block, "");
    }
    for (const Manuscript::Override& each : manuscript_.overrides) forced_.emplace_back(each.written, each.text);
    const fs::path folder = fs::weakly_canonical(fs::absolute(path).parent_path());
    if (folder == fs::weakly_canonical(fs::absolute(manuscript_.main->name).parent_path())) return;
    for (const auto& [place, file] : manuscript_.imports) {
      const std::string relative = fs::proximate(file, folder).string();
      // A bare "stdlib/" would name the library.
      forced_.emplace_back(place, quoted_name(relative.starts_with("../") ? relative : "./" + relative));
    }
  }

  /// The nodes in `blocked` go in the block whatever happens to their places.
  [[nodiscard]] std::string write(bool in_place, const std::set<NodeKey>& blocked) const {
    Places places(*manuscript_.main);
    const std::vector<Edits> edits = in_place ? edits_by_row() : std::vector(parameters_.rows().size(), Edits(1));
    for (const Edits& each : edits) places.propose(each);
    if (in_place) places.propose(certain_rows());
    for (const auto& [place, text] : forced_) places.force(place, text);
    std::map<NodeKey, std::vector<std::size_t>> rest;
    for (const NodeKey& key : blocked) rest[key];
    for (std::size_t i = 0; i < edits.size(); ++i) {
      const Row& row = parameters_.rows()[i];
      if (!places.take(edits[i]) || blocked.contains({row.slice, row.node}))
        rest[{row.slice, row.node}].push_back(row.position);
    }
    std::vector<BlockEntry> entries;
    for (auto& [key, rows] : rest) {
      const Network& slice = slice_of(network_, key.first);
      entries.push_back({&slice, &slice.nodes[key.second], key.first == 0 && network_.is_dynamic(), std::move(rows)});
    }
    std::string text = places.text();
    if (entries.empty()) return text;
    text.erase(text.find_last_not_of("\r\n") + 1);
    return text + boost::replace_all_copy("\n\n" + fitted_block(entries), "\n", newline_);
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
  [[nodiscard]] Edit name_edit(std::int32_t name) const {
    const NamedUnknown& unknown = manuscript_.names[name];
    if (unknown.whole < 0) return {unknown.location, probability_text(parameters_.value_of(name).value_or(0))};
    std::vector<std::string> parts;
    for (const std::int32_t part : manuscript_.names[unknown.whole].parts)
      parts.push_back(probability_text(parameters_.value_of(part).value_or(0)));
    return {unknown.location, fmt::format("[{}]", fmt::join(parts, ", "))};
  }

  /// An edit with no place stands for what cannot be written in the text.
  [[nodiscard]] Edits edits_of(const Row& row) const {
    const Node& node = parameters_.node_of(row);
    Edits named;
    Edits own;
    std::set<std::uint32_t> offsets;
    bool by_cell = true;
    for (const auto& [state, number, location] : row.cells) {
      if (number.is_named() && (named.empty() || manuscript_.names[number.name].whole < 0))
        named.push_back(name_edit(number.name));
      if (number.is_named()) continue;
      own.emplace_back(location, probability_text(row_of(node, row.position)[state]));
      by_cell = by_cell && location.source != nullptr && offsets.insert(location.offset).second;
    }
    const Location whole = location_of_row(node, row.position);
    if (!by_cell) own = {{named.empty() ? whole : Location{}, row_text(node, row.position, whole.text())}};
    std::ranges::move(named, std::back_inserter(own));
    return own;
  }

  /// A row of the table for each combination that one pattern covers.
  [[nodiscard]] Edit split_pattern(std::span<const std::size_t> group) const {
    const Row& first = parameters_.rows()[group[0]];
    const Network& slice = slice_of(network_, first.slice);
    const Node& node = parameters_.node_of(first);
    const std::vector<Location>& statements = std::get<Table>(node.distribution).statements;
    if (statements.empty() || std::ranges::any_of(first.cells, &Unknown::is_named, &OpenCell::number)) return {};
    const Location statement = statements[first.position];
    const std::string_view before = std::string_view(statement.source->text).substr(0, statement.offset);
    const std::string_view indent = before.substr(before.find_last_of("\r\n") + 1);
    std::vector<std::string> lines;
    for (const std::size_t each : group) {
      const std::size_t position = parameters_.rows()[each].position;
      std::vector<std::string> states;
      for (const State state : combination_at(slice, node.parents, position))
        states.push_back(spelt_state(slice.nodes[node.parents[states.size()]].domain->name(state)));
      lines.push_back(fmt::format("{} -> {}", fmt::join(states, ", "),
                                  row_text(node, position, location_of_row(node, position).text())));
    }
    return {statement,
            fmt::format("{}", fmt::join(lines, trim(indent).empty() ? newline_ + std::string(indent) : "; "))};
  }

  [[nodiscard]] std::vector<Edits> edits_by_row() const {
    std::vector<Edits> edits;
    std::map<std::pair<NodeKey, std::size_t>, std::vector<std::size_t>> patterns;
    for (const Row& row : parameters_.rows()) {
      patterns[{{row.slice, row.node}, row.pattern}].push_back(edits.size());
      edits.push_back(edits_of(row));
    }
    for (const auto& [pattern, group] : patterns) {
      if (std::ranges::all_of(group, [&](std::size_t row) { return edits[row] == edits[group[0]]; })) continue;
      // The first row carries the long text, and the others go wherever it does.
      edits[group[0]] = {split_pattern(group)};
      for (const std::size_t row : std::span(group).subspan(1)) edits[row] = {{edits[group[0]][0].first, {}}};
    }
    return edits;
  }

  /// `{a}` has nothing to learn, but would keep its node quasi.
  [[nodiscard]] Edits certain_rows() const {
    Edits edits;
    for (std::size_t s = 0; s <= network_.dynamics.size(); ++s) {
      for (const Node& node : slice_of(network_, s).nodes) {
        for (std::size_t row = 0; row < row_count(node); ++row) {
          const Location place = location_of_row(node, row);
          const std::span<const double> cells = row_of(node, row);
          if ((!node.learnt.empty() && node.learnt[row] >= 0) || !place.text().starts_with('{') ||
              place.text().find(':') != std::string_view::npos || std::ranges::count(cells, 1.0) != 1)
            continue;
          edits.emplace_back(
              place, spelt_state(node.domain->name(static_cast<State>(std::ranges::find(cells, 1.0) - cells.begin()))));
        }
      }
    }
    return edits;
  }

  const Parameters& parameters_;
  const Network& network_;
  const Manuscript& manuscript_;
  std::string newline_;
  Edits forced_;
};

}  // namespace

std::string fill_in(const Parameters& parameters, bool refit, const std::string& path,
                    const std::function<Network(const std::string& text)>& read) {
  const Filler filler(parameters, refit, path);
  for (const bool in_place : {true, false}) {
    std::set<NodeKey> blocked;
    for (int attempt = 0; attempt < 2; ++attempt) {
      std::string text = filler.write(in_place, blocked);
      if (!Report().attempt([&] { blocked = filler.differences(read(text)); })) break;
      if (blocked.empty()) return text;
    }
  }
  fail({}, "the learnt numbers do not fit in the text of {}; write another format, or convert it to a plain .qbn first",
       parameters.network.manuscript.main->name);
}

}  // namespace qbn::learn
