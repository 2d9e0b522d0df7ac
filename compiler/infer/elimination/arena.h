// Hands out places in a plan's work buffer, and reuses what dead tables leave so that more stays in the cache.
#pragma once

#include <map>
#include <set>
#include <utility>

namespace qbn::elimination {

class Arena {
 public:
  explicit Arena(std::size_t start) : top_(start) {}

  std::size_t take(std::size_t size) {
    if (size < smallest_kept) return std::exchange(top_, top_ + size);
    const auto fit = by_size_.lower_bound({size, 0});
    if (fit == by_size_.end()) {
      const std::size_t offset = join_before(top_);
      top_ = offset + size;
      return offset;
    }
    const auto [room, offset] = *fit;
    remove(by_place_.find(offset));
    if (room > size) insert(offset + size, room - size);
    return offset;
  }

  void give_back(std::size_t offset, std::size_t size) {
    if (size < smallest_kept) return;
    std::size_t end = offset + size;
    if (const auto next = by_place_.find(end); next != by_place_.end()) end += remove(next);
    offset = join_before(offset);
    insert(offset, end - offset);
  }

  [[nodiscard]] std::size_t top() const { return top_; }

 private:
  using Gaps = std::map<std::size_t, std::size_t>;
  static constexpr std::size_t smallest_kept = 64;

  void insert(std::size_t offset, std::size_t size) {
    by_place_.emplace(offset, size);
    by_size_.emplace(size, offset);
  }

  std::size_t remove(Gaps::iterator gap) {
    const auto [offset, size] = *gap;
    by_size_.erase({size, offset});
    by_place_.erase(gap);
    return size;
  }

  /// Takes the gap that ends at `offset`, if there is one, and returns where it starts.
  std::size_t join_before(std::size_t offset) {
    auto gap = by_place_.lower_bound(offset);
    if (gap == by_place_.begin()) return offset;
    --gap;
    return gap->first + gap->second == offset ? offset - remove(gap) : offset;
  }

  std::size_t top_;
  Gaps by_place_;
  std::set<std::pair<std::size_t, std::size_t>> by_size_;
};

}  // namespace qbn::elimination
