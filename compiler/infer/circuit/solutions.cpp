#include "compiler/infer/circuit/solutions.h"

#include <algorithm>
#include <random>
#include <utility>

namespace qbn::circuit {
namespace {

void release(std::uint8_t& /*count*/) {}
void release(Count& count) {
  std::destroy_at(&count);
  std::construct_at(&count);
}

/// With `keeps_all` false, a count is dropped after its last use, because long chains make huge ones.
template <class Number>
std::vector<Number> evaluate(const Circuit& circuit, Row row, bool keeps_all) {
  std::vector<Number> counts(circuit.size(), 1);
  counts[Circuit::never] = 0;
  apply_row(circuit, row, [&](GateId leaf) { counts[leaf] = 0; });
  std::vector<GateId> last_use(keeps_all ? 0 : circuit.size());
  for (GateId gate = 0; gate <= circuit.root && !keeps_all; ++gate) {
    for (const GateId child : circuit.children_of(gate)) last_use[child] = gate;
  }
  for (GateId gate = 0; gate <= circuit.root; ++gate) {
    const std::int32_t kind = circuit.kinds[gate];
    if (kind == Circuit::Leaf) continue;
    Number count = kind == Circuit::And ? 1 : 0;
    for (const GateId child : circuit.children_of(gate)) {
      if (kind == Circuit::And && counts[child] != 1) count *= counts[child];
      if (kind == Circuit::Or && sizeof(Number) > 1) count += counts[child];
      if (kind != Circuit::And && count == 0 && counts[child] != 0) count = 1;
    }
    for (const GateId child : circuit.children_of(gate)) {
      if (!keeps_all && last_use[child] == gate) release(counts[child]);
    }
    counts[gate] = std::move(count);
  }
  return counts;
}

std::span<const State> select(Assignment all, std::span<const NodeId> targets, std::span<State> chosen) {
  std::ranges::transform(targets, chosen.begin(), [&](NodeId node) { return all[node]; });
  return chosen;
}

Count random_below(const Count& bound, std::mt19937_64& random) {
  const unsigned bits = msb(bound) + 1;
  std::vector<std::uint64_t> words((bits + 63) / 64);
  Count drawn;
  do {
    std::ranges::generate(words, std::ref(random));
    words[0] >>= 64 * words.size() - bits;
    import_bits(drawn, words.begin(), words.end());
  } while (drawn >= bound);
  return drawn;
}

}  // namespace

Count count_solutions(const Circuit& circuit, Row row) { return evaluate<Count>(circuit, row, false)[circuit.root]; }

void list_solutions(const Circuit& circuit, std::span<const NodeId> targets, Row row, const Visit& visit) {
  const std::vector<std::uint8_t> possible = evaluate<std::uint8_t>(circuit, row, true);
  if (possible[circuit.root] == 0) return;
  // The gates still to expand form a linked list, so each choice can return to what it had.
  struct Link {
    GateId gate;
    std::int32_t rest;
  };
  struct Choice {
    std::span<const GateId> options;
    std::int32_t rest;
    std::size_t links;
  };
  std::vector<Link> links;
  std::vector<Choice> choices;
  std::vector<State> states(circuit.sizes.size());
  std::vector<State> chosen(targets.size());
  std::int32_t pending = -1;
  const auto take = [&](GateId gate) {
    if (circuit.is_literal(gate)) states[circuit.literals[gate - 2].first] = circuit.literals[gate - 2].second;
    if (circuit.kinds[gate] != Circuit::And && circuit.kinds[gate] != Circuit::Or) return;
    links.push_back({gate, pending});
    pending = static_cast<std::int32_t>(links.size() - 1);
  };
  const auto take_next_option = [&] {
    for (; !choices.empty(); choices.pop_back()) {
      auto& [options, rest, size] = choices.back();
      const auto next = std::ranges::find_if(options, [&](GateId option) { return possible[option] != 0; });
      if (next == options.end()) continue;
      options = {next + 1, options.end()};
      links.resize(size);
      pending = rest;
      take(*next);
      return true;
    }
    return false;
  };
  take(circuit.root);
  do {
    while (pending >= 0) {
      const GateId gate = links[pending].gate;
      pending = links[pending].rest;
      if (circuit.kinds[gate] == Circuit::And) {
        std::ranges::for_each(circuit.children_of(gate), take);
      } else {
        choices.push_back({circuit.children_of(gate), pending, links.size()});
        take_next_option();
      }
    }
  } while (visit(select(states, targets, chosen)) && take_next_option());
}

void draw_solutions(const Circuit& circuit, std::span<const NodeId> targets, Row row, std::uint64_t key,
                    const Visit& visit) {
  const std::vector<Count> counts = evaluate<Count>(circuit, row, true);
  if (counts[circuit.root] == 0) return;
  std::mt19937_64 random(key);
  std::vector<State> states(circuit.sizes.size(), unobserved);
  std::vector<State> chosen(targets.size());
  const auto choose = [&](GateId gate) {
    Count rank = random_below(counts[gate], random);
    auto child = circuit.children_of(gate).begin();
    while ((rank -= counts[*child]) >= 0) ++child;
    return *child;
  };
  do {
    descend(circuit, true, choose, states);
  } while (visit(select(states, targets, chosen)));
}

}  // namespace qbn::circuit
