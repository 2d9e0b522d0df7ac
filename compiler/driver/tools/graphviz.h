#pragma once

#include <string>

namespace qbn {

/// The format that a name's extension asks of `render`, or nothing for DOT. Any other extension is a wrong call.
std::string picture_format(const std::string& path);

/// Runs Graphviz's `dot`, for a format such as "svg".
std::string render(const std::string& dot, const std::string& format);

}  // namespace qbn
