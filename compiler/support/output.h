#pragma once

#include <string>
#include <string_view>

namespace qbn {

/// A file is replaced only once the new one is whole, and keeps its permissions. A failure is an Error.
void write_file(const std::string& path, std::string_view text);
/// By path and text. None is replaced until all are whole.
void write_files(std::initializer_list<std::pair<std::string, std::string_view>> files);

}  // namespace qbn
