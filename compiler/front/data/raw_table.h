// A table before any model says what its cells mean.
#pragma once

#include <qbn/ask.h>

namespace qbn {

struct RawTable {
  std::string name = "data";
  std::vector<RawColumn> columns;
  std::vector<std::size_t> lines;  ///< By row.

  [[nodiscard]] std::size_t rows() const { return lines.size(); }
};

RawTable read_raw_table(const std::string& path, const std::string& encoding);
/// Checks what a program gave.
RawTable raw_table_of(std::vector<RawColumn> columns);

}  // namespace qbn
