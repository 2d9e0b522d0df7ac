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

enum Rule : std::uint8_t { AsWritten, LightFirst, HeavyFirst, SharedFirst, GatesFirst, R5, R6, R7, Rules };

/// The inputs, in the order in which a walk from the top meets them.
std::vector<std::uint32_t> order_of(const Part& part, Rule rule) {
  std::vector<double> weights(part.gates.size(), 1);
  std::vector<double> readers(part.gates.size());
  std::vector<double> depth(part.gates.size());
  for (std::size_t gate = part.origins.size(); gate < part.gates.size(); ++gate) {
    for (const Edge input : part.gates[gate].inputs)
      weights[gate] += weights[input / 2], ++readers[input / 2],
          depth[gate] = std::max(depth[gate], depth[input / 2] + 1);
  }
  const auto rank = [&](Edge edge) -> std::pair<double, double> {
    const std::size_t g = edge / 2;
    const bool is_gate = g >= part.origins.size();
    switch (rule) {
      case LightFirst:
        return {weights[g], 0};
      case HeavyFirst:
        return {-weights[g], 0};
      case SharedFirst:
        return {-readers[g], weights[g]};
      case GatesFirst:
        return {!is_gate, is_gate ? 0 : -readers[g]};
      case R5:
        return {is_gate, is_gate ? -weights[g] : -readers[g]};
      case R6:
        return {-depth[g], -readers[g]};
      case R7:
        return {!is_gate, is_gate ? weights[g] : -readers[g]};
      default:
        return {0, 0};
    }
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
  Builder(const Part& part, Rule rule)
      : order(order_of(part, rule)), rule(rule), part_(&part), edges_(part.origins.size()) {
    for (std::uint32_t level = 0; level < order.size(); ++level) edges_[order[level]] = bdd_.variable(level);
  }

  [[nodiscard]] std::size_t gates_done() const { return edges_.size(); }
  [[nodiscard]] bool is_done() const { return edges_.size() == part_->gates.size(); }

  /// Goes on for about so much work.
  void advance(double allowed, double bytes_elsewhere, circuit::Meter& meter) {
    bool is_over = false;
    circuit::Meter own([&, start = meter.work](circuit::Effort done) {
      meter.add(start + done.work - meter.work, bytes_elsewhere + done.bytes);
      is_over = done.work > allowed;
      return !is_over;
    });
    try {
      while (!is_done()) step(own), works.resize(edges_.size(), work + own.work);
    } catch (const circuit::Stopped&) {
      if (!is_over) throw;
    }
    work += own.work;
  }

  [[nodiscard]] double bytes() const { return bdd_.vertices.bytes(); }

  Module finish() {
    bdd_.vertices.keep_only({&edges_.back(), 1});
    return {{}, {bdd_.vertices.all().begin(), bdd_.vertices.all().end()}, edges_.back()};
  }

  std::vector<std::uint32_t> order;
  Rule rule;
  double work = 0;
  std::vector<double> works;  ///< By gate: the work up to its end.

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
  std::size_t collect_at_ = knob("GC", 1U << 20U);
};

Builder race(const Part& part, circuit::Meter& meter) {
  if (part.origins.size() > circuit::deepest_search) throw circuit::Stopped{};
  const int rules = knob("RULES", 7);
  std::vector<Builder> builders;
  for (int rule = 0; rule < Rules; ++rule) {
    if (((rules >> rule) & 1) == 0) continue;
    builders.emplace_back(part, static_cast<Rule>(rule)).advance(0, 0, meter);
    builders.back().advance(2e5, 0, meter);
    if (builders.back().is_done()) return std::move(builders.back());
  }
  for (;;) {
    Builder& own = *std::ranges::min_element(builders, {}, &Builder::work);
    double bytes = -own.bytes();
    for (const Builder& each : builders) bytes += each.bytes();
    own.advance(builders.size() == 1 ? 1e300 : own.work / 2, bytes, meter);
    if (own.is_done()) return std::move(own);
    const std::vector<double> best = std::ranges::max_element(builders, {}, &Builder::gates_done)->works;
    std::erase_if(builders, [&](const Builder& each) {
      const bool drops = each.work > knob("MINW", 2e6) && each.gates_done() < best.size() &&
                         each.work > knob("LAG", 3) * best[each.gates_done()];
      if (drops && getenv("DBG"))
        fprintf(stderr, "drop %d at %zu/%zu work %.3g\n", each.rule, each.gates_done(), part.gates.size(), each.work);
      return drops;
    });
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
    if (getenv("DBG") && own.vertices.size() > 1000)
      fprintf(stderr, "module: inputs %zu gates %zu rule %d work %.3g vertices %zu clock %.3f\n", part.origins.size(),
              part.gates.size(), builder.rule, builder.work, own.vertices.size(), clock() * 1e-6);
    for (const std::uint32_t input : builder.order)
      own.inputs.push_back({all.gates[part.origins[input]].event, positions[part.origins[input]]});
  }
  return modules;
}

}  // namespace qbn::diagram
