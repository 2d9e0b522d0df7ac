#include "compiler/data/cases.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/formats/uai.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"

namespace qbn {

CaseReader::CaseReader(const std::string& path, const Network& network, std::span<const std::string> keep)
    : path_(path) {
  const std::string name = fold_case(path);
  if (!name.ends_with(".evid") && !name.ends_with(".evid.gz")) {
    csv_ = std::make_unique<CsvReader>(path);
    read_header(network, keep);
    return;
  }
  if (!keep.empty()) wrong_call("{} has no columns to keep", path);
  read_evidence_file(network);
}

void CaseReader::read_evidence_file(const Network& network) {
  const SourcePtr source = read_source(path());
  const std::vector<UaiCase> cases = read_uai_evidence(*source, network);
  std::vector<std::size_t> columns(network.nodes.size());
  for (const UaiCase& each : cases) {
    for (const auto& [node, state] : each.findings) {
      if (columns[node] == 0) nodes_.push_back(node);
      if (columns[node] == 0) columns[node] = nodes_.size();
    }
  }
  if (cases.size() * nodes_.size() > limits::table_cells)
    exceed({}, limits::table_cells, "cells in the cases of {}", path());
  CaseTable all{path_, nodes_};
  all.cells.assign(cases.size() * nodes_.size(), unobserved);
  auto counted = source->text.begin();
  for (const UaiCase& each : cases) {
    for (const auto& [node, state] : each.findings) {
      State& cell = all.cells[all.rows * nodes_.size() + columns[node] - 1];
      if (cell != unobserved && cell != state)
        fail(each.location, "this case gives the variable {} two states", network.nodes[node].name);
      cell = state;
    }
    const auto start = source->text.begin() + each.location.offset;
    all.lines.push_back((all.rows++ == 0 ? 1 : all.lines.back()) +
                        std::count(std::exchange(counted, start), start, '\n'));
  }
  listed_ = std::make_shared<const CaseTable>(std::move(all));
}

void CaseReader::read_header(const Network& network, std::span<const std::string> keep) {
  const NameIndex node_names = index_nodes(network);
  const NameIndex kept_names({keep.begin(), keep.end()});
  const auto find = [](const NameIndex& names, std::string_view cell) {
    const auto exact = names.find(cell);
    return exact ? exact : names.find_loosely(unguarded(trim(cell)));
  };
  csv_->read_header([&](std::string_view cell) { return find(node_names, cell) || find(kept_names, cell); });
  std::vector<bool> found(keep.size());
  std::vector<bool> has_column(network.nodes.size());
  for (std::size_t i = 0; i < csv_->size(); ++i) {
    const std::string_view name = csv_->field(i);
    require_utf8(i);
    Field& field = fields_.emplace_back();
    if (const auto kept = find(kept_names, name)) {
      field.kept = found[*kept] = true;
      kept_names_.emplace_back(unguarded(name));
    }
    if (const auto node = find(node_names, name)) {
      if (has_column[*node]) fail(csv_->location(i), "there are two columns for {}", network.nodes[*node].name);
      has_column[*node] = true;
      field.node = &network.nodes[nodes_.emplace_back(*node)];
    } else if (!field.kept && !name.empty()) {
      const std::string near = suggestion(trim(name), node_names.names());
      fail(
          csv_->location(i), "the column '{}' is no node{}", name,
          !near.empty() ? near : "; the first row must name the nodes, and --keep carries other columns to the output");
    }
  }
  for (std::size_t i = 0; i < keep.size(); ++i) {
    if (!found[i]) fail(csv_->location(), "there is no column '{}' to keep", keep[i]);
  }
}

void CaseReader::require_utf8(std::size_t field) const {
  if (find_invalid_utf8(csv_->field(field)))
    fail(csv_->location(field), "this cell is not valid UTF-8; save the file as UTF-8");
}

State CaseReader::state_in(std::size_t position) {
  const std::string_view cell = csv_->field(position);
  if (cell.empty()) return unobserved;
  Field& field = fields_[position];
  const Domain& domain = *field.node->domain;
  if (const auto exact = domain.find(cell)) return *exact;
  if (const auto known = field.spellings.find(std::string(cell)); known != field.spellings.end()) return known->second;
  const std::string_view text = unguarded(trim(cell));
  const std::optional<State> state = state_in_cell(domain, cell);
  if (!state) require_utf8(position);
  if (!state) fail(csv_->location(position), "{}", domain.no_such_state(text, field.node->name));
  constexpr std::size_t most_remembered = 100'000;
  if (field.spellings.size() < most_remembered) field.spellings.emplace(cell, *state);
  return *state;
}

void CaseReader::add_row(CaseBlock& block, bool blank) {
  for (std::size_t i = 0; i < std::max(fields_.size(), blank ? 0 : csv_->size()); ++i) {
    const bool present = !blank && i < csv_->size();
    if (i >= fields_.size() || (fields_[i].node == nullptr && !fields_[i].kept)) {
      if (!present || csv_->field(i).empty()) continue;
      fail(csv_->location(i), "this cell is in column {}, which has no name in the header{}", i + 1,
           i < fields_.size() ? "; --keep '' carries it to the output" : "");
    }
    if (!present && !blank)
      fail(csv_->location(), "this row has {} cells, but the header has {}", csv_->size(), fields_.size());
    if (fields_[i].node != nullptr) block.cells.push_back(present ? state_in(i) : unobserved);
    if (!fields_[i].kept) continue;
    block.kept.emplace_back(present ? unguarded(csv_->field(i)) : "");
    if (present) require_utf8(i);
  }
  block.lines.push_back(csv_->line() - (blank ? blank_lines_ : 0));
  ++block.rows;
}

// In a file of one column a blank line is an empty cell, but only if another row follows it.
bool CaseReader::read_row(CaseBlock& block) {
  if (listed_) {
    const std::size_t row = rows_ + block.rows;
    if (row == listed_->rows) return false;
    std::ranges::copy(listed_->row(row), std::back_inserter(block.cells));
    block.lines.push_back(line_of(*listed_, row));
    ++block.rows;
    return true;
  }
  if (!record_waits_) {
    if (!csv_->next()) return false;
    if (csv_->size() == 0) {
      blank_lines_ += fields_.size() == 1 ? 1 : 0;
      return true;
    }
  }
  record_waits_ = blank_lines_ > 0;
  add_row(block, record_waits_);
  blank_lines_ -= record_waits_ ? 1 : 0;
  return true;
}

bool CaseReader::read(CaseBlock& block, std::size_t most) {
  if (fault_) std::rethrow_exception(fault_);
  block.rows = 0;
  block.first_row = rows_ + (listed_ ? listed_->first_row : 0);
  block.cells.clear();
  block.kept.clear();
  block.lines.clear();
  const bool is_pipe = csv_ && path_ == "-";
  try {
    while (block.rows < most && (block.rows == 0 || !is_pipe || record_waits_ || csv_->has_buffered_line()) &&
           read_row(block)) {
    }
  } catch (const Error&) {
    if (block.rows == 0) throw;
    fault_ = std::current_exception();
    block.cells.resize(block.rows * nodes_.size());
    block.kept.resize(block.rows * kept_names_.size());
  }
  rows_ += block.rows;
  return block.rows > 0;
}

double CaseReader::rows_left() const {
  if (listed_) return static_cast<double>(listed_->rows - rows_);
  return path_ == "-" ? static_cast<double>(rows_) : csv_->records_left();
}

double CaseReader::share_read() const {
  return path_ == "-" ? 0 : static_cast<double>(rows_) / (static_cast<double>(rows_) + rows_left());
}

}  // namespace qbn
