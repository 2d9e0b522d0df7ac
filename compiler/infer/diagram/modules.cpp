#include "compiler/infer/diagram/modules.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace qbn::diagram {
namespace {

/// How many gates read each, among those that the last does.
std::vector<std::uint32_t> readers_of(const std::vector<Gate>& gates) {
  std::vector<std::uint32_t> readers(gates.size());
  readers.back() = 1;
  for (std::size_t gate = gates.size(); gate-- > 0;) {
    for (const Edge input : readers[gate] > 0 ? std::span(gates[gate].inputs) : std::span<const Edge>{})
      ++readers[input / 2];
  }
  return readers;
}

/// An AND takes over the inputs of any AND that it alone reads.
void flatten(std::vector<Gate>& gates) {
  const std::vector<std::uint32_t> readers = readers_of(gates);
  // From the top down, each input moves once. The last two gates stay as they are.
  for (std::size_t gate = gates.size() - 2; gate-- > 0;) {
    if (readers[gate] == 0) continue;
    std::vector<Edge> pending(gates[gate].inputs.rbegin(), gates[gate].inputs.rend());
    for (gates[gate].inputs.clear(); !pending.empty();) {
      const Edge input = pending.back();
      pending.pop_back();
      std::vector<Edge>& own = gates[input / 2].inputs;
      if (input % 2 == 1 || readers[input / 2] > 1 || own.empty()) {
        gates[gate].inputs.push_back(input);
      } else {
        pending.insert(pending.end(), own.rbegin(), own.rend());
        own.clear();
      }
    }
  }
}

/// The gates that `last` reads, in order and with nothing said twice. It and the one before it stay as they are.
std::vector<Gate> rebuilt(const std::vector<Gate>& gates, std::size_t last) {
  Gates fresh;
  constexpr Edge unknown = ~0U;
  std::vector<Edge> numbers(gates.size(), unknown);
  numbers[0] = yes;
  std::vector<Gate> ends;
  for (std::vector<std::pair<std::size_t, std::size_t>> path{{last, 0}}; !path.empty();) {
    auto& [gate, done] = path.back();
    if (done < gates[gate].inputs.size()) {
      const std::size_t input = gates[gate].inputs[done++] / 2;
      if (numbers[input] == unknown) path.emplace_back(input, 0);
      continue;
    }
    std::vector<Edge> inputs = gates[gate].inputs;
    for (Edge& input : inputs) input = numbers[input / 2] ^ (input % 2);
    const bool is_end = gate == last || gate == last - 1;
    if (is_end) fresh.gates.push_back({inputs});
    numbers[gate] = is_end                   ? 2 * (fresh.gates.size() - 1)
                    : gates[gate].event >= 0 ? fresh.event(gates[gate].event)
                                             : fresh.all_of(std::move(inputs));
    path.pop_back();
  }
  return std::move(fresh.gates);
}

/// Inputs that always go into ANDs together get an AND of their own at the end, which may turn out to be a module.
void group_companions(std::vector<Gate>& gates) {
  const std::vector<std::uint32_t> counts = readers_of(gates);
  std::vector<std::vector<std::uint32_t>> readers(2 * gates.size());
  for (std::uint32_t gate = 0; gate < gates.size(); ++gate) {
    for (const Edge input : counts[gate] > 0 ? std::span(gates[gate].inputs) : std::span<Edge>{})
      readers[input].push_back(gate);
  }
  std::map<std::vector<std::uint32_t>, std::vector<Edge>> groups;
  for (Edge edge = 2; edge < readers.size(); ++edge) {
    if (readers[edge].size() > 1 && readers[negation(edge)].empty() && readers[edge].back() + 2 < gates.size())
      groups[readers[edge]].push_back(edge);
  }
  std::vector<Edge> leaders(readers.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const std::size_t size = gates.size();
  for (auto& [some, group] : groups) {
    if (group.size() < 2) continue;
    for (const Edge edge : group) leaders[edge] = 2 * gates.size();
    gates.push_back({std::move(group)});
  }
  for (Gate& gate : std::span(gates).first(size)) {
    for (Edge& input : gate.inputs) input = leaders[input];
  }
}

/// When a walk from the top first and last comes to each gate, and to anything below it.
struct Visits {
  std::uint32_t first = 0;
  std::uint32_t left = 0;
  std::uint32_t last = 0;
  std::uint32_t first_below = ~0U;
  std::uint32_t last_below = 0;

  [[nodiscard]] bool is_module() const { return first_below > first && last_below < left; }
  [[nodiscard]] std::pair<std::uint32_t, std::uint32_t> span() const {
    return {std::min(first, first_below), std::max(last, last_below)};
  }
};

std::vector<Visits> visits_of(const std::vector<Gate>& gates) {
  std::vector<Visits> visits(gates.size());
  std::uint32_t time = 0;
  std::vector<std::pair<std::size_t, std::size_t>> path{{gates.size() - 1, 0}};
  for (visits.back().first = ++time; !path.empty();) {
    auto& [gate, done] = path.back();
    if (done == gates[gate].inputs.size()) {
      visits[gate].last = visits[gate].left = ++time;
      path.pop_back();
      continue;
    }
    const std::size_t input = gates[gate].inputs[done++] / 2;
    visits[input].last = ++time;
    if (visits[input].first == 0) visits[path.emplace_back(input, 0).first].first = time;
  }
  for (std::size_t gate = 0; gate < gates.size(); ++gate) {
    for (const Edge input : gates[gate].inputs) {
      const auto [first, last] = visits[input / 2].span();
      visits[gate].first_below = std::min(visits[gate].first_below, first);
      visits[gate].last_below = std::max(visits[gate].last_below, last);
    }
  }
  return visits;
}

/// The inputs of a gate in groups. Each shares no event with anything outside it, except the last, which may be empty.
std::vector<std::vector<Edge>> groups_of(const Gate& gate, const Visits& own, const std::vector<Visits>& visits) {
  const auto span_of = [&](std::size_t i) { return visits[gate.inputs[i] / 2].span(); };
  std::vector<std::size_t> order(gate.inputs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, span_of);
  std::vector<std::size_t> group_of(order.size());
  std::vector<std::pair<std::uint32_t, std::uint32_t>> spans;
  for (const std::size_t i : order) {
    if (spans.empty() || span_of(i).first > spans.back().second) spans.push_back(span_of(i));
    spans.back().second = std::max(spans.back().second, span_of(i).second);
    group_of[i] = spans.size() - 1;
  }
  std::vector<std::vector<Edge>> groups(spans.size() + 1);
  for (std::size_t i = 0; i < order.size(); ++i) {
    const auto [first, last] = spans[group_of[i]];
    groups[first > own.first && last < own.left ? group_of[i] : spans.size()].push_back(gate.inputs[i]);
  }
  groups.erase(std::remove(groups.begin(), groups.end() - 1, std::vector<Edge>{}), groups.end() - 1);
  return groups;
}

}  // namespace

Modules find_modules(const Gates& given, Edge top, std::span<const Edge> pinned) {
  std::vector<Gate> gates = given.gates;
  gates.push_back({{top}});
  // To the walk, a last gate reads the pinned events from outside.
  gates.push_back({{pinned.begin(), pinned.end()}});
  gates.back().inputs.push_back(2 * (gates.size() - 2));
  flatten(gates);
  const std::size_t last = gates.size() - 1;
  group_companions(gates);
  gates = rebuilt(gates, last);
  top = gates.end()[-2].inputs[0];
  const std::vector<Visits> visits = visits_of(gates);

  Modules found{{Gate{}}, {false}};
  const auto add = [&](Gate gate, bool is_module) -> Edge {
    found.gates.push_back(std::move(gate));
    found.is_module.push_back(is_module);
    return 2 * (found.gates.size() - 1);
  };
  const auto module_of = [&](std::vector<Edge> inputs) {
    return inputs.size() == 1 ? inputs[0] : add({std::move(inputs)}, true);
  };
  std::vector<Edge> numbers(gates.size());
  for (std::size_t gate = 1; gate + 2 < gates.size(); ++gate) {
    if (visits[gate].first == 0) continue;
    std::vector<std::vector<Edge>> groups = groups_of(gates[gate], visits[gate], visits);
    for (std::vector<Edge>& group : groups) {
      for (Edge& input : group) input = numbers[input / 2] ^ (input % 2);
    }
    std::vector<Edge> inputs = std::move(groups.back());
    groups.pop_back();
    std::vector<Edge> apart;
    for (std::vector<Edge>& group : groups) apart.push_back(module_of(std::move(group)));
    // A module with thousands of events would be too deep for recursion.
    constexpr std::ptrdiff_t most = 64;
    for (std::ptrdiff_t first = 0; first + 1 < std::ssize(apart);) {
      const std::ptrdiff_t end = std::min(first + most, std::ssize(apart));
      apart.push_back(module_of({apart.begin() + first, apart.begin() + end}));
      first = end;
    }
    if (!apart.empty()) inputs.insert(inputs.begin(), apart.back());
    numbers[gate] =
        inputs.size() == 1 ? inputs[0] : add({std::move(inputs), gates[gate].event}, visits[gate].is_module());
  }
  add({{numbers[top / 2] ^ (top % 2)}}, true);
  return found;
}

}  // namespace qbn::diagram
