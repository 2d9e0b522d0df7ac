#pragma once

#include <string>

namespace qbn {

/// Runs Graphviz's `dot`, for a format such as "svg".
std::string render(const std::string& dot, const std::string& format);

}  // namespace qbn
