#include "runtime/memory.h"

#include <sys/mman.h>

#include <memory>

namespace qbn::runtime {

void prefer_huge_pages(void* start, std::size_t bytes) {
  constexpr std::size_t huge_page = 1U << 21U;
  if (std::align(huge_page, huge_page, start, bytes) != nullptr) madvise(start, bytes, MADV_HUGEPAGE);
}

}  // namespace qbn::runtime
