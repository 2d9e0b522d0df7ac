// What each column of a CSV file is for.
#pragma once

#include "compiler/front/data/csv.h"
#include "compiler/ir/network.h"

namespace qbn {

struct Header {
  struct Column {
    std::optional<NodeId> node;
    bool kept = false;
    bool is_index = false;  ///< The unnamed one that pandas and R write first.
    bool is_idle = false;   ///< The model says that it is no evidence.
  };

  std::vector<Column> columns;
  std::vector<std::string> kept_names;
  std::vector<std::size_t> keys;     ///< Among the kept columns, those that say which sequence a row is in.
  std::optional<std::size_t> param;  ///< Among the kept columns, one that gives a param its value.
};

/// Whether a name is that of a param which a column may set.
using IsParam = std::function<bool(std::string_view)>;

/// The request says what to keep, and by what to split.
Header read_header(CsvReader& csv, const Network& network, const Request& request, const IsParam& is_param);

/// The name that a cell of the header gives, on one line.
std::string column_name(std::string_view cell);
/// As a cell of the header names it.
std::optional<std::size_t> find_name(const NameIndex& names, std::string_view cell);
/// Whether it is the name that pandas or R give to their own first column.
bool names_an_index(std::string_view name);

void require_utf8(const CsvReader& csv, std::size_t field);

}  // namespace qbn
