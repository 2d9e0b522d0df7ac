// Standard output and error, with colour and a progress bar where they are terminals; and Ctrl-C.
#pragma once

#include <qbn/commands.h>

#include "compiler/support/stopwatch.h"

namespace qbn::cli {

/// A failure, such as a full disk, is an Error.
void write_out(std::string_view text);
void write_diagnostic(const Diagnostic& diagnostic);

/// For one command on one model.
class Terminal {
 public:
  Terminal(Command command, const Options& options);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  /// After Ctrl-C, it ends the process.
  ~Terminal();

  Output output;
  Progress progress;      ///< It returns false after Ctrl-C.
  Statistics statistics;  ///< Those that go before the next answer's own.

 private:
  void show_progress(double share);
  /// Into a file or a pipe: a line now and then.
  void log_progress(double share);
  void clear_progress();

  Stopwatch watch_;
  double next_progress_ = 0.3;  ///< In seconds. A shorter run would only flash its bar.
  bool shows_progress_ = false;
};

}  // namespace qbn::cli
