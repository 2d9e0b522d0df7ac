#pragma once

#include <cstddef>

namespace qbn::test {

/// Calls of `operator new` on this thread so far.
std::size_t allocations();

}  // namespace qbn::test
