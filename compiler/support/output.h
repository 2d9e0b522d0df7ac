#pragma once

#include <string>
#include <string_view>

namespace qbn {

/// A file is replaced only once the new one is whole, and keeps its permissions. A failure is an Error.
void write_file(const std::string& path, std::string_view text);

}  // namespace qbn
