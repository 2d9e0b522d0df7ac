#include "compiler/support/source.h"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "compiler/support/error.h"
#include "compiler/support/limits.h"

namespace qbn {

std::string_view Location::text() const {
  return source == nullptr ? std::string_view{} : std::string_view(source->text).substr(offset, length);
}

InputFile::InputFile(std::string path, Location named_at)
    : path_(std::move(path)),
      named_at_(named_at),
      file_(path_ == "-" ? nullptr : gzopen(path_.c_str(), "rbe"),
            [](void* file) { gzclose(static_cast<gzFile>(file)); }) {
  if (path_ == "-") return;
  if (!file_) fail(named_at_, "cannot open {}: {}", path_, std::generic_category().message(errno));
  gzbuffer(static_cast<gzFile>(file_.get()), 1U << 15U);
}

std::size_t InputFile::read(char* buffer, std::size_t size) {
  if (!file_) {
    // zlib would wait for a full buffer, and rows that arrive one by one must be answered at once.
    const ssize_t count = ::read(STDIN_FILENO, buffer, size);
    if (count < 0) fail(named_at_, "cannot read standard input: {}", std::generic_category().message(errno));
    return static_cast<std::size_t>(count);
  }
  auto* file = static_cast<gzFile>(file_.get());
  const int count = gzread(file, buffer, static_cast<unsigned>(size));
  int code = Z_OK;
  gzerror(file, &code);
  if (code == Z_ERRNO) fail(named_at_, "cannot read {}: {}", path_, std::generic_category().message(errno));
  if (code != Z_OK) fail(named_at_, "cannot read {}: its gzip data is damaged or cut short", path_);
  return static_cast<std::size_t>(count);
}

double InputFile::share_read() const {
  std::error_code error;
  const auto size = std::filesystem::file_size(path_, error);
  if (!file_ || error || size == 0) return 0;
  return static_cast<double>(gzoffset(static_cast<gzFile>(file_.get()))) / static_cast<double>(size);
}

std::string_view skip_byte_order_mark(std::string_view start, const std::string& path) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") ||
      start.substr(0, 4).find('\0') != std::string_view::npos) {
    fail({}, "{} is UTF-16 or is not text; save it as UTF-8", path);
  }
  return start.substr(start.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

SourcePtr make_source(std::string name, std::string text) {
  if (text.size() > limits::file_bytes) exceed({}, limits::file_bytes, "bytes in {}", name);
  text.erase(0, text.size() - skip_byte_order_mark(text, name).size());
  return std::make_shared<const Source>(Source{std::move(name), std::move(text)});
}

SourcePtr read_source(const std::string& path, Location named_at) {
  InputFile file(path, named_at);
  Source source{path == "-" ? "stdin" : path, {}};
  // A plain file arrives in one read, and the byte to spare shows that it has ended.
  std::error_code unknown;
  const std::uintmax_t stored = std::filesystem::file_size(path, unknown);
  std::size_t size = 0;
  for (std::size_t room = unknown ? 1U << 16U : stored + 1;; room = 4 * size) {
    if (std::max(size, unknown ? 0 : stored) > limits::file_bytes)
      exceed(named_at, limits::file_bytes, "bytes in {}", path);
    if (size == source.text.size()) source.text.resize(std::min(room, limits::file_bytes + 1));
    const std::size_t count = file.read(&source.text[size], source.text.size() - size);
    if (count == 0) break;
    size += count;
  }
  source.text.resize(size);
  return make_source(std::move(source.name), std::move(source.text));
}

}  // namespace qbn
