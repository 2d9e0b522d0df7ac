#include "compiler/front/data/cases.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/front/formats/uai.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"

namespace qbn {

CaseReader::CaseReader(const Request& request, const Network& network, const IsParam& is_param)
    : network_(network), path_(request.table ? request.table->name : request.data), listed_(request.table) {
  const std::string name = fold_case(path_);
  if (listed_) {
    nodes_ = listed_->nodes;
    published_sets_ = {listed_, &listed_->sets};
  } else if (name.ends_with(".evid") || name.ends_with(".evid.gz")) {
    if (!request.keep.empty() || !request.by.empty() || !request.encoding.empty())
      wrong_call("--keep, --by and --encoding are for CSV files, and {} is none", path_);
    read_evidence_file();
  } else {
    csv_ = std::make_unique<CsvReader>(path_, request.encoding);
    header_ = read_header(*csv_, network, request, is_param);
    spellings_.resize(header_.columns.size());
    for (const Header::Column& column : header_.columns) {
      if (column.node) nodes_.push_back(*column.node);
    }
  }
}

void CaseReader::read_evidence_file() {
  const Network& network = network_;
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

State CaseReader::add_set(std::vector<State> states, std::size_t field) {
  if (states.size() == 1) return states[0];
  const auto [entry, is_new] = set_numbers_.try_emplace(std::move(states), sets_.size());
  if (is_new) sets_.push_back(entry->first);
  if (sets_.size() > limits::state_sets) exceed(csv_->location(field), limits::state_sets, "different sets of states");
  return CaseTable::one_of(entry->second);
}

State CaseReader::cell_in(std::size_t field, const Node& node) {
  const std::string_view text = csv_->field(field);
  if (text.empty()) return unobserved;
  if (const auto exact = node.domain->find(text)) return *exact;
  // Numbers seldom repeat, so they are not worth remembering.
  if (const auto picked = node.domain->intervals().empty() ? std::nullopt : node.domain->find_loosely(text))
    return *picked;
  auto& spellings = spellings_[field];
  if (const auto known = spellings.find(std::string(text)); known != spellings.end()) return known->second;
  std::optional<State> cell = state_in_cell(*node.domain, text);
  if (!cell) {
    require_utf8(*csv_, field);
    std::vector<State> states = states_in_cell(*node.domain, unguarded(text));
    if (states.empty() && !unknown_state_) {
      unknown_state_.emplace(Status::Fault, csv_->location(field), no_such_states(node, unguarded(trim(text))));
      if (!marks_unknown_states) throw_if_marked();
    }
    cell = add_set(std::move(states), field);
  }
  constexpr std::size_t most_remembered = 100'000;
  if (spellings.size() < most_remembered) spellings.emplace(text, *cell);
  return *cell;
}

// An index whose first cell is a state of some node with no column is more likely a column that lost its name.
void CaseReader::check_unnamed(std::size_t field) const {
  const std::string_view text = csv_->field(field);
  const bool in_header = field < header_.columns.size();
  const auto would_fit = [&](NodeId node) {
    return network_.nodes[node].domain->find_loosely(text) && std::ranges::count(nodes_, node) == 0;
  };
  if (in_header && header_.columns[field].is_index &&
      (has_rows_ || parse_number(text) || std::ranges::none_of(network_.all_nodes(), would_fit)))
    return;
  fail(csv_->location(field), "this cell is in column {}, which has no name in the header{}", field + 1,
       in_header ? "; --keep '' carries it to the output" : "");
}

void CaseReader::add_row(CaseBlock& block, bool blank) {
  const std::span<const Header::Column> columns = header_.columns;
  for (std::size_t i = 0; i < std::max(columns.size(), blank ? 0 : csv_->size()); ++i) {
    const bool present = !blank && i < csv_->size();
    if (i >= columns.size() || (!columns[i].node && !columns[i].kept)) {
      if (present && !csv_->field(i).empty() && (i >= columns.size() || !columns[i].is_idle)) check_unnamed(i);
      continue;
    }
    if (!present && !blank)
      fail(csv_->location(), "this row has {} cells, but the header has {}", csv_->size(), columns.size());
    if (const std::optional<NodeId> node = columns[i].node)
      block.cells.push_back(present ? cell_in(i, network_.nodes[*node]) : unobserved);
    if (!columns[i].kept) continue;
    block.kept.emplace_back(present ? unguarded(csv_->field(i)) : "");
    if (present) require_utf8(*csv_, i);
  }
  block.lines.push_back(csv_->line() - (blank ? blank_lines_ : 0));
  ++block.rows;
  has_rows_ = true;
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
      blank_lines_ += header_.columns.size() == 1 ? 1 : 0;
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
    block.kept.resize(block.rows * kept_names().size());
  }
  if (sets_.size() > (published_sets_ ? published_sets_->size() : 0))
    published_sets_ = std::make_shared<const StateSets>(sets_);
  block.sets = published_sets_;
  rows_ += block.rows;
  return block.rows > 0;
}

void CaseReader::throw_if_marked() const {
  if (unknown_state_) throw Error(*unknown_state_);
}

double CaseReader::rows_left() const {
  if (listed_) return static_cast<double>(listed_->rows - rows_);
  return path_ == "-" ? static_cast<double>(rows_) : csv_->records_left();
}

double CaseReader::share_read() const {
  return path_ == "-" ? 0 : static_cast<double>(rows_) / (static_cast<double>(rows_) + rows_left());
}

}  // namespace qbn
