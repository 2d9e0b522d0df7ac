// What goes wrong, and where. The library reports by exception, and never prints or exits.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#define QBN_EXPORT __attribute__((visibility("default")))

namespace qbn {

/// The values are the command line's exit statuses. Only a progress callback can cause the last.
enum class Status : std::uint8_t { Answered = 0, Fault = 1, WrongCall = 2, Impossible = 3, Limit = 4, Cancelled = 5 };

enum class Severity : std::uint8_t { Error, Warning, Note };

struct Location;

/// Holds copies, so it outlives the source that it quotes.
struct Diagnostic {
  Diagnostic(Severity severity, Location location, std::string message);  ///< For the library itself.

  Severity severity;
  std::string message;
  std::string file;  ///< Empty if there is no place to point to.
  std::size_t line = 0;
  std::size_t column = 0;  ///< In characters, from 1.
  std::string excerpt;     ///< The line, shortened if it is very long.
  std::string marker;      ///< Carets that go under the excerpt.
};

/// As the command line prints it.
QBN_EXPORT std::string to_text(const Diagnostic& diagnostic, bool colour = false);

/// `what()` is the text of all its diagnostics.
class QBN_EXPORT Error : public std::runtime_error {
 public:
  Error(Status status, std::vector<Diagnostic> diagnostics);
  Error(Status status, Location location, std::string message);  ///< For the library itself.

  [[nodiscard]] Status status() const { return status_; }
  [[nodiscard]] const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  Status status_;
  std::vector<Diagnostic> diagnostics_;
};

}  // namespace qbn
