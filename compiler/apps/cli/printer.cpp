#include "compiler/apps/cli/printer.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace qbn::cli {

bool wants_colour(int descriptor) {
  const char* off = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(descriptor) == 1 && (off == nullptr || *off == 0) &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void write_out(std::string_view text, int descriptor) {
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor, text.data(), text.size());
    if (written < 0 && errno == EPIPE) throw Error(Status::Answered, {});  // The reader has all that it wants.
    if (written < 0 && errno != EINTR) fail({}, "cannot write the output: {}", std::generic_category().message(errno));
    text.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

void write_diagnostic(const Diagnostic& diagnostic) {
  std::fputs(to_text(diagnostic, wants_colour(STDERR_FILENO)).c_str(), stderr);
}

void Printer::begin(const Network& network, Heading heading) {
  format_ = style_ == Style::Json  ? make_json_format(network, heading)
            : style_ == Style::Csv ? make_csv_format(network, heading)
                                   : make_text_format(network, heading, wants_colour(descriptor_));
  header_ = (has_written_ && style_ != Style::Json ? "\n" : "") + format_->header;
  owes_header_ = heading.many_cases;
  if (style_ == Style::Csv && !heading.remark.empty()) warn({Severity::Note, {}, heading.remark});
}

std::unique_ptr<Page> Printer::page() {
  return std::make_unique<TextPage>(*format_, [this](std::string_view text) { write(text); });
}

void Printer::write(std::string_view text) {
  clear_progress();
  if (failure_) return;
  try {
    write_out(std::exchange(header_, {}), descriptor_);
    write_out(text, descriptor_);
  } catch (const Error&) {
    if (!defers_failure_) throw;
    failure_ = std::current_exception();
  }
  has_written_ = true;
}

void Printer::defer_write_failure(const std::function<void()>& work) {
  defers_failure_ = true;
  work();
  defers_failure_ = false;
  if (failure_) std::rethrow_exception(failure_);
}

void Printer::end() {
  if (owes_header_) write({});
  clear_progress();
  for (const auto& [name, value] : std::exchange(statistics_, {}))
    std::fputs(fmt::format("{}: {}\n", name, value).c_str(), stderr);
}

void Printer::progress(double fraction) {
  const std::scoped_lock lock(terminal_);
  if (fraction <= 0 || watch_.seconds() < next_progress_) return;
  next_progress_ = watch_.seconds() + 0.1;
  if (isatty(STDERR_FILENO) != 1) return;
  constexpr std::size_t width = 30;
  const double done = std::min(fraction, 1.0);
  fmt::print(stderr, "\r[{:<{}}] {:3.0f}%", std::string(static_cast<std::size_t>(done * width), '#'), width,
             100 * done);
  shows_progress_ = true;
}

void Printer::clear_progress() {
  const std::scoped_lock lock(terminal_);
  if (std::exchange(shows_progress_, false)) std::fputs("\r\x1b[K", stderr);
}

void Printer::statistic(std::string_view name, const std::string& value) {
  if (!shows_statistics_) return;
  std::erase_if(statistics_, [&](const auto& entry) { return entry.first == name; });
  statistics_.emplace_back(name, value);
}

void Printer::warn(const Diagnostic& warning) {
  clear_progress();
  write_diagnostic(warning);
}

}  // namespace qbn::cli
