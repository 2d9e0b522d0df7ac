#include "compiler/support/source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "compiler/support/error.h"
#include "compiler/support/limits.h"

namespace qbn {

std::string_view Location::text() const {
  return source == nullptr ? std::string_view{} : std::string_view(source->text).substr(offset, length);
}

// zlib's gzread waits for a full buffer, and rows that arrive one by one must be answered at once. So this
// reads what there is, and has zlib inflate that.
class InputFile::Stream {
 public:
  Stream(const std::string& path, Location named_at)
      : name_(path == "-" ? "standard input" : path),
        named_at_(named_at),
        descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail(named_at_, "cannot open {}: {}", name_, std::generic_category().message(errno));
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    inflateEnd(&zlib_);
    close(descriptor_);
  }

  std::size_t read(char* buffer, std::size_t size) {
    if (bytes_read_ == 0 && at_gzip_member()) check(inflateInit2(&zlib_, gzip_only + MAX_WBITS));
    if (zlib_.state != nullptr) return gunzip(buffer, size);
    if (zlib_.avail_in == 0) return read_raw(buffer, size);
    const auto count = static_cast<uInt>(std::min<std::size_t>(size, zlib_.avail_in));
    std::memcpy(buffer, zlib_.next_in, count);
    zlib_.next_in += count;
    zlib_.avail_in -= count;
    return count;
  }

  [[nodiscard]] double share_read() const {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return 0;
    return static_cast<double>(bytes_read_ - zlib_.avail_in) / static_cast<double>(status.st_size);
  }

 private:
  static constexpr int gzip_only = 16;

  std::size_t read_raw(void* buffer, std::size_t size) {
    // A terminal would wait for more after its end.
    if (has_ended_) return 0;
    const ssize_t count = TEMP_FAILURE_RETRY(::read(descriptor_, buffer, size));
    if (count < 0) fail(named_at_, "cannot read {}: {}", name_, std::generic_category().message(errno));
    has_ended_ = count == 0;
    bytes_read_ += count;
    return count;
  }

  bool has_input() {
    if (zlib_.avail_in == 0) zlib_.avail_in = read_raw(zlib_.next_in = input_.data(), input_.size());
    return zlib_.avail_in > 0;
  }

  /// No text begins with gzip's first byte, a control character.
  bool at_gzip_member() { return has_input() && *zlib_.next_in == 0x1F; }

  /// A file may be several gzip members in a row, and then padding.
  std::size_t gunzip(char* buffer, std::size_t size) {
    zlib_.next_out = reinterpret_cast<Bytef*>(buffer);
    zlib_.avail_out = size;
    while (zlib_.avail_out == size && (zlib_.total_in > 0 || at_gzip_member())) {
      const int code = inflate(&zlib_, Z_NO_FLUSH);
      if (code != Z_BUF_ERROR || !has_input()) check(code == Z_STREAM_END ? inflateReset(&zlib_) : code);
    }
    return size - zlib_.avail_out;
  }

  void check(int code) const {
    if (code == Z_MEM_ERROR) throw std::bad_alloc();
    if (code != Z_OK) fail(named_at_, "cannot read {}: its gzip data is damaged or cut short", name_);
  }

  std::string name_;
  Location named_at_;
  int descriptor_;
  std::size_t bytes_read_ = 0;
  bool has_ended_ = false;
  std::array<Bytef, 1U << 15U> input_{};
  z_stream zlib_{};  ///< Its input is what has been read and not yet used, in a plain file too.
};

InputFile::InputFile(const std::string& path, Location named_at) : stream_(std::make_unique<Stream>(path, named_at)) {}
InputFile::~InputFile() = default;
std::size_t InputFile::read(char* buffer, std::size_t size) { return stream_->read(buffer, size); }
double InputFile::share_read() const { return stream_->share_read(); }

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
