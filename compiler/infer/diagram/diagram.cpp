#include "compiler/infer/diagram/diagram.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/infer/diagram/modules.h"

namespace qbn::diagram {
namespace {

/// A module's gates, with its inputs first and its own gate last.
struct Part {
  std::vector<Gate> gates{1};
  std::vector<std::uint32_t> origins{0};  ///< Of the inputs, among all gates.
  std::size_t pinned = 0;                 ///< So many of the first inputs.
  std::vector<std::uint32_t> last_reader;
};

Part part_of(const Modules& all, std::uint32_t top, std::span<const std::uint32_t> pinned, std::vector<Edge>& numbers) {
  Part part{.pinned = pinned.size()};
  std::vector<std::uint32_t> inner{top};
  const auto reach = [&](std::uint32_t gate) {
    if (gate != 0 && std::exchange(numbers[gate], 1) == 0) (all.is_module[gate] ? part.origins : inner).push_back(gate);
  };
  std::ranges::for_each(pinned, reach);
  for (std::size_t i = 0; i < inner.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    for (const Edge input : all.gates[inner[i]].inputs) reach(input / 2);
  }
  for (Edge edge = 0; const std::uint32_t gate : part.origins) numbers[gate] = std::exchange(edge, edge + 2);
  part.gates.resize(part.origins.size());
  part.last_reader.resize(part.origins.size() + inner.size(), ~0U);
  std::ranges::sort(inner);
  for (const std::uint32_t gate : inner) {
    if (gate != top) numbers[gate] = 2 * part.gates.size();
    for (Edge& input : part.gates.emplace_back(all.gates[gate]).inputs) {
      input = numbers[input / 2] ^ (input % 2);
      part.last_reader[input / 2] = part.gates.size() - 1;
    }
  }
  return part;
}

/// Which input of a gate a walk takes first.
enum Rule : std::uint8_t { Deepest, GatesAsWritten, MostShared, Shallowest };

/// The inputs, in the order in which a walk from the top meets them.
std::vector<std::uint32_t> order_of(const Part& part, Rule rule) {
  std::vector<int> readers(part.gates.size());
  std::vector<int> depths(part.gates.size());
  for (std::size_t gate = part.origins.size(); gate < part.gates.size(); ++gate) {
    for (const Edge input : part.gates[gate].inputs) {
      ++readers[input / 2];
      depths[gate] = std::max(depths[gate], depths[input / 2] + 1);
    }
  }
  const auto rank = [&](Edge edge) {
    const int depth = depths[edge / 2];
    const int shared = readers[edge / 2];
    return rule == Deepest          ? std::pair(-depth, -shared)
           : rule == GatesAsWritten ? std::pair(depth > 0 ? 0 : 1, depth > 0 ? 0 : -shared)
           : rule == MostShared     ? std::pair(-shared, depth)
                                    : std::pair(depth, -shared);
  };
  std::vector<std::uint32_t> order(part.pinned);
  std::iota(order.begin(), order.end(), 1);
  std::vector<bool> is_met(part.gates.size());
  std::fill_n(is_met.begin(), 1 + part.pinned, true);
  for (std::vector<Edge> pending{static_cast<Edge>(2 * (part.gates.size() - 1))}; !pending.empty();) {
    const std::uint32_t gate = pending.back() / 2;
    pending.pop_back();
    if (is_met[gate]) continue;
    is_met[gate] = true;
    if (gate < part.origins.size()) order.push_back(gate);
    std::vector<Edge> inputs = part.gates[gate].inputs;
    std::ranges::stable_sort(inputs, {}, rank);
    pending.insert(pending.end(), inputs.rbegin(), inputs.rend());
  }
  return order;
}

/// Builds a module in one order.
class Builder {
 public:
  Builder(const Part& part, Rule rule) : order(order_of(part, rule)), part_(&part), edges_(part.origins.size()) {
    for (std::uint32_t level = 0; level < order.size(); ++level) edges_[order[level]] = bdd_.variable(level);
  }

  [[nodiscard]] bool is_done() const { return edges_.size() == part_->gates.size(); }

  /// Goes on for about so much work.
  void advance(double allowed, double bytes_elsewhere, circuit::Meter& meter) {
    const double start = meter.work;
    const auto go_on = [&](circuit::Meter& own) {
      while (!is_done()) {
        step(own);
        if (std::exchange(gates_done, edges_.size()) < edges_.size()) work_at_gate = work + own.work;
      }
    };
    meter.allows(allowed, go_on, bytes_elsewhere);
    work += meter.work - start;
  }

