// A data file as rows of states.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "compiler/front/data/case_table.h"
#include "compiler/front/data/header.h"
#include "compiler/ir/network.h"

namespace qbn {

struct CaseBlock {
  std::size_t rows = 0;
  std::uint64_t first_row = 0;  ///< From 0.
  std::vector<State> cells;     ///< By row and then column.
  std::vector<std::string> kept;
  std::vector<std::size_t> lines;
  std::shared_ptr<const StateSets> sets;  ///< Those of all rows so far.

  [[nodiscard]] std::span<const State> row(std::size_t r) const { return slice(cells, r); }
  [[nodiscard]] std::span<const std::string> kept_in(std::size_t r) const { return slice(kept, r); }

 private:
  template <class T>
  [[nodiscard]] std::span<const T> slice(const std::vector<T>& all, std::size_t r) const {
    return std::span(all).subspan(r * (all.size() / rows), all.size() / rows);
  }
};

class CaseReader {
 public:
  /// The request's table, or its file.
  CaseReader(const Request& request, const Network& network, const IsParam& is_param = {});

  [[nodiscard]] const std::vector<NodeId>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<std::string>& kept_names() const { return header_.kept_names; }
  /// Among the kept columns, those that say which sequence a row is in.
  [[nodiscard]] const std::vector<std::size_t>& keys() const { return header_.keys; }
  [[nodiscard]] std::optional<std::size_t> param() const { return header_.param; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Reads up to `most` rows, but from a pipe only those that have arrived. False at the end.
  /// The rows before a faulty one are delivered first.
  bool read(CaseBlock& block, std::size_t most);
  /// A cell that names no state then allows none, so that its row is impossible and the others are answered.
  bool marks_unknown_states = false;
  /// With the place of the first such cell.
  void throw_if_marked() const;
  /// A guess; for a pipe, as many as there have been.
  [[nodiscard]] double rows_left() const;
  [[nodiscard]] double share_read() const;

 private:
  void read_evidence_file();
  bool read_row(CaseBlock& block);
  void add_row(CaseBlock& block, bool blank);
  void check_unnamed(std::size_t field) const;
  State cell_in(std::size_t field, const Node& node);
  State add_set(std::vector<State> states, std::size_t field);

  const Network& network_;
  std::string path_;
  std::unique_ptr<CsvReader> csv_;
  std::shared_ptr<const CaseTable> listed_;  ///< In place of a CSV file.
  Header header_;
  std::vector<NodeId> nodes_;
  /// By field: the cells met so far that are not exactly a state's name.
  std::vector<std::unordered_map<std::string, State>> spellings_;
  std::map<std::vector<State>, std::size_t> set_numbers_;
  StateSets sets_;
  std::shared_ptr<const StateSets> published_sets_;  ///< A copy, since other threads read blocks meanwhile.
  std::uint64_t rows_ = 0;
  std::size_t blank_lines_ = 0;
  bool has_rows_ = false;
  bool record_waits_ = false;
  std::exception_ptr fault_;
  std::optional<Error> unknown_state_;
};

}  // namespace qbn
