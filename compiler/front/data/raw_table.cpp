#include "compiler/front/data/raw_table.h"

#include <algorithm>
#include <deque>
#include <numeric>

#include "compiler/front/data/header.h"
#include "compiler/support/name_map.h"
#include "compiler/support/text.h"
#include "runtime/interrupt.h"

namespace qbn {
namespace {

/// Numbers the different cells of one column.
class Dictionary {
 public:
  void add(const CsvReader& csv, std::size_t field, RawColumn& column) {
    const std::string_view text = csv.field(field);
    // Most columns have a few short values, which comparing finds sooner than hashing.
    constexpr std::size_t few = 8;
    if (column.values.size() <= few) {
      const auto found = std::ranges::find(column.values, text);
      if (found != column.values.end())
        return column.cells.push_back(static_cast<std::int32_t>(found - column.values.begin()));
    } else if (const auto known = codes_.find(text); known != codes_.end()) {
      return column.cells.push_back(known->second);
    }
    require_utf8(csv, field);
    column.cells.push_back(static_cast<std::int32_t>(column.values.size()));
    column.values.emplace_back(text);
    codes_.emplace(texts_.emplace_back(text), column.cells.back());
  }

 private:
  std::deque<std::string> texts_;  ///< The keys, which must not move.
  NameMap<std::int32_t> codes_;
};

}  // namespace

RawTable read_raw_table(const std::string& path, const std::string& encoding) {
  CsvReader csv(path, encoding);
  csv.read_header([](std::string_view cell) { return !trim(cell).empty(); });
  RawTable table{path};
  for (std::size_t i = 0; i < csv.size(); ++i) {
    require_utf8(csv, i);
    table.columns.push_back({column_name(csv.field(i))});
  }
  const std::size_t width = table.columns.size();
  std::vector<Dictionary> dictionaries(width);
  while (csv.next()) {
    std::size_t filled = csv.size();
    while (filled > 0 && csv.field(filled - 1).empty()) --filled;
    if (filled == 0) continue;
    const std::size_t size = std::max(filled, std::min(csv.size(), width));
    if (filled > 1 && filled <= width && table.columns[filled - 1].name.empty())
      fail(csv.location(filled - 1), "this cell's column has no name; the first row must name the columns");
    if (size > width || (size < width && !table.columns[size].name.empty()))
      fail(csv.location(), "this row has {} cells, but the header has {}; the first row must name the columns", size,
           width);
    for (std::size_t i = 0; i < size; ++i) dictionaries[i].add(csv, i, table.columns[i]);
    for (std::size_t i = size; i < width; ++i) table.columns[i].cells.push_back(-1);
    table.lines.push_back(csv.line());
    if (table.rows() % 1024 == 0) runtime::poll();
  }
  return table;
}

RawTable raw_table_of(std::vector<RawColumn> columns) {
  RawTable table{.columns = std::move(columns)};
  table.lines.resize(table.columns.empty() ? 0 : table.columns[0].cells.size());
  std::iota(table.lines.begin(), table.lines.end(), 1);
  for (RawColumn& column : table.columns) {
    column.name = column_name(column.name);
    const auto is_known = [&](std::int32_t cell) { return cell >= -1 && cell < std::ssize(column.values); };
    if (column.cells.size() != table.rows() || !std::ranges::all_of(column.cells, is_known))
      wrong_call("the column '{}' needs {} cells, each a position among its values or -1", column.name, table.rows());
  }
  return table;
}

}  // namespace qbn
