#include "compiler/infer/diagram/bdd.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace qbn::diagram {

namespace {
constexpr std::uint32_t ahead = 6;
}

void Vertices::insert(std::uint32_t vertex) {
  const std::uint32_t mask = slots_.size() - 1;
  const std::uint32_t key = hash(all_[vertex]);
  std::uint32_t at = key & mask;
  while (slots_[at] != 0) at = (at + 1) & mask;
  slots_[at] = (key & ~mask) | vertex;
}

Edge Vertices::find_or_add(Vertex vertex) {
  const std::uint32_t mask = slots_.size() - 1;
  const std::uint32_t key = hash(vertex);
  const std::uint32_t added = all_.size();
  // A vertex comes after its children, so one with a recent child can be only among the waiting.
  const std::uint32_t youngest = std::max(vertex.low, vertex.high) / 2;
  for (std::uint32_t i = std::max(waiting_, youngest + 1); i < added; ++i) {
    if (all_[i] == vertex) return 2 * i;
  }
  for (std::uint32_t at = key & mask; youngest + 1 < waiting_ && slots_[at] != 0; at = (at + 1) & mask) {
    if ((slots_[at] ^ key) <= mask && all_[slots_[at] & mask] == vertex) return 2 * (slots_[at] & mask);
  }
  all_.push_back(vertex);
  __builtin_prefetch(&slots_[key & mask]);
  if (added - waiting_ == ahead) insert(waiting_++);
  if (2 * all_.size() > slots_.size()) rehash();
  return 2 * added;
}

void Vertices::rehash() {
  slots_.assign(std::bit_ceil(4 * all_.size() + 8), 0);
  for (waiting_ = 1; waiting_ < all_.size(); ++waiting_) {
    if (waiting_ + ahead < all_.size()) __builtin_prefetch(&slots_[hash(all_[waiting_ + ahead]) & (slots_.size() - 1)]);
    insert(waiting_);
  }
  const std::size_t wanted = std::min<std::size_t>(slots_.size() / 8, 1U << 22U);
  if (results_.size() >= wanted) return;
  for (const Result& known : std::exchange(results_, Table<Result>(wanted))) result_for(known.a, known.b) = known;
}

void Vertices::keep_only(std::span<Edge> roots) {
  std::vector<Edge> numbers(all_.size());
  for (const Edge root : roots) numbers[root / 2] = 1;
  for (std::size_t i = all_.size(); i-- > 1;) {
    if (numbers[i] != 0) numbers[all_[i].low / 2] = numbers[all_[i].high / 2] = 1;
  }
  numbers[0] = 0;
  const auto renumber = [&](Edge edge) { return numbers[edge / 2] ^ (edge % 2); };
  std::uint32_t kept = 1;
  for (std::size_t i = 1; i < all_.size(); ++i) {
    if (numbers[i] == 0) continue;
    all_[kept] = {all_[i].level, renumber(all_[i].low), renumber(all_[i].high)};
    numbers[i] = 2 * kept++;
  }
  all_.resize(kept);
  std::ranges::transform(roots, roots.begin(), renumber);
  std::ranges::fill(results_, Result{});
  rehash();
}

Edge Bdd::make(std::uint32_t level, Edge low, Edge high) {
  const Edge sign = high % 2;
  return low == high ? low : vertices.find_or_add({level, low ^ sign, high ^ sign}) ^ sign;
}

Edge Bdd::conjoin(Edge a, Edge b, circuit::Meter& meter) {
  if (a > b) std::swap(a, b);
  if (a == yes || a == b) return b;
  if (a == no || a == negation(b)) return no;
  if (const Vertices::Result& known = vertices.result_for(a, b); known.a == a && known.b == b) return known.result;
  meter.add(4, vertices.bytes());
  const Vertex first = vertices[a];
  const Vertex second = vertices[b];
  const std::uint32_t level = std::min(first.level, second.level);
  const auto children = [&](Edge edge, const Vertex& own) {
    return own.level == level ? std::pair(own.low ^ (edge % 2), own.high ^ (edge % 2)) : std::pair(edge, edge);
  };
  const auto [a_low, a_high] = children(a, first);
  const auto [b_low, b_high] = children(b, second);
  __builtin_prefetch(&vertices.result_for(std::min(a_high, b_high), std::max(a_high, b_high)));
  for (const Edge child : {a_low, b_low, a_high, b_high}) __builtin_prefetch(&vertices[child]);
  const Edge low = conjoin(a_low, b_low, meter);
  const Edge result = make(level, low, conjoin(a_high, b_high, meter));
  vertices.result_for(a, b) = {a, b, result};
  return result;
}

}  // namespace qbn::diagram
