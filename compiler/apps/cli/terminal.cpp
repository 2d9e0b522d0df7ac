#include "compiler/apps/cli/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "compiler/support/error.h"
#include "compiler/support/output.h"

namespace qbn::cli {
namespace {

bool wants_colour(int descriptor) {
  const char* off = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(descriptor) == 1 && (off == nullptr || *off == 0) &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void write_to(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor, text.data(), text.size());
    if (written < 0 && errno == EPIPE) throw Error(Status::Answered, {});  // The reader has all that it wants.
    if (written < 0 && errno != EINTR) fail({}, "cannot write the output: {}", std::generic_category().message(errno));
    text.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

}  // namespace

void write_out(std::string_view text) { write_to(STDOUT_FILENO, text); }

void write_diagnostic(const Diagnostic& diagnostic) {
  std::fputs(to_text(diagnostic, wants_colour(STDERR_FILENO)).c_str(), stderr);
}

Terminal::Terminal(Command command, const Options& options) {
  // The report of `fit` makes way for a model that is printed.
  const bool prints_model = command == Command::Fit && (options.output == "-" || is_standard_output(options.output));
  const int descriptor = prints_model ? STDERR_FILENO : STDOUT_FILENO;
  output.style = options.style;
  output.colour = wants_colour(descriptor);
  output.write = [this, descriptor](std::string_view text) { clear_progress(), write_to(descriptor, text); };
  output.write_file = write_out;
  output.warn = [this](const Diagnostic& warning) { clear_progress(), write_diagnostic(warning); };
  output.statistics = [this, is_wanted = options.statistics](const Statistics& own) {
    clear_progress();
    if (!is_wanted) return;
    statistics.insert(statistics.end(), own.begin(), own.end());
    for (const auto& [name, value] : std::exchange(statistics, {}))
      std::fputs(fmt::format("{}: {}\n", name, value).c_str(), stderr);
  };
  if (isatty(STDERR_FILENO) == 1) progress = [this](double share) { return show_progress(share), true; };
}

void Terminal::show_progress(double share) {
  constexpr double seconds_between = 0.1;
  constexpr std::size_t width = 30;
  if (share <= 0 || watch_.seconds() < next_progress_) return;
  next_progress_ = watch_.seconds() + seconds_between;
  const double done = std::min(share, 1.0);
  fmt::print(stderr, "\r[{:<{}}] {:3.0f}%", std::string(static_cast<std::size_t>(done * width), '#'), width,
             100 * done);
  shows_progress_ = true;
}

void Terminal::clear_progress() {
  if (std::exchange(shows_progress_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace qbn::cli
