#include "compiler/apps/cli/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "compiler/support/error.h"
#include "compiler/support/output.h"

namespace qbn::cli {
namespace {

constexpr double long_job = 5;

volatile std::sig_atomic_t is_interrupted = 0;

/// By the signal itself, so that a shell that runs qbnc in a loop stops too.
void die_of_interrupt(int /*signal*/) {
  std::signal(SIGINT, SIG_DFL);
  std::raise(SIGINT);
}

/// The work gets a moment to stop and say what it has found. The signal may come twice, as from `timeout`.
void note_interrupt(int /*signal*/) {
  if (is_interrupted != 0) return;
  is_interrupted = 1;
  std::signal(SIGALRM, die_of_interrupt);
  alarm(2);
}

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
  // The report of `fit` or `learn` makes way for a model that is printed.
  const bool prints_model = (command == Command::Fit || command == Command::Learn) &&
                            (options.output == "-" || is_standard_output(options.output));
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
  // Rows from a pipe come when they come, so the time says nothing of the work, and the wait could not be interrupted.
  if (options.request.data == "-") return;
  progress = [this, has_screen = isatty(STDERR_FILENO) == 1](double share) {
    has_screen ? show_progress(share) : log_progress(share);
    return is_interrupted == 0;
  };
  // A job that was started to ignore Ctrl-C keeps doing so.
  if (command == Command::Run && std::signal(SIGINT, note_interrupt) == SIG_IGN) std::signal(SIGINT, SIG_IGN);
}

Terminal::~Terminal() {
  clear_progress();
  if (const auto handler = std::signal(SIGINT, SIG_DFL); handler != note_interrupt) std::signal(SIGINT, handler);
  if (is_interrupted != 0) die_of_interrupt(0);
}

void Terminal::show_progress(double share) {
  constexpr double seconds_between = 0.1;
  constexpr std::size_t width = 30;
  if (watch_.seconds() < (share > 0 ? next_progress_ : std::max(next_progress_, long_job))) return;
  next_progress_ = watch_.seconds() + seconds_between;
  const double done = std::min(share, 1.0);
  if (share > 0) {
    fmt::print(stderr, "\r[{:<{}}] {:3.0f}%", std::string(static_cast<std::size_t>(done * width), '#'), width,
               100 * done);
  } else {
    fmt::print(stderr, "\rworking for {:.0f} s\x1b[K", watch_.seconds());
  }
  shows_progress_ = true;
}

void Terminal::log_progress(double share) {
  const double seconds = watch_.seconds();
  if (seconds < std::max(next_progress_, long_job)) return;
  constexpr double most_between = 300;
  next_progress_ = seconds + std::min(2 * seconds, most_between);
  const std::string rest = share > 0 && share < 1 ? fmt::format("; {:.0f}% done, about {:.0f} s to go", 100 * share,
                                                                seconds / share - seconds)
                                                  : "";
  write_diagnostic({Severity::Note, {}, fmt::format("still working after {:.0f} s{}", seconds, rest)});
}

void Terminal::clear_progress() {
  if (std::exchange(shows_progress_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace qbn::cli
