// Binary decision diagrams with complement edges (Brace, Rudell and Bryant, 1990). Debian's BuDDy keeps its tables in
// globals, so that no two threads could use it, and it has no zero-suppressed diagrams.
#pragma once

#include "compiler/infer/circuit/effort.h"
#include "compiler/infer/diagram/gates.h"
#include "runtime/memory.h"

namespace qbn::diagram {

/// Children come before their parents, and have higher levels.
struct Vertex {
  std::uint32_t level;
  Edge low;
  Edge high;
  friend bool operator==(const Vertex&, const Vertex&) = default;
};
constexpr std::uint32_t bottom = ~0U;

/// Tables are read at random, so with small pages most reads would miss the processor's cache of addresses too.
template <class T>
struct HugeAllocator : std::allocator<T> {
  HugeAllocator() = default;
  template <class U>
  explicit HugeAllocator(const HugeAllocator<U>& /*other*/) {}
  T* allocate(std::size_t count) {
    T* start = std::allocator<T>::allocate(count);
    runtime::prefer_huge_pages(start, count * sizeof(T));
    return start;
  }
};

/// Holds each vertex once, and remembers some results of one operation on pairs of edges.
class Vertices {
 public:
  /// The first is the terminal.
  [[nodiscard]] const Vertex& operator[](Edge edge) const { return all_[edge / 2]; }
  [[nodiscard]] std::span<const Vertex> all() const { return all_; }
  [[nodiscard]] double bytes() const { return 40.0 * static_cast<double>(all_.size()); }

  Edge find_or_add(Vertex vertex);

  struct Result {
    Edge a = 0;
    Edge b = 0;
    Edge result = 0;
  };
  /// It holds the pair's result, or some other pair's. Adding a vertex may move it.
  Result& result_for(Edge a, Edge b) { return results_[hash(a, b, 0) & (results_.size() - 1)]; }

  /// Drops the vertices that none of the roots reads, and renumbers those.
  void keep_only(std::span<Edge> roots);

 private:
  static std::uint32_t hash(Edge a, Edge b, std::uint32_t c) {
    return ((std::uint64_t{a} * 0x9e3779b97f4a7c15U + b) * 0xbf58476d1ce4e5b9U + c) * 0x94d049bb133111ebU >> 32U;
  }
  static std::uint32_t hash(Vertex vertex) { return hash(vertex.low, vertex.high, vertex.level); }
  void rehash();

  void insert(std::uint32_t vertex);

  template <class T>
  using Table = std::vector<T, HugeAllocator<T>>;
  Table<Vertex> all_{{bottom, yes, yes}};
  /// A vertex's number, below the bits of its hash that there is room for. Those spare most reads of other vertices.
  Table<std::uint32_t> slots_ = Table<std::uint32_t>(16);
  /// The vertices from here on are not in the slots yet. Their places are being fetched meanwhile.
  std::uint32_t waiting_ = 1;
  Table<Result> results_ = Table<Result>(8);
};

class Bdd {
 public:
  Vertices vertices;

  Edge variable(std::uint32_t level) { return make(level, no, yes); }
  /// Throws Stopped if the meter does, and can then be called again.
  Edge conjoin(Edge a, Edge b, circuit::Meter& meter);

 private:
  /// A high edge is never a negation, which keeps the diagram canonical.
  Edge make(std::uint32_t level, Edge low, Edge high);
};

}  // namespace qbn::diagram
