// Hash tables for names that are kept elsewhere. They are flat, so adding a name moves the entries.
#pragma once

#include <tsl/robin_map.h>

#include <string_view>

namespace qbn {

/// Each entry holds its hash, so a probe seldom has to fetch a name's text.
template <class T>
using NameMap = tsl::robin_map<std::string_view, T, std::hash<std::string_view>, std::equal_to<>,
                               std::allocator<std::pair<std::string_view, T>>, true>;

}  // namespace qbn
