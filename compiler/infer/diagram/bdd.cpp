#include "compiler/infer/diagram/bdd.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace qbn::diagram {

Edge Vertices::find_or_add(Vertex vertex) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = hash(vertex.low, vertex.high, vertex.level) & mask;
  for (; slots_[at] != 0; at = (at + 1) & mask) {
    if (all_[slots_[at]] == vertex) return 2 * slots_[at];
  }
  const std::uint32_t added = slots_[at] = all_.size();
  all_.push_back(vertex);
  if (2 * all_.size() > slots_.size()) rehash();
  return 2 * added;
}

void Vertices::rehash() {
  slots_.assign(std::bit_ceil(3 * all_.size() + 8), 0);
  const std::size_t mask = slots_.size() - 1;
  for (std::uint32_t i = 1; i < all_.size(); ++i) {
    std::size_t at = hash(all_[i].low, all_[i].high, all_[i].level) & mask;
    while (slots_[at] != 0) at = (at + 1) & mask;
    slots_[at] = i;
  }
  if (results_.size() >= slots_.size() / 4) return;
  for (const Result& known : std::exchange(results_, runtime::AlignedVector<Result>(slots_.size() / 4)))
    result_for(known.a, known.b) = known;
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
  meter.add(6, vertices.bytes());
  const Vertex first = vertices[a];
  const Vertex second = vertices[b];
  const std::uint32_t level = std::min(first.level, second.level);
  const auto side = [&](Edge Vertex::* child) {
    return conjoin(first.level == level ? first.*child ^ (a % 2) : a,
                   second.level == level ? second.*child ^ (b % 2) : b, meter);
  };
  const Edge low = side(&Vertex::low);
  const Edge result = make(level, low, side(&Vertex::high));
  vertices.result_for(a, b) = {a, b, result};
  return result;
}

}  // namespace qbn::diagram
