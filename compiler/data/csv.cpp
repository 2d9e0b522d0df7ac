#include "compiler/data/csv.h"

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

CsvReader::CsvReader(const std::string& path) : file_(path), record_{path == "-" ? "stdin" : path, {}} {
  start_parser(',');
  while (buffer_.size() < 3 && buffer_.find('\n') == std::string::npos && refill()) {
  }
  position_ = buffer_.size() - skip_byte_order_mark(buffer_, record_.name).size();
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
  buffer_.resize(kept + std::max(piece, kept));
  buffer_.resize(kept + file_.read(&buffer_[kept], buffer_.size() - kept));
  bytes_read_ += static_cast<double>(buffer_.size() - kept);
  ended_ = buffer_.size() == kept;
  return !ended_;
}

bool CsvReader::has_buffered_line() const {
  return buffer_.find_first_of("\r\n", position_ + (after_return_ ? 1 : 0)) != std::string::npos;
}

std::optional<std::string_view> CsvReader::read_line() {
  if (position_ == buffer_.size() && !refill()) return std::nullopt;
  if (std::exchange(after_return_, false) && buffer_[position_] == '\n') {
    ++position_;
    return read_line();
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
    if (malformed_)
      fail(location(), "a quote is out of place: it can only enclose a whole cell, and is doubled inside one");
    line = read_line();
    if (!line) fail(location(), "a quote in this row is never closed");
    record_.text.append("\n").append(*line);
    if (record_.text.size() > limits::record_bytes)
      exceed(location(), limits::record_bytes, "bytes in a row; is a quote left open?");
  }
  return true;
}

void CsvReader::read_header(const std::function<bool(std::string_view)>& is_known) {
  std::optional<std::string_view> line = read_line();
  // Spreadsheets write an empty row as its separators, and may name the separator first.
  while (line && (line->find_first_not_of(" " + std::string(separators)) == std::string_view::npos ||
                  (line->starts_with("sep=") && line->size() == 5))) {
    line = read_line();
  }
  if (!line) fail({}, "{} is empty; it needs a header that names the nodes", record_.name);
  std::pair<std::size_t, std::size_t> best_score;
  char best = ',';
  for (const char separator : separators) {
    start_parser(separator);
    if (!parse(*line)) continue;
    std::pair<std::size_t, std::size_t> score{0, 0};
    for (std::size_t i = 0; i < size(); ++i) score.first += is_known(field(i)) ? 1 : 0;
    score.second = size();
    if (score > best_score) std::tie(best_score, best) = std::pair(score, separator);
  }
  start_parser(best);
  position_ = line->data() - buffer_.data();
  after_return_ = false;
  --lines_;
  next();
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
