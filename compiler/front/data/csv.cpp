#include "compiler/front/data/csv.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "compiler/support/limits.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

constexpr std::string_view separators = ",;\t|";

bool needs_guard(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  return text.find_first_of("=+-@\t\r") == 0 && !parse_number(text);
}

}  // namespace

CsvReader::CsvReader(const std::string& path, const std::string& encoding)
    : file_(path, encoding), record_{file_.name, {}} {
  start_parser(',');
  while (buffer_.size() < 3 && buffer_.find('\n') == std::string::npos && refill()) {
  }
  try {
    position_ = buffer_.size() - skip_byte_order_mark(buffer_, record_.name).size();
  } catch (const Error&) {
    fail({}, "{} is UTF-16 or is not text; {} utf-16", record_.name, encoding_advice);
  }
}

CsvReader::~CsvReader() { csv_free(&parser_); }

void CsvReader::start_parser(char separator) {
  csv_free(&parser_);
  csv_init(&parser_, CSV_STRICT);
  csv_set_delim(&parser_, separator_ = separator);
  csv_set_blk_size(&parser_, 1U << 12U);
  fields_.clear();
  ends_.clear();
}

bool CsvReader::refill() {
  if (ended_) return false;
  constexpr std::size_t piece = 1U << 16U;
  buffer_.erase(0, std::exchange(position_, 0));
  const std::size_t kept = buffer_.size();
  if (kept > limits::record_bytes) exceed({}, limits::record_bytes, "bytes in line {} of {}", lines_ + 1, record_.name);
  ended_ = file_.append_to(buffer_, std::max(piece, kept)) == 0;
  bytes_read_ += static_cast<double>(buffer_.size() - kept);
  return !ended_;
}

bool CsvReader::has_buffered_line() const {
  const std::size_t start = after_return_ ? buffer_.find_first_not_of('\r', position_) : position_;
  return start != std::string::npos &&
         buffer_.find_first_of("\r\n", start + (after_return_ ? 1 : 0)) != std::string::npos;
}

// A line ends with \r\n, or with \r\r\n once a program on Windows has translated that a second time.
void CsvReader::skip_rest_of_line_end() {
  const auto has = [&](std::size_t ahead, char wanted) {
    while (position_ + ahead >= buffer_.size() && refill()) {
    }
    return position_ + ahead < buffer_.size() && buffer_[position_ + ahead] == wanted;
  };
  const std::size_t length = has(0, '\n') ? 1 : has(0, '\r') && has(1, '\n') ? 2 : 0;
  position_ += length;
}

std::optional<std::string_view> CsvReader::read_line() {
  if (std::exchange(after_return_, false)) skip_rest_of_line_end();
  while (position_ == buffer_.size()) {
    if (!refill()) return std::nullopt;
  }
  std::size_t length = 0;
  do {
    const auto rest = std::string_view(buffer_).substr(position_);
    length = std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }) - rest.begin();
  } while (position_ + length == buffer_.size() && refill());
  const auto line = std::string_view(buffer_).substr(position_, length);
  position_ += length;
  if (position_ < buffer_.size()) after_return_ = buffer_[position_++] == '\r';
  ++lines_;
  return line;
}

bool CsvReader::parse(std::string_view line) {
  const auto on_field = [](void* text, std::size_t size, void* self) {
    auto& reader = *static_cast<CsvReader*>(self);
    reader.ends_.push_back(reader.fields_.append(static_cast<const char*>(text), size).size());
  };
  const auto on_record = [](int /*terminator*/, void* self) { static_cast<CsvReader*>(self)->complete_ = true; };
  complete_ = false;
  malformed_ = csv_parse(&parser_, line.data(), line.size(), on_field, on_record, this) != line.size() ||
               csv_parse(&parser_, "\n", 1, on_field, on_record, this) != 1;
  if (malformed_ && csv_error(&parser_) == CSV_ENOMEM) throw std::bad_alloc();
  return complete_;
}

