// CSV records in constant memory, by libcsv, with their places for messages.
#pragma once

#include <csv.h>

#include <functional>
#include <optional>

#include "compiler/support/error.h"

namespace qbn {

class CsvReader {
 public:
  explicit CsvReader(const std::string& path);
  CsvReader(const CsvReader&) = delete;
  CsvReader& operator=(const CsvReader&) = delete;
  ~CsvReader();

  /// Reads the first record that is not blank. Its separator is whichever of , ; tab and | gives
  /// the most fields that `is_known` accepts.
  void read_header(const std::function<bool(std::string_view)>& is_known);
  /// False at the end. A blank line is a record of no fields.
  bool next();
  /// Whether `next` could return without waiting for more input.
  [[nodiscard]] bool has_buffered_line() const;

  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  [[nodiscard]] std::string_view field(std::size_t i) const {
    const std::size_t start = i == 0 ? 0 : ends_[i - 1];
    return {fields_.data() + start, ends_[i] - start};
  }
  [[nodiscard]] std::size_t line() const { return record_.first_line; }
  [[nodiscard]] Location location(std::optional<std::size_t> field = {}) const;
  /// A guess at the records still to come, or 0 if there is no telling.
  [[nodiscard]] double records_left() const;

 private:
  std::optional<std::string_view> read_line();
  bool refill();
  void start_parser(char separator);
  /// Whether the record is complete.
  bool parse(std::string_view line);

  InputFile file_;
  csv_parser parser_{};
  char separator_ = ',';
  std::string buffer_;
  std::size_t position_ = 0;
  bool after_return_ = false;
  bool ended_ = false;
  double bytes_read_ = 0;
  std::size_t lines_ = 0;
  Source record_;
  std::string fields_;
  std::vector<std::size_t> ends_;
  bool complete_ = false;
  bool malformed_ = false;
};

/// Quotes a cell if it needs that. Text that a spreadsheet would run as a formula gets an
/// apostrophe before it, which `unguarded` takes off again.
std::string csv_cell(std::string_view text);
std::string_view unguarded(std::string_view cell);

}  // namespace qbn
