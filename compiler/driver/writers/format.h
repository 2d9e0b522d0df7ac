// Turns the lines of one answer into text, JSON Lines or CSV.
#pragma once

#include "compiler/driver/writers/text_buffer.h"
#include "compiler/infer/answers.h"

namespace qbn {

/// Threads share it, so `add` changes nothing.
class Format {
 public:
  Format() = default;
  Format(const Format&) = delete;
  Format& operator=(const Format&) = delete;
  virtual ~Format() = default;

  /// It is written only with the first line, so that a question that fails prints nothing.
  std::string header;
  virtual void add(const Line& line, TextBuffer& out) const = 0;
};

std::unique_ptr<Format> make_text_format(const Network& network, const Heading& heading, bool colour);
std::unique_ptr<Format> make_json_format(const Network& network, const Heading& heading);
std::unique_ptr<Format> make_csv_format(const Network& network, const Heading& heading);

}  // namespace qbn