bool CsvReader::next() {
  fields_.clear();
  ends_.clear();
  std::optional<std::string_view> line = read_line();
  if (!line) return false;
  record_.first_line = lines_;
  record_.text = *line;
  if (std::ranges::all_of(*line, [&](char c) { return c == ' ' || (c == '\t' && c != separator_); })) return true;
  while (!parse(*line)) {
    if (malformed_) refuse_quote();
    line = read_line();
    if (!line) refuse_quote();
    record_.text.append("\n").append(*line);
    if (record_.text.size() > limits::record_bytes)
      exceed(location(), limits::record_bytes, "bytes in a row; is a quote left open?");
  }
  return true;
}

bool CsvReader::read_any_record(const std::function<bool(std::string_view)>& is_known) {
  std::optional<std::string_view> line = read_line();
  // Spreadsheets write an empty row as its separators, and may name the separator first.
  while (line && (line->find_first_not_of(" " + std::string(separators)) == std::string_view::npos ||
                  (line->starts_with("sep=") && line->size() == 5))) {
    line = read_line();
  }
  if (!line) return false;
  record_.first_line = lines_;
  record_.text = *line;
  constexpr std::size_t most_lines = 100;
  for (;;) {
    std::pair<std::size_t, std::size_t> best_score;
    char best = ',';
    bool is_open = false;
    for (const char separator : separators) {
      start_parser(separator);
      is_open = (!parse(record_.text) && !malformed_) || is_open;
      std::pair<std::size_t, std::size_t> score{0, complete_ ? size() : 0};
      for (std::size_t i = 0; i < score.second; ++i) score.first += is_known(field(i)) ? 1 : 0;
      if (score > best_score) std::tie(best_score, best) = std::pair(score, separator);
    }
    // A quoted name may go on in the next line.
    const bool goes_on = best_score.second == 0 && is_open && lines_ - record_.first_line != most_lines;
    line = goes_on ? read_line() : std::nullopt;
    if (!line) {
      start_parser(best);
      parse(record_.text);
      return true;
    }
    record_.text.append("\n").append(*line);
  }
}

void CsvReader::read_header(const std::function<bool(std::string_view)>& is_known) {
  if (!read_any_record(is_known)) fail({}, "{} is empty; it needs a header that names the nodes", record_.name);
  const Source first = record_;
  const char first_separator = separator_;
  // Below the first row, numbers are more likely to be states than the names of nodes.
  const auto is_header = [&] {
    for (std::size_t i = 0; complete_ && i < size(); ++i) {
      if (is_known(field(i)) && (line() == first.first_line || !parse_number(trim(field(i))))) return true;
    }
    return false;
  };
  constexpr int most_titles = 30;
  for (int titles = 0; !is_header(); ++titles) {
    if (titles < most_titles && read_any_record(is_known)) continue;
    record_ = first;
    start_parser(first_separator);
    if (!parse(record_.text)) refuse_quote();
    return;
  }
}

void CsvReader::refuse_quote() const {
  if (malformed_)
    fail(location(), "a quote is out of place: it can only enclose a whole cell, and is doubled inside one");
  fail(location(), "a quote in this row is never closed");
}

Location CsvReader::location(std::optional<std::size_t> field) const {
  if (!field) return whole(record_);
  const std::string& text = record_.text;
  std::uint32_t start = 0;
  std::uint32_t end = 0;
  for (std::size_t index = 0, quotes = 0; end < text.size(); ++end) {
    quotes += text[end] == '"' ? 1 : 0;
    if (text[end] != separator_ || quotes % 2 == 1) continue;
    if (index++ == *field) break;
    start = end + 1;
  }
  return {&record_, start, end - start};
}

double CsvReader::records_left() const {
  const double share = file_.share_read();
  if (share == 0) return 0;
  const double bytes_used = bytes_read_ - static_cast<double>(buffer_.size() - position_);
  return static_cast<double>(lines_) * std::max(bytes_read_ / share / bytes_used - 1, 0.0);
}

std::string csv_cell(std::string_view text) {
  std::string cell = (needs_guard(text) ? "'" : "") + std::string(text);
  if (cell.find_first_of(",;\"\r\n\t") == std::string::npos && trim(cell) == cell) return cell;
  std::string quoted(csv_write(nullptr, 0, cell.data(), cell.size()), '\0');
  csv_write(quoted.data(), quoted.size(), cell.data(), cell.size());
  return quoted;
}

std::string_view unguarded(std::string_view cell) {
  return cell.substr(cell.starts_with('\'') && needs_guard(cell) ? 1 : 0);
}

}  // namespace qbn
