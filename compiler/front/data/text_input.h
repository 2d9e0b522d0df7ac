// A file's text as UTF-8, a piece at a time.
#pragma once

#include <iconv.h>

#include "compiler/support/source.h"

namespace qbn {

class TextInput {
 public:
  /// The encoding has a name that iconv knows, or is empty for UTF-8.
  TextInput(const std::string& path, std::string encoding);

  /// Appends what about `bytes` of the file come to, and returns how many it read: 0 only at the end.
  std::size_t append_to(std::string& text, std::size_t bytes);
  [[nodiscard]] double share_read() const { return file_.share_read(); }

  const std::string name;  ///< For messages.

 private:
  InputFile file_;
  std::string encoding_;
  std::unique_ptr<void, int (*)(iconv_t)> converter_{nullptr, iconv_close};
  std::string undecoded_;  ///< The start of a character that the next piece ends.
  std::size_t lines_ = 0;
};

}  // namespace qbn
