#include "compiler/infer/circuit/evaluator.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "compiler/infer/elimination/kernels.h"

namespace qbn::circuit {

int lanes_for(const Circuit& circuit, bool many_rows) {
  // Sixteen lanes of a larger one would take gigabytes.
  constexpr GateId most_gates = 2'000'000;
  return many_rows && circuit.size() < most_gates ? elimination::vector_lanes : 1;
}

Evaluator::Evaluator(const Circuit& circuit, Semiring semiring, bool many_rows, Walks& walks)
    : circuit_(circuit),
      semiring_(semiring),
      lanes_(lanes_for(circuit, many_rows)),
      code_(walks.code_for(semiring, lanes_)),
      values_(static_cast<std::size_t>(circuit.size()) * lanes_) {}

void Evaluator::run(std::span<const Row> rows, bool backwards, double rows_left) {
  const auto lanes_of = [&](auto& all, GateId gate) {
    return std::span(all).subspan(static_cast<std::size_t>(gate) * lanes_, lanes_);
  };
  const std::int64_t zero = is_real() ? std::bit_cast<std::int64_t>(-std::numeric_limits<double>::infinity()) : 0;
  std::fill_n(values_.begin(), (2 + circuit_.literals.size()) * lanes_, is_real() ? 0 : 1);
  std::ranges::fill(lanes_of(values_, Circuit::never), zero);
  for (const Circuit::Weight& weight : circuit_.weights)
    std::ranges::fill(lanes_of(values_, weight.gate), std::bit_cast<std::int64_t>(weight.logarithm));
  for (std::size_t lane = 0; lane < rows.size(); ++lane)
    apply_row(circuit_, rows[lane], [&](GateId leaf) { lanes_of(values_, leaf)[lane] = zero; });

  const double seconds_per_child = is_real() ? 60e-9 : 15e-9;
  code_.foresee(seconds_per_child * static_cast<double>(circuit_.children.size()) * std::ceil(rows_left / lanes_));
  const auto call = [&](std::size_t entry) {
    code_.call(caller_, entry,
               {circuit_.kinds.data(), circuit_.starts.data(), circuit_.children.data(), values_.data(), flows_.data()},
               {circuit_.root + 1});
  };
  call(0);
  if (!backwards) return;
  flows_.assign(values_.size(), 0);
  std::ranges::fill(lanes_of(flows_, circuit_.root), is_real() ? std::bit_cast<std::int64_t>(1.0) : 1);
  call(1);
}

void Evaluator::read_flows(std::span<const NodeId> nodes, int lane, std::vector<double>& out) const {
  out.clear();
  for (const NodeId node : nodes) {
    for (State state = 0; state < circuit_.sizes[node]; ++state) {
      const std::int64_t flow =
          flows_[static_cast<std::size_t>(circuit_.literal(static_cast<Variable>(node), state)) * lanes_ + lane];
      out.push_back(is_real() ? std::bit_cast<double>(flow) : static_cast<double>(flow));
    }
    const std::span own = std::span(out).last(circuit_.sizes[node]);
    const double total = is_real() ? std::accumulate(own.begin(), own.end(), 0.0) : 1;
    for (double& share : own) share /= total;
  }
}

}  // namespace qbn::circuit
