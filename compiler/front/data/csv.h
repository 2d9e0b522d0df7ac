// CSV records in constant memory, by libcsv, with their places for messages.
#pragma once

#include <csv.h>

#include <functional>
#include <optional>

#include "compiler/front/data/text_input.h"
#include "compiler/support/error.h"

namespace qbn {

class CsvReader {
 public:
  CsvReader(const std::string& path, const std::string& encoding);
  CsvReader(const CsvReader&) = delete;
  CsvReader& operator=(const CsvReader&) = delete;
  ~CsvReader();

  /// Reads the first record with a field that `is_known` accepts; the few before it are titles. Its
  /// separator is whichever of , ; tab and | gives the most such fields. If there is none, the first
  /// record is the header, and the rest of the file cannot be read.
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
  void skip_rest_of_line_end();
  void start_parser(char separator);
  /// Reads a record whose separator is not known yet. False at the end.
  bool read_any_record(const std::function<bool(std::string_view)>& is_known);
  /// Whether the record is complete.
  bool parse(std::string_view line);
  [[noreturn]] void refuse_quote() const;

  TextInput file_;
  csv_parser parser_{};
  char separator_ = ',';
  std::string buffer_;
  std::size_t position_ = 0;
  bool after_return_ = false;
  bool ended_ = false;
  double bytes_read_ = 0;  ///< As UTF-8.
  std::size_t lines_ = 0;
  Source record_;
  std::string fields_;
  std::vector<std::size_t> ends_;
  bool complete_ = false;
  bool malformed_ = false;
};

/// What to do about a file that is not UTF-8.
constexpr const char* encoding_advice = "save the file as UTF-8, or name its encoding, as in --encoding";

/// Quotes a cell if it needs that. Text that a spreadsheet would run as a formula gets an
/// apostrophe before it, which `unguarded` takes off again.
std::string csv_cell(std::string_view text);
std::string_view unguarded(std::string_view cell);

}  // namespace qbn
