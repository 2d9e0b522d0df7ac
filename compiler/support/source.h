// Text that users wrote, and places in it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace qbn {

struct Source {
  std::string name;  ///< A path, or the option that the text came from.
  std::string text;
  std::size_t first_line = 1;  ///< The text may be a piece of a long file.
  bool is_library = false;
};

using SourcePtr = std::shared_ptr<const Source>;

/// A span of bytes. Whoever keeps a Location keeps its Source alive.
struct Location {
  const Source* source = nullptr;
  std::uint32_t offset = 0;
  std::uint32_t length = 0;

  friend bool operator==(const Location&, const Location&) = default;
  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] Location through(Location last) const { return {source, offset, last.offset + last.length - offset}; }
};

inline Location whole(const Source& source) { return {&source, 0, static_cast<std::uint32_t>(source.text.size())}; }

/// A file, or standard input for "-". Either may be gzipped.
class InputFile {
 public:
  explicit InputFile(const std::string& path, Location named_at = {});
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// Reads up to `size` bytes, without waiting for more than have come. It returns 0 only at the end.
  std::size_t read(char* buffer, std::size_t size);
  /// From 0 to 1; always 0 for a pipe.
  [[nodiscard]] double share_read() const;

 private:
  class Stream;
  std::unique_ptr<Stream> stream_;
};

/// Drops a UTF-8 byte-order mark from the start of a file, and refuses UTF-16 by name.
std::string_view skip_byte_order_mark(std::string_view start, const std::string& path);

SourcePtr make_source(std::string name, std::string text);
SourcePtr read_source(const std::string& path, Location named_at = {});

}  // namespace qbn
