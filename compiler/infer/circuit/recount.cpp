#include "compiler/infer/circuit/recount.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace qbn::circuit {

Recounter::Recounter(const Circuit& circuit) : circuit_(circuit) {
  constexpr double most_bits = 4e9;
  if (static_cast<double>(msb(count_solutions(circuit) + 1)) * circuit.size() > most_bits) return;
  parents_.starts.resize(circuit.size() + 1);
  for (const GateId child : circuit.children) ++parents_.starts[child];
  std::partial_sum(parents_.starts.begin(), parents_.starts.end(), parents_.starts.begin());
  parents_.gates.resize(circuit.children.size());
  children_.starts = {0};
  for (GateId gate = 0; gate < circuit.size(); ++gate) {
    for (const GateId child : circuit.children_of(gate)) {
      parents_.gates[--parents_.starts[child]] = gate;
      if (circuit.kinds[gate] != Circuit::And || circuit.kinds[child] != Circuit::Leaf)
        children_.gates.push_back(child);
    }
    children_.starts.push_back(children_.gates.size());
  }
  marks_.resize(circuit.size());
  own_.resize(circuit.size());
  usual_.assign(circuit.size(), 1);
  usual_[Circuit::never] = 0;
  for (GateId gate = 0; gate < circuit.size(); ++gate) {
    if (circuit.kinds[gate] != Circuit::Leaf) work_out(gate, usual_[gate]);
  }
}

// It works in place, so that a gate's digits are allocated once for all rows.
void Recounter::work_out(GateId gate, Count& count) {
  const auto count_of = [&](GateId child) -> const Count& {
    return marks_[child] == Same ? usual_[child] : marks_[child] == Zero ? usual_[Circuit::never] : own_[child];
  };
  if (circuit_.kinds[gate] != Circuit::And) {
    count = 0U;
    for (const GateId child : children_.of(gate)) count += count_of(child);
    if (circuit_.kinds[gate] == Circuit::InnerOr && !count.is_zero()) count = 1U;
    return;
  }
  count = 1U;
  std::uint64_t small = 1;
  for (const GateId child : children_.of(gate)) {
    const Count& factor = count_of(child);
    if (factor.backend().size() > 1) {
      multiply(product_, count, factor);
      count = product_;
    } else if (std::uint64_t both = 0; __builtin_mul_overflow(small, factor.backend().limbs()[0], &both)) {
      count *= std::exchange(small, factor.backend().limbs()[0]);
    } else {
      small = both;
    }
  }
  count *= small;
}

Count Recounter::count(Row row) {
  if (usual_.empty()) return count_solutions(circuit_, row);
  std::ranges::fill(marks_, Same);
  apply_row(circuit_, row, [&](GateId leaf) { marks_[leaf] = Zero; });
  const GateId root = circuit_.root;
  for (GateId gate = 0; gate < root; ++gate) {
    if (marks_[gate] == Same) continue;
    const bool is_zero = marks_[gate] == Zero;
    for (const GateId parent : parents_.of(gate))
      marks_[parent] = std::max(marks_[parent], is_zero && circuit_.kinds[parent] == Circuit::And ? Zero : Changed);
  }
  if (marks_[root] != Changed) return marks_[root] == Same ? usual_[root] : 0;
  marks_[root] = Needed;
  for (GateId gate = root; gate > 0; --gate) {
    if (marks_[gate] != Needed) continue;
    for (const GateId child : children_.of(gate)) marks_[child] = marks_[child] == Changed ? Needed : marks_[child];
  }
  for (GateId gate = 0; gate <= root; ++gate) {
    if (marks_[gate] == Needed) work_out(gate, own_[gate]);
  }
  return own_[root];
}

}  // namespace qbn::circuit
