#include "compiler/infer/diagram/cut_sets.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <queue>
#include <utility>

namespace qbn::diagram {
namespace {

using circuit::Count;

class Minimiser {
 public:
  /// A level that is `flipped` counts as present where it is false.
  Minimiser(const Module& module, const std::vector<bool>& flipped, circuit::Meter& meter)
      : module_(module), flipped_(flipped), meter_(meter), known_(2 * module.vertices.size(), unknown) {}

  Vertices sets;

  /// A minimal set either lacks the top level, or has it with a minimal set that would not do without it.
  Edge minimal(Edge function) {
    if (function <= no) return function;
    if (known_[function] != unknown) return known_[function];
    const Vertex own = module_.vertices[function / 2];
    const Edge absent = minimal((flipped_[own.level] ? own.high : own.low) ^ (function % 2));
    const Edge present = minimal((flipped_[own.level] ? own.low : own.high) ^ (function % 2));
    return known_[function] = make(own.level, absent, without_supersets(present, absent));
  }

 private:
  static constexpr Edge unknown = ~0U;

  Edge make(std::uint32_t level, Edge low, Edge high) {
    return high == no ? low : sets.find_or_add({level, low, high});
  }

  /// Those of `a` that include none of `b`. No set of either includes another of the same.
  Edge without_supersets(Edge a, Edge b) {
    if (a == no) return no;
    if (a == yes) return b == yes ? no : yes;
    while (sets[b].level < sets[a].level) b = sets[b].low;
    if (b == no) return a;
    if (b == yes || a == b) return no;
    if (const Vertices::Result& known = sets.result_for(a, b); known.a == a && known.b == b) return known.result;
    meter_.add(6, sets.bytes());
    const Vertex first = sets[a];
    const Vertex second = sets[b];
    const bool meet = first.level == second.level;
    const Edge rest = meet ? second.low : b;
    const Edge high = without_supersets(meet ? without_supersets(first.high, second.high) : first.high, rest);
    const Edge result = make(first.level, without_supersets(first.low, rest), high);
    sets.result_for(a, b) = {a, b, result};
    return result;
  }

