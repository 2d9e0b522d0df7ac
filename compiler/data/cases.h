// A data file as rows of states.
#pragma once

#include <optional>
#include <unordered_map>

#include "compiler/data/case_table.h"
#include "compiler/data/csv.h"
#include "compiler/graph/network.h"

namespace qbn {

struct CaseBlock {
  std::size_t rows = 0;
  std::uint64_t first_row = 0;  ///< From 0.
  std::vector<State> cells;     ///< By row and then column.
  std::vector<std::string> kept;
  std::vector<std::size_t> lines;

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
  explicit CaseReader(std::shared_ptr<const CaseTable> table)
      : path_(table->name), listed_(std::move(table)), nodes_(listed_->nodes) {}
  /// `keep` names the columns to carry over; those need not be nodes.
  CaseReader(const std::string& path, const Network& network, std::span<const std::string> keep);

  [[nodiscard]] const std::vector<NodeId>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<std::string>& kept_names() const { return kept_names_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Reads up to `most` rows, but from a pipe only those that have arrived. False at the end.
  /// The rows before a faulty one are delivered first.
  bool read(CaseBlock& block, std::size_t most);
  /// A guess; for a pipe, as many as there have been.
  [[nodiscard]] double rows_left() const;
  [[nodiscard]] double share_read() const;

 private:
  struct Field {
    const Node* node = nullptr;
    bool kept = false;
    std::unordered_map<std::string, State> spellings;  ///< Those met so far that are not exact.
  };

  void read_header(const Network& network, std::span<const std::string> keep);
  void read_evidence_file(const Network& network);
  bool read_row(CaseBlock& block);
  void add_row(CaseBlock& block, bool blank);
  void require_utf8(std::size_t field) const;
  State state_in(std::size_t field);

  std::string path_;
  std::unique_ptr<CsvReader> csv_;
  std::shared_ptr<const CaseTable> listed_;  ///< In place of a CSV file.
  std::vector<Field> fields_;
  std::vector<NodeId> nodes_;
  std::vector<std::string> kept_names_;
  std::uint64_t rows_ = 0;
  std::size_t blank_lines_ = 0;
  bool record_waits_ = false;
  std::exception_ptr fault_;
};

}  // namespace qbn
