#include "compiler/infer/decision/value_function.h"

#include <array>
#include <limits>
#include <map>
#include <numeric>

#include "runtime/memory.h"

namespace qbn::decision {
namespace {

constexpr std::size_t lanes = 16;
constexpr double lowest = -std::numeric_limits<double>::infinity();

/// The belief's products with `lanes` neighbouring vectors. Each clone adds in the same order, so they agree to the
/// bit.
#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
std::array<double, lanes> products(const Blocks& blocks, const Belief& belief, const double* values,
                                   std::size_t stride) {
  using Vector [[gnu::vector_size(4 * sizeof(double)), gnu::aligned(sizeof(double)), gnu::may_alias]] = double;
  Vector a{};
  Vector b{};
  Vector c{};
  Vector d{};
  for (const auto& [state, weight] : belief) {
    const auto* row = reinterpret_cast<const Vector*>(values + stride * blocks.position(state));
    a += weight * row[0];
    b += weight * row[1];
    c += weight * row[2];
    d += weight * row[3];
  }
  return {a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3], c[0], c[1], c[2], c[3], d[0], d[1], d[2], d[3]};
}

std::uint64_t support_of(const Belief& belief) {
  std::uint64_t bits = 0;
  for (const auto& [state, weight] : belief)
    bits |= std::uint64_t{1} << (static_cast<std::uint64_t>(state) * 0x9e3779b97f4a7c15U >> 58U);
  return bits;
}

double dot(const Belief& belief, std::span<const double> values) {
  double total = 0;
  for (const auto& [state, weight] : belief) total += weight * values[state];
  return total;
}

}  // namespace

ValueFunction::ValueFunction(const Pomdp& pomdp, Blocks found, std::span<const Belief> start)
    : blocks(std::move(found)),
      informed_(informed_values(pomdp, start)),
      simple_(simple_plans(pomdp, blocks, informed_)),
      stores_(blocks.count()) {
  const auto sum = [](const SimplePlan& plan) { return std::accumulate(plan.values.begin(), plan.values.end(), 0.0); };
  all_round_ = std::ranges::max_element(simple_, {}, sum) - simple_.begin();
}

double ValueFunction::informed(const Belief& belief) const { return dot(belief, informed_); }

ValueFunction::Best ValueFunction::lower(const Belief& belief) const {
  const std::int32_t block = blocks.of(belief);
  if (block < 0) {
    std::map<std::int32_t, Belief> parts;
    for (const auto& entry : belief) parts[blocks.of(entry.first)].push_back(entry);
    Best all{0, 0};
    for (const auto& [number, part] : parts) all.value += lower(part).value;
    return all;
  }
  Best best{0, lowest};
  const auto offer = [&](std::size_t vector, double value) { best = value > best.value ? Best{vector, value} : best; };
  if (!stores_[block]) {
    for (std::size_t vector = 0; vector < simple_.size(); ++vector) offer(vector, dot(belief, simple_[vector].values));
    return best;
  }
  const Store& store = *stores_[block];
  for (std::size_t first = 0; first < store.actions.size(); first += lanes) {
    const auto values = products(blocks, belief, &store.values[first], store.capacity);
    for (std::size_t i = 0; i < std::min(lanes, store.actions.size() - first); ++i) offer(first + i, values[i]);
  }
  return best;
}

double ValueFunction::upper(const Belief& belief, std::span<double> dense, double& work) const {
  const std::int32_t block = blocks.of(belief);
  if (block < 0 || points(block).empty()) return informed(belief);
  double total = 0;
  for (const auto& [state, weight] : belief) total += dense[blocks.position(state)] = weight;
  const std::uint64_t support = support_of(belief);
  double gain = 0;
  std::size_t reads = 0;
  // The newest points tend to gain most, and a good start lets the others be dropped after a few states.
  for (auto point = points(block).rbegin(); point != points(block).rend(); ++point, ++reads) {
    const double own = point->informed - point->upper;
    if ((point->support & ~support) != 0 || own * total <= gain) continue;
    double share = total;
    for (const auto& [state, weight] : point->belief) {
      const double here = dense[blocks.position(state)];
      ++reads;
      if (here >= share * weight) continue;
      share = here / weight;
      if (share * own <= gain) break;
    }
    gain = std::max(gain, share * own);
  }
  work += static_cast<double>(reads);
  for (const auto& [state, weight] : belief) dense[blocks.position(state)] = 0;
  return informed(belief) - gain;
}

