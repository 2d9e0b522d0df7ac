// Answers as text on standard output. A Format turns lines into text; the Printer does the rest.
#pragma once

#include <unistd.h>

#include <array>
#include <exception>
#include <functional>
#include <map>
#include <mutex>

#include "compiler/apps/cli/text_buffer.h"
#include "compiler/infer/answers.h"
#include "compiler/support/stopwatch.h"

namespace qbn::cli {

/// For one question. Threads share it, so `add` changes nothing.
class Format {
 public:
  Format() = default;
  Format(const Format&) = delete;
  Format& operator=(const Format&) = delete;
  virtual ~Format() = default;

  /// It goes before the first line, so a question that fails prints nothing.
  std::string header;
  virtual void add(const Line& line, TextBuffer& out) const = 0;
};

class TextPage final : public Page {
 public:
  TextPage(const Format& format, std::function<void(std::string_view)> write)
      : format_(format), write_(std::move(write)) {}

  void add(const Line& line) override { format_.add(line, text_); }
  void commit() override {
    if (!text_.view().empty()) write_(text_.view());
    text_.clear();
  }
  [[nodiscard]] bool full() const override { return text_.view().size() >= 1U << 16U; }

 private:
  const Format& format_;
  std::function<void(std::string_view)> write_;
  TextBuffer text_;
};

enum class Style : std::uint8_t { Text, Json, Csv };
constexpr std::array<std::string_view, 3> style_names{"text", "json", "csv"};

std::unique_ptr<Format> make_text_format(const Network& network, const Heading& heading, bool colour);
std::unique_ptr<Format> make_json_format(const Network& network, const Heading& heading);
std::unique_ptr<Format> make_csv_format(const Network& network, const Heading& heading);

/// Whether the descriptor is a terminal whose user has not turned colour off.
bool wants_colour(int descriptor);
/// A failure, such as a full disk, is an Error.
void write_out(std::string_view text, int descriptor = STDOUT_FILENO);
void write_diagnostic(const Diagnostic& diagnostic);

class Printer final : public Answers {
 public:
  Printer(Style style, bool statistics, int descriptor = STDOUT_FILENO)
      : style_(style), shows_statistics_(statistics), descriptor_(descriptor) {}
  ~Printer() override { clear_progress(); }

  void begin(const Network& network, Heading heading) override;
  std::unique_ptr<Page> page() override;
  void end() override;
  void progress(double fraction) override;
  void statistic(std::string_view name, const std::string& value) override;
  void warn(const Diagnostic& warning) override;

  /// Runs `work` to its end even if its lines cannot be written, and throws that failure afterwards.
  void defer_write_failure(const std::function<void()>& work);

 private:
  void write(std::string_view text);
  void clear_progress();

  Style style_;
  bool shows_statistics_;
  int descriptor_;
  std::unique_ptr<Format> format_;
  std::string header_;
  bool has_written_ = false;
  bool owes_header_ = false;
  bool defers_failure_ = false;
  std::exception_ptr failure_;
  std::vector<std::pair<std::string, std::string>> statistics_;
  std::mutex terminal_;
  Stopwatch watch_;
  double next_progress_ = 0.3;
  bool shows_progress_ = false;
};

}  // namespace qbn::cli
