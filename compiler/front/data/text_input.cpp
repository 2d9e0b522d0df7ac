#include "compiler/front/data/text_input.h"

#include <algorithm>

#include "compiler/support/error.h"

namespace qbn {

TextInput::TextInput(const std::string& path, std::string encoding)
    : name(path == "-" ? "stdin" : path), file_(path), encoding_(std::move(encoding)) {
  if (encoding_.empty()) return;
  iconv_t opened = iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    wrong_call("there is no encoding '{}'; common ones are windows-1252, latin1, utf-16 and shift_jis", encoding_);
  converter_.reset(opened);
}

std::size_t TextInput::append_to(std::string& text, std::size_t bytes) {
  std::string& raw = converter_ ? undecoded_ : text;
  const std::size_t kept = raw.size();
  raw.resize(kept + bytes);
  raw.resize(kept + file_.read(&raw[kept], bytes));
  const std::size_t read = raw.size() - kept;
  if (!converter_) return read;

  constexpr std::size_t most_growth = 12;  // One byte of TSCII can stand for four characters.
  const std::size_t start = text.size();
  text.resize(start + most_growth * raw.size());
  char* from = raw.data();
  char* to = &text[start];
  std::size_t from_left = raw.size();
  std::size_t to_left = text.size() - start;
  const bool stopped = iconv(converter_.get(), &from, &from_left, &to, &to_left) == static_cast<std::size_t>(-1);
  text.resize(text.size() - to_left);
  lines_ += std::ranges::count(std::string_view(text).substr(start), '\n');
  if (stopped && (errno != EINVAL || read == 0)) {
    const Source place{name, {}, lines_ + 1};
    fail(whole(place), "this line is not in the encoding {}, which --encoding names", encoding_);
  }
  raw.erase(0, raw.size() - from_left);
  return read;
}

}  // namespace qbn