  const Module& module_;
  const std::vector<bool>& flipped_;
  circuit::Meter& meter_;
  std::vector<Edge> known_;
};

/// Less is better: the events of probability 0, then minus the logarithm of the others', then the size.
struct Cost {
  std::uint32_t zeros = 0;
  /// In whole units, so that sums in any order agree, and ties stay ties.
  std::int64_t rarity = 0;
  std::uint32_t size = 0;
  friend auto operator<=>(const Cost&, const Cost&) = default;
  friend Cost operator+(Cost a, Cost b) { return {a.zeros + b.zeros, a.rarity + b.rarity, a.size + b.size}; }
  friend Cost operator-(Cost a, Cost b) { return {a.zeros - b.zeros, a.rarity - b.rarity, a.size - b.size}; }
};

/// Counts of sets by size, from `lowest`.
struct Sizes {
  std::size_t lowest = 0;
  std::vector<Count> counts;
};

}  // namespace

CutSets::CutSets(std::vector<Module> modules, circuit::Meter& meter) : families_(std::move(modules)) {
  // A module that holds while none of its events does is present where it is false.
  std::vector<bool> holds_at_rest;
  for (Module& module : families_) {
    std::vector<bool> flipped;
    for (const auto [event, earlier] : module.inputs) flipped.push_back(event < 0 && holds_at_rest[earlier]);
    Edge rest = module.root;
    while (rest > no) {
      const Vertex own = module.vertices[rest / 2];
      rest = (flipped[own.level] ? own.high : own.low) ^ (rest % 2);
    }
    holds_at_rest.push_back(rest == yes);
    Minimiser minimiser(module, flipped, meter);
    module.root = minimiser.minimal(rest == yes && &module != &families_.back() ? negation(module.root) : module.root);
    minimiser.sets.keep_only({&module.root, 1});
    module.vertices.assign(minimiser.sets.all().begin(), minimiser.sets.all().end());
  }
}

std::vector<Count> CutSets::count_by_size() const {
  const Sizes none;
  const Sizes single{1, {1}};
  std::vector<Sizes> done;
  for (const Module& family : families_) {
    std::vector<Sizes> sizes(family.vertices.size());
    std::vector<std::uint32_t> last_reader(sizes.size());
    for (std::uint32_t i = 1; i < sizes.size(); ++i)
      last_reader[family.vertices[i].low / 2] = last_reader[family.vertices[i].high / 2] = i;
    sizes[0].counts = {1};
    const auto of = [&](Edge edge) -> const Sizes& { return edge == no ? none : sizes[edge / 2]; };
    for (std::uint32_t i = 1; i < sizes.size(); ++i) {
      if (i % 1024 == 0) runtime::poll();
      const auto [level, low, high] = family.vertices[i];
      const Sizes& added = family.inputs[level].event < 0 ? done[family.inputs[level].module] : single;
      Sizes& own = sizes[i] = of(low);
      if (!added.counts.empty() && !of(high).counts.empty()) {
        const std::size_t lowest = added.lowest + of(high).lowest;
        if (own.counts.empty()) own.lowest = lowest;
        if (lowest < own.lowest) own.counts.insert(own.counts.begin(), std::exchange(own.lowest, lowest) - lowest, 0);
        own.counts.resize(
            std::max(own.counts.size(), lowest - own.lowest + added.counts.size() + of(high).counts.size() - 1));
        for (std::size_t first = lowest - own.lowest; const Count& ways : added.counts) {
          for (std::size_t at = first++; const Count& others : of(high).counts)
            own.counts[at++] += ways == 1 ? others : ways * others;
        }
      }
      for (const Edge child : {low, high}) {
        if (child > no && last_reader[child / 2] == i) sizes[child / 2] = Sizes{};
      }
    }
    done.push_back(of(family.root));
  }
  std::vector<Count> counts(done.back().lowest);
  counts.insert(counts.end(), done.back().counts.begin(), done.back().counts.end());
  return counts;
}

// The best set below each vertex is known, so any set is the best one with some detours. Each that is listed offers its
// own later detours in turn (Lawler, 1972).
std::vector<CutSets::Set> CutSets::likeliest(std::span<const double> probabilities, std::uint64_t count) const {
  constexpr Cost endless{~0U / 4};
  std::vector<std::vector<Cost>> best;
  const auto best_of = [&](std::size_t family, Edge edge) { return edge == no ? endless : best[family][edge / 2]; };
  const auto costs_at = [&](std::size_t family, const Vertex& own) {
    const auto [event, earlier] = families_[family].inputs[own.level];
    const double p = event < 0 ? 1 : probabilities[event];
    const Cost added = event < 0 ? best_of(earlier, families_[earlier].root)
                                 : Cost{p == 0 ? 1U : 0U, p == 0 ? 0 : std::llround(-std::log(p) * 0x1p32), 1};
    return std::array{best_of(family, own.low), std::min(endless, added + best_of(family, own.high))};
  };
  for (const Module& family : families_) {
    std::vector<Cost>& own = best.emplace_back(1);
    for (const Vertex& vertex : std::span(family.vertices).subspan(1))
      own.push_back(std::ranges::min(costs_at(best.size() - 1, vertex)));
  }

  struct Offer {
    Cost cost;
    std::size_t from;    ///< The set whose detours it shares.
    std::uint32_t step;  ///< Of its last detour; steps count from 1.
    bool operator<(const Offer& other) const {
      return std::tie(other.cost, other.from, step) < std::tie(cost, from, other.step);
    }
  };
  std::priority_queue<Offer> offers;
  std::vector<Offer> taken;
  std::vector<Set> sets;
  for (offers.push({best_of(best.size() - 1, families_.back().root), 0, 0});
       sets.size() < count && !offers.empty() && offers.top().cost < endless;) {
    runtime::poll();
    const Offer own = taken.emplace_back(offers.top());
    offers.pop();
    std::vector<std::uint32_t> detours;
    for (Offer each = own; each.step > 0; each = taken[each.from]) detours.push_back(each.step);
    Set& set = sets.emplace_back(Set{{}, 1});
    std::uint32_t step = 0;
    for (std::vector<std::pair<std::size_t, Edge>> pending{{best.size() - 1, families_.back().root}};
         !pending.empty();) {
      const auto [family, edge] = pending.back();
      pending.pop_back();
      if (edge == yes) continue;
      const Vertex vertex = families_[family].vertices[edge / 2];
      const std::array costs = costs_at(family, vertex);
      ++step;
      const bool turns = !detours.empty() && detours.back() == step;
      if (turns) detours.pop_back();
      if (step > own.step && std::ranges::max(costs) < endless)
        offers.push({own.cost + std::ranges::max(costs) - std::ranges::min(costs), sets.size() - 1, step});
      const bool is_present = (costs[1] <= costs[0]) != turns;
      pending.emplace_back(family, is_present ? vertex.high : vertex.low);
      if (!is_present) continue;
      const auto [event, earlier] = families_[family].inputs[vertex.level];
      event < 0 ? void(pending.emplace_back(earlier, families_[earlier].root)) : set.events.push_back(event);
    }
    std::ranges::sort(set.events);
    for (const Variable event : set.events) set.probability *= probabilities[event];
  }
  for (std::size_t first = 0, end = 0; first < sets.size(); first = end) {
    while (end < sets.size() && taken[end].cost == taken[first].cost) ++end;
    std::ranges::sort(std::span(sets).subspan(first, end - first), {}, &Set::events);
  }
  return sets;
}

}  // namespace qbn::diagram
