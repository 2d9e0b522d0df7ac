#include "compiler/front/formats/scanner.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>

#include "compiler/support/text.h"

namespace qbn {

std::string checked_name(std::string_view name, Location location) {
  if (find_invalid_utf8(name)) fail(location, "this name is not valid UTF-8; save the file as UTF-8");
  if (name.empty()) fail(location, "a name cannot be empty");
  return std::string(name);
}

DomainPtr domain_of(std::span<const Location> names) {
  std::vector<std::string> states(names.size());
  std::ranges::transform(names, states.begin(), [](Location name) { return checked_name(name.text(), name); });
  return domain_of(std::move(states), names);
}

DomainPtr domain_of(std::vector<std::string> states, std::span<const Location> places, Intervals intervals) {
  auto domain = std::make_shared<const Domain>(std::move(states), std::move(intervals));
  for (State state = 0; state < domain->size(); ++state) {
    if (domain->find(domain->name(state)) != state)
      fail(places[state], "the state {} is listed twice", domain->name(state));
  }
  return domain;
}

DomainPtr truth_domain() { return std::make_shared<const Domain>(std::vector<std::string>{"false", "true"}); }

Scanner::Scanner(const Source& source, const Syntax& syntax) : source_(source), text_(source.text), syntax_(syntax) {
  std::fill_n(kinds_.begin(), ' ' + 1, Kind::Space);
  kinds_[0] = Kind::Punctuation;
  set_punctuation(syntax.punctuation, true);
  kinds_[static_cast<unsigned char>(syntax.line_comment[0])] = Kind::MaybeComment;
  if (syntax.block_comments) kinds_['/'] = Kind::MaybeComment;
  if (const std::size_t zero = text_.find('\0'); zero != std::string_view::npos)
    fail(span(zero, zero + 1), "there is a zero byte here, so this is no text file");
}

void Scanner::set_punctuation(std::string_view characters, bool is_punctuation) {
  for (const unsigned char c : characters) kinds_[c] = is_punctuation ? Kind::Punctuation : Kind::Letter;
}

Location Scanner::span(std::size_t from, std::size_t to) const {
  return {&source_, static_cast<std::uint32_t>(from), static_cast<std::uint32_t>(to - from)};
}

bool Scanner::comment_at(std::size_t position) const {
  const char first = text_[position];
  return (first == syntax_.line_comment[0] && text_.substr(position).starts_with(syntax_.line_comment)) ||
         (first == '/' && syntax_.block_comments && text_.substr(position).starts_with("/*"));
}

void Scanner::skip_comments() {
  while (true) {
    while (kind_at(position_) == Kind::Space) ++position_;
    if (position_ == text_.size() || !comment_at(position_)) return;
    if (text_.substr(position_).starts_with("/*")) {
      const std::size_t end = text_.find("*/", position_ + 2);
      if (end == std::string_view::npos) fail(span(position_, position_ + 2), "this comment is never closed");
      position_ = end + 2;
    } else {
      position_ = std::min(text_.find_first_of("\r\n", position_), text_.size());
    }
  }
}

void Scanner::expect(char punctuation) {
  if (!accept(punctuation)) expected(fmt::format("'{}'", punctuation));
}

bool Scanner::accept(std::string_view keyword) {
  if (std::tolower(static_cast<unsigned char>(peek())) != keyword[0]) return false;
  const std::string_view word = here().text();
  if (!std::ranges::equal(word, keyword, {}, [](unsigned char c) { return std::tolower(c); })) return false;
  taken_ = position_ += word.size();
  return true;
}

Location Scanner::here() {
  peek();
  std::size_t end = position_;
  while (!ends_word(end)) ++end;
  return span(position_, end == position_ ? std::min(end + 1, text_.size()) : end);
}

Location Scanner::since(Location start) const { return span(start.offset, taken_); }

Location Scanner::name(std::string_view what) {
  const char first = peek();
  Location name = here();
  if (first == '"') {
    const char* const stops = syntax_.escapes ? "\"\\" : "\"\n";
    std::size_t end = text_.find_first_of(stops, position_ + 1);
    while (end != std::string_view::npos && text_[end] == '\\') end = text_.find_first_of(stops, end + 2);
    if (end == std::string_view::npos || text_[end] != '"') fail(name, "this quote is never closed");
    name = span(position_ + 1, end);
    position_ = end + 1;
  } else {
    if (ends_word(position_)) expected(what);
    position_ += name.length;
  }
  taken_ = position_;
  return name;
}

double Scanner::number() {
  const std::size_t sign = peek() == '+' ? 1 : 0;
  double value = 0;
  const char* start = text_.data() + position_ + sign;
  // Most numbers in a large table are a plain 0.0.
  if (start[0] == '0' && start[1] == '.' && start[2] == '0' && kind_at(position_ + sign + 3) >= Kind::Space) {
    taken_ = position_ += sign + 3;
    return 0;
  }
  const auto [end, error] = fast_float::from_chars(start, text_.data() + text_.size(), value);
  const auto after = static_cast<std::size_t>(end - text_.data());

  if (error != std::errc{} || !ends_word(after) || !std::isfinite(value)) expected("a number");
  // A probability that rounds to zero would turn the rare into the impossible.
  const auto is_plain_zero = [&] {
    return end - start <= 3 || std::all_of(start, end, [](char c) { return c <= '0'; });
  };
  if (value == 0 && !is_plain_zero() && !parse_number({start, end})) fail(here(), "this number is too small to hold");
  taken_ = position_ = after;
  return value;
}

std::size_t Scanner::count(std::string_view what, std::uint64_t limit) {
  const Location location = here();
  const double value = number();
  if (value < 0 || value != std::floor(value))
    fail(location, "expected the number of {}, found '{}'", what, location.text());
  if (value > static_cast<double>(limit)) exceed(location, limit, "{}", what);
  return static_cast<std::size_t>(value);
}

Location Scanner::text_until(char end) {
  peek();
  const std::size_t start = position_;
  for (; position_ < text_.size() && text_[position_] != end; ++position_) {
    if (text_[position_] != '"') continue;
    // A lone quote, as in 5", hides nothing.
    const std::size_t close = text_.find_first_of("\"\n", position_ + 1);
    if (close != std::string_view::npos && text_[close] == '"') position_ = close;
  }
  const Location text = span(start, position_);
  expect(end);
  return text;
}

void Scanner::expected(std::string_view what) {
  if (at_end()) fail(span(taken_, taken_), "expected {}, but the file ends here", what);
  const std::string_view found = here().text();
  fail(here(), "expected {}, found '{}'{}", what, found.substr(0, 40),
       found.find("\u00A0") == std::string_view::npos ? "" : ", which has a no-break space where a plain one belongs");
}

}  // namespace qbn