  [[nodiscard]] double bytes() const { return bdd_.vertices.bytes(); }

  Module finish() {
    bdd_.vertices.keep_only({&edges_.back(), 1});
    return {{}, {bdd_.vertices.all().begin(), bdd_.vertices.all().end()}, edges_.back()};
  }

  std::vector<std::uint32_t> order;
  double work = 0;
  std::size_t gates_done = 0;
  double work_at_gate = 0;  ///< When the last of those was done.

 private:
  /// Takes one more input of the gate in hand.
  void step(circuit::Meter& meter) {
    const std::vector<Edge>& inputs = part_->gates[edges_.size()].inputs;
    if (pending_.empty()) {
      for (const Edge input : inputs) pending_.push_back(edges_[input / 2] ^ (input % 2));
      // A diagram is cheap to put above another, and costly to put below it.
      std::ranges::stable_sort(pending_, {}, [&](Edge edge) { return bdd_.vertices[edge].level; });
    }
    if (pending_.size() > 1) {
      const Edge both = bdd_.conjoin(pending_.back(), pending_.end()[-2], meter);
      pending_.pop_back();
      pending_.back() = both;
    }
    if (pending_.size() == 1) {
      for (const Edge input : inputs)
        edges_[input / 2] = part_->last_reader[input / 2] == edges_.size() ? yes : edges_[input / 2];
      edges_.push_back(std::exchange(pending_, {})[0]);
    }
    if (bdd_.vertices.all().size() < collect_at_) return;
    const auto held = std::ssize(edges_);
    edges_.insert(edges_.end(), pending_.begin(), pending_.end());
    bdd_.vertices.keep_only(edges_);
    pending_.assign(edges_.begin() + held, edges_.end());
    edges_.resize(held);
    collect_at_ = std::max(collect_at_, 3 * bdd_.vertices.all().size());
  }

  const Part* part_;
  Bdd bdd_;
  std::vector<Edge> edges_;    ///< By gate, for as long as it is needed.
  std::vector<Edge> pending_;  ///< The inputs of the next gate that are not conjoined yet.
  std::size_t collect_at_ = 1U << 21U;
};

Builder race(const Part& part, circuit::Meter& meter) {
  if (part.origins.size() > circuit::deepest_search) throw circuit::Stopped{};
  std::vector<Builder> builders;
  // The first rule is seldom far from the best, so it has a head start.
  constexpr double head_start = 2e7;
  builders.emplace_back(part, Deepest).advance(head_start, 0, meter);
  if (builders[0].is_done()) return std::move(builders[0]);
  for (const Rule rule : {GatesAsWritten, MostShared, Shallowest}) builders.emplace_back(part, rule);
  for (;;) {
    // Whichever has got furthest does most of the work.
    Builder& leader = *std::ranges::max_element(
        builders, {}, [](const Builder& each) { return std::pair(each.gates_done, -each.work_at_gate); });
    constexpr double lead = 8;
    Builder& own = *std::ranges::min_element(
        builders, {}, [&](const Builder& each) { return each.work * (&each == &leader ? 1 : lead); });
    double bytes = -own.bytes();
    for (const Builder& each : builders) bytes += each.bytes();
    own.advance(own.work / 4 + 1e6, bytes, meter);
    if (own.is_done()) return std::move(own);
  }
}

}  // namespace

std::vector<Module> build(const Gates& gates, Edge top, std::span<const Edge> pinned, circuit::Meter& meter) {
  const Modules all = find_modules(gates, top, pinned);
  std::vector<std::uint32_t> first;
  for (const Edge edge : pinned)
    first.push_back(std::ranges::find(all.gates, gates.gates[edge / 2].event, &Gate::event) - all.gates.begin());
  std::vector<Module> modules;
  std::vector<std::uint32_t> positions(all.gates.size());
  std::vector<Edge> numbers(all.gates.size());
  for (std::uint32_t gate = 1; gate < all.gates.size(); ++gate) {
    if (!all.is_module[gate] || all.gates[gate].inputs.empty()) continue;
    const Part part =
        part_of(all, gate, gate + 1 == all.gates.size() ? std::span(first) : std::span<std::uint32_t>{}, numbers);
    Builder builder = race(part, meter);
    positions[gate] = modules.size();
    Module& own = modules.emplace_back(builder.finish());
    for (const std::uint32_t input : builder.order)
      own.inputs.push_back({all.gates[part.origins[input]].event, positions[part.origins[input]]});
  }
  return modules;
}

}  // namespace qbn::diagram
