// Answers as the command line's text, JSON Lines or CSV, and its commands as a whole.
#pragma once

#include <qbn/ask.h>
#include <qbn/options.h>

namespace qbn {

using Statistics = std::vector<std::pair<std::string, std::string>>;

/// Where text goes. The functions are called on the caller's thread, and may throw to stop the work.
struct Output {
  Style style = Style::Text;
  bool colour = false;
  /// Gets whole lines, as soon as they are known.
  std::function<void(std::string_view)> write = [](std::string_view) {};
  std::function<void(const Diagnostic&)> warn = [](const Diagnostic&) {};
  /// Gets the names and values of `--stats` after each answer.
  std::function<void(const Statistics&)> statistics = [](const Statistics&) {};
  /// Gets a model or a picture that is bound for standard output. Without it, `write` does.
  std::function<void(std::string_view)> write_file;
};

/// Impossible evidence is an Error; among many cases, only after the others are written. Here and in `perform`, a
/// Model that is moved in, and has no other copies, is used up instead of being copied.
QBN_EXPORT void ask(Model model, const Request& request, const Output& output);
/// The report is written, and is not in the Fit.
QBN_EXPORT Fit fit(const Model& model, const Request& request, const FitOptions& options, const Output& output);

/// Does what `qbnc COMMAND` does once it has loaded the model, and so may write the file `options.output`.
/// Returns false if an assertion fails.
QBN_EXPORT bool perform(Command command, Model model, const Options& options, const Output& output);
/// Does what `qbnc learn` does. The data is that of the request.
QBN_EXPORT void perform_learn(const Options& options, const Output& output);

}  // namespace qbn
