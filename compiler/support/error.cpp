#include "compiler/support/error.h"

#include <algorithm>
#include <array>

#include "compiler/support/limits.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

std::string joined_text(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += to_text(diagnostic);
  return text;
}

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

}  // namespace

Diagnostic::Diagnostic(Severity severity, Location location, std::string message)
    : severity(severity), message(std::move(message)) {
  if (location.source == nullptr) return;
  const std::string_view text = location.source->text;
  const std::size_t at = std::min<std::size_t>(location.offset, text.size());
  const std::size_t start = text.substr(0, at).find_last_of("\r\n") + 1;
  const std::size_t end = std::min(text.find_first_of("\r\n", at), text.size());
  file = location.source->name == "-" ? "stdin" : location.source->name;
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  line = location.source->first_line + std::ranges::count(text.substr(0, start), line_end);
  column = 1 + at - start - std::ranges::count_if(text.substr(start, at - start), continues_character);

  constexpr std::size_t reach = 100;
  std::size_t from = at - std::min(at - start, reach);
  std::size_t to = std::min(end, at + reach);
  while (from < at && continues_character(text[from])) ++from;
  while (to < end && continues_character(text[to])) ++to;
  const std::string before = (from > start ? "..." : "") + printable(text.substr(from, at - from));
  excerpt = before + printable(text.substr(at, to - at)) + (to < end ? "..." : "");
  const std::size_t width = display_width(printable(text.substr(at, std::min<std::size_t>(location.length, to - at))));
  marker = std::string(display_width(before), ' ') + std::string(std::max<std::size_t>(width, 1), '^');
}

std::string to_text(const Diagnostic& diagnostic, bool colour) {
  constexpr std::array labels{"error", "warning", "note"};
  constexpr std::array colours{"\x1b[1;31m", "\x1b[1;33m", "\x1b[1;36m"};
  const auto severity = static_cast<std::size_t>(diagnostic.severity);
  const char* on = colour ? colours.at(severity) : "";
  const char* off = colour ? "\x1b[0m" : "";
  const std::string place =
      diagnostic.file.empty() ? "qbnc" : fmt::format("{}:{}:{}", diagnostic.file, diagnostic.line, diagnostic.column);
  std::string text =
      fmt::format("{}: {}{}:{} {}\n", printable(place), on, labels.at(severity), off, printable(diagnostic.message));
  if (!diagnostic.excerpt.empty()) {
    text += fmt::format("    {}\n    {}{}{}\n", diagnostic.excerpt, on, diagnostic.marker, off);
  }
  return text;
}

Error::Error(Status status, std::vector<Diagnostic> diagnostics)
    : std::runtime_error(joined_text(diagnostics)), status_(status), diagnostics_(std::move(diagnostics)) {}

Error::Error(Status status, Location location, std::string message)
    : Error(status, {Diagnostic(Severity::Error, location, std::move(message))}) {}

void Report::add(Diagnostic diagnostic) {
  if (!places_.emplace(diagnostic.severity, diagnostic.file, diagnostic.line, diagnostic.column).second) return;
  errors_ += diagnostic.severity == Severity::Error ? 1 : 0;
  diagnostics_.push_back(std::move(diagnostic));
}

void Report::warn(Location location, std::string message) {
  // Finding the line reads the whole text before it, and a loop may warn a million times. So the place is first noted
  // by its offset, under line 0, which no diagnostic in a file has.
  if (location.source != nullptr &&
      !places_.emplace(Severity::Warning, location.source->name, 0, location.offset).second)
    return;
  add({Severity::Warning, location, std::move(message)});
}

void Report::record(const Error& error) {
  const std::size_t before = errors_;
  for (const Diagnostic& diagnostic : error.diagnostics()) add(diagnostic);
  repeats_ += errors_ == before ? 1 : 0;
  // A fault in a long loop would otherwise be thrown a million times.
  if (errors_ < limits::reported_errors && repeats_ < 100 * limits::reported_errors) return;
  if (errors_ >= limits::reported_errors) add({Severity::Note, {}, "stopped here: there are too many errors"});
  conclude();
}

std::vector<Diagnostic> Report::conclude() {
  std::ranges::stable_sort(diagnostics_, {}, [](const Diagnostic& each) {
    return std::tuple(each.file.empty(), std::string_view(each.file), each.line, each.column);
  });
  if (failed()) throw Error(Status::Fault, diagnostics_);
  return diagnostics_;
}

}  // namespace qbn