double ValueFunction::at(std::size_t vector, std::int32_t state) const {
  const Store* store = stores_[blocks.of(state)].get();
  return store != nullptr ? store->values[blocks.position(state) * store->capacity + vector]
                          : simple_[vector].values[state];
}

State ValueFunction::action(std::size_t vector, std::int32_t state) const {
  const Store* store = stores_[blocks.of(state)].get();
  return store != nullptr ? store->actions[vector] : simple_[vector].actions[state];
}

ValueFunction::Store& ValueFunction::store_for(std::int32_t block) {
  if (stores_[block]) return *stores_[block];
  stores_[block] = std::make_unique<Store>();
  for (const SimplePlan& plan : simple_) {
    std::vector<double> values;
    for (const std::int32_t state : blocks.members(block)) values.push_back(plan.values[state]);
    add_vector(block, plan.actions[blocks.members(block)[0]], values);
  }
  return *stores_[block];
}

void ValueFunction::add_vector(std::int32_t block, State action, std::span<const double> values) {
  Store& store = store_for(block);
  const std::size_t count = store.actions.size();
  if (count + lanes > store.capacity) {
    // The odd eight keeps rows from falling into the same cache sets.
    const std::size_t capacity = runtime::round_up(count + count / 2 + lanes, lanes) + 8;
    std::vector<double> wider(capacity * values.size());
    for (std::size_t position = 0; position < values.size() && count > 0; ++position)
      std::copy_n(&store.values[position * store.capacity], count, &wider[position * capacity]);
    store.values = std::move(wider);
    store.capacity = capacity;
  }
  for (std::size_t position = 0; position < values.size(); ++position)
    store.values[position * store.capacity + count] = values[position];
  store.actions.push_back(action);
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  if (count == 0 || sum >= store.all_round_sum) std::tie(store.all_round, store.all_round_sum) = std::pair(count, sum);
}

void ValueFunction::clear_vectors(std::int32_t block) { store_for(block).actions.clear(); }

void ValueFunction::prune(std::int32_t block) {
  Store& store = store_for(block);
  std::vector<std::uint8_t> is_used(store.actions.size());
  // The search never visits a belief where a simple plan is already the best, so no point speaks for those.
  std::fill_n(is_used.begin(), std::min(simple_.size(), is_used.size()), 1);
  is_used[store.all_round] = 1;
  for (const Point& point : store.points) is_used[lower(point.belief).vector] = 1;
  const auto squeeze = [&](auto* items) {
    std::size_t kept = 0;
    for (std::size_t vector = 0; vector < is_used.size(); kept += is_used[vector++]) items[kept] = items[vector];
    return kept;
  };
  for (std::size_t first = 0; first < store.values.size(); first += store.capacity) squeeze(&store.values[first]);
  store.actions.resize(squeeze(store.actions.data()));
  store.all_round = std::count(is_used.begin(), is_used.begin() + static_cast<std::ptrdiff_t>(store.all_round), 1);
}

std::size_t ValueFunction::add_point(Belief belief) {
  std::vector<Point>& all = store_for(blocks.of(belief)).points;
  std::ranges::stable_sort(belief, std::greater{}, &Belief::value_type::second);
  const double value = informed(belief);
  const std::uint64_t support = support_of(belief);
  all.push_back({std::move(belief), value, value, support});
  return all.size() - 1;
}

}  // namespace qbn::decision
