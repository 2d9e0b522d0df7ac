// The state is the number of thresholds below a uniform integer. Threshold j is one less than the
// number of integers that belong to the states up to j.
#include "compiler/infer/sampling/draw.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace qbn::sampling {
namespace {

constexpr double coarse_range = 0x1p31;
constexpr double fine_range = 0x1p53;
constexpr double rarest_coarse = 0x1p-20;

}  // namespace

DrawTable::DrawTable(Tables& tables, const void* owner, std::span<const double> probabilities, State states)
    : states_(states),
      rows_(probabilities.size() / states),
      fine_(std::ranges::any_of(probabilities, [](double p) { return p > 0 && p < rarest_coarse; })),
      searches_(states > (rows_ <= 64 ? 24 : 4)) {
  const auto make = [&]<class T>(T) {
    return tables.offset(owner, Tables::Use::Thresholds, [&] {
      std::vector<T> table(size());
      fill<T>(probabilities, table);
      return table;
    });
  };
  offset_ = fine_ ? make(double{}) : make(std::int32_t{});
}

std::size_t DrawTable::cell(std::size_t row, std::size_t threshold) const {
  return searches_ ? row * std::bit_ceil(states_) + threshold
                   : threshold * runtime::round_up(rows_, runtime::table_padding) + row;
}

std::size_t DrawTable::size() const {
  return searches_ ? cell(rows_, 0) + std::bit_ceil(states_) : cell(0, states_ - 1);
}

template <class T>
void DrawTable::fill(std::span<const double> probabilities, std::span<T> table) const {
  const auto range = static_cast<std::int64_t>(fine_ ? fine_range : coarse_range);
  std::ranges::fill(table, static_cast<T>(range - 1));
  std::vector<std::int64_t> shares(states_);
  for (std::size_t row = 0; row < rows_; ++row) {
    const auto weights = probabilities.subspan(row * states_, states_);
    const std::size_t likeliest = std::ranges::max_element(weights) - weights.begin();

    std::int64_t spare = range;
    for (std::size_t state = 0; state < states_; ++state) {
      shares[state] =
          weights[state] > 0 ? std::max<std::int64_t>(std::llround(weights[state] * static_cast<double>(range)), 1) : 0;
      spare -= shares[state];
    }
    shares[likeliest] += spare;
    std::int64_t threshold = -1;
    for (std::size_t state = 0; state + 1 < states_; ++state)
      table[cell(row, state)] = static_cast<T>(threshold += shares[state]);
  }
}

Value DrawTable::draw(NodeCode& code, Value row, Value random) const {
  Builder& b = code.builder();
  const Buffer buffer = fine_ ? code.buffers().reals : code.buffers().words;
  const Value bits = fine_                                 ? random * fine_range
                     : random.type.element == Element::F64 ? convert(random * coarse_range, Element::I32)
                                                           : random >> 1;
  if (!searches_) {
    Value state = code.integer(0);
    for (std::size_t j = 0; j + 1 < states_; ++j) {
      state = select(b.gather(buffer, offset_ + cell(0, j), row, rows_) < bits, j + 1, state);
    }
    return state;
  }
  const std::size_t padded = std::bit_ceil(states_);
  Value position = row * padded;
  for (std::size_t step = padded / 2; step > 0; step /= 2) {
    position = select(b.gather(buffer, offset_ + step - 1, position, rows_ * padded) < bits, position + step, position);
  }
  return position & (padded - 1);
}

Value draw_from(std::span<const Value> probabilities, runtime::RandomLanes& random) {
  const Value target = random.uniform();
  Value state = target.builder->constant(0, {Element::I32, target.type.lanes});
  Value below = probabilities[0];
  for (std::size_t s = 1; s < probabilities.size(); ++s) {
    state = select((below <= target) & (0.0 < probabilities[s]), s, state);
    if (s + 1 < probabilities.size()) below = below + probabilities[s];
  }
  return state;
}

}  // namespace qbn::sampling
