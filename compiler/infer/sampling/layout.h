// The buffers that all sampling Programs share. A Program's `draw` fills a batch: a column of
// states for each node, and a log weight for each attempt, which is minus infinity if it failed.
#pragma once

#include <limits>
#include <map>

#include "compiler/ir/domain.h"
#include "runtime/builder.h"
#include "runtime/memory.h"

namespace qbn::sampling {

using runtime::Buffer;
using runtime::Builder;
using runtime::Element;
using runtime::Value;

constexpr int batch_size = 256;
/// Columns a power of two apart would crowd into the same cache sets.
constexpr std::size_t column_stride = batch_size + 16;
/// Each running sum is kept in this many lanes, whatever the vector width.
constexpr int sum_lanes = 8;
constexpr double minus_infinity = -std::numeric_limits<double>::infinity();

constexpr std::size_t column_of(std::size_t node) { return node * column_stride; }

struct Buffers {
  explicit Buffers(Builder& b)
      : words(b.buffer("words", Element::I32)),
        reals(b.buffer("reals", Element::F64)),
        random(b.buffer("random", Element::I32)),
        states(b.buffer("states", Element::I32)),
        weights(b.buffer("weights", Element::F64)),
        sums(b.buffer("sums", Element::F64)),
        chain(b.buffer("chain", Element::I32)),
        memory(b.buffer("memory", Element::F64)) {}

  Buffer words;  ///< Constant tables, like `reals`.
  Buffer reals;
  Buffer random;
  Buffer states;
  Buffer weights;  ///< See WeightSlot.
  Buffer sums;
  Buffer chain;   ///< A Markov chain's present states.
  Buffer memory;  ///< Whatever else a chain carries from one cycle to the next.
};

/// Places in the `weights` buffer.
enum WeightSlot : std::uint16_t {
  LogWeights = 0,
  Weights = batch_size,
  SquaredWeights = 2 * batch_size,
  LogRatios = 3 * batch_size,
  LargestLogWeight = 4 * batch_size,
  KeptCount,
  Shift,  ///< Weights are exp(log weight - shift).
  WeightSlots,
};

/// The constant tables. They are arguments to the Program, and each is made once, however often
/// the Program is written.
class Tables {
 public:
  enum class Use : std::uint8_t { Layer, Values, Mask, Thresholds, States, LogLikelihood, Potentials, Tallies };

  /// The offset of the table for this owner and use; `make` returns it as a vector if it is new.
  template <class Make>
  std::size_t offset(const void* owner, Use use, Make make) {
    const auto [entry, is_new] = offsets_.try_emplace({owner, use});
    if (is_new) entry->second = append(make());
    return entry->second;
  }

  runtime::AlignedVector<std::int32_t> words;
  runtime::AlignedVector<double> reals;

 private:
  template <class T>
  std::size_t append(const std::vector<T>& table) {
    auto& all = std::get<runtime::AlignedVector<T>&>(std::tie(words, reals));
    const std::size_t start = all.size();
    all.insert(all.end(), table.begin(), table.end());
    all.resize(runtime::round_up(all.size(), runtime::table_padding));
    return start;
  }

  std::map<std::pair<const void*, Use>, std::size_t> offsets_;
};

}  // namespace qbn::sampling
