// Buffers for Programs start on a cache line, so that no vector load straddles two.
#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <boost/core/noinit_adaptor.hpp>

#include <vector>

namespace qbn::runtime {

constexpr std::size_t cache_line = 64;

template <class T>
using AlignedVector = std::vector<T, boost::alignment::aligned_allocator<T, cache_line>>;

/// For large buffers that are written before they are read: growing one touches no memory.
template <class T>
using UninitialisedVector = std::vector<T, boost::noinit_adaptor<boost::alignment::aligned_allocator<T, cache_line>>>;

/// Asks for huge pages where a fresh buffer has room for them. Faults on small ones can take longer than filling it.
void prefer_huge_pages(void* start, std::size_t bytes);

constexpr std::size_t round_up(std::size_t n, std::size_t multiple) { return (n + multiple - 1) / multiple * multiple; }

}  // namespace qbn::runtime
