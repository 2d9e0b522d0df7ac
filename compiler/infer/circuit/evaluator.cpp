#include "compiler/infer/circuit/evaluator.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "compiler/infer/elimination/semiring.h"
#include "runtime/math.h"

namespace qbn::circuit {

using runtime::Buffer;
using runtime::Element;
using runtime::Value;

runtime::Program write_walk(Semiring semiring, int lanes) {
  const bool real = semiring >= Semiring::Sum;
  const runtime::Type type{real ? Element::F64 : Element::I64, lanes};
  runtime::Builder b;
  const Buffer kinds = b.buffer("kinds", Element::I32);
  const Buffer starts = b.buffer("starts", Element::I32);
  const Buffer children = b.buffer("children", Element::I32);
  const Buffer values = b.buffer("values", type.element);
  const Buffer flows = b.buffer("flows", type.element);
  const auto each_child = [&](Value gate, const std::function<void(Value place)>& body) {
    b.loop(b.load(starts, gate, 0), b.load(starts, gate, 1), 1,
           [&](Value i) { body(convert(b.load(children, 0, i), Element::I64) * lanes); });
  };
  const auto value_of = [&](Value gate, Circuit::Kind kind) {
    if (real && kind != Circuit::And) {
      return elimination::combine(
          b, elimination::Arithmetic::Logarithms, semiring == Semiring::Best && kind == Circuit::Or, lanes,
          [&](const auto& term) {
            each_child(gate, [&](Value place) { term(b.load(values, place, 0, lanes), b.constant(0, type)); });
          });
    }
    const Value total = b.variable(b.constant(kind == Circuit::And && !real ? 1 : 0, type));
    const bool counts = semiring == Semiring::Count && kind != Circuit::InnerOr;
    each_child(gate, [&](Value place) {
      const Value child = b.load(values, place, 0, lanes);
      b.assign(total, real                   ? total + child
                      : kind == Circuit::And ? (counts ? total * child : total & child)
                                             : (counts ? total + child : total | child));
    });
    return total;
  };
  b.define("forward", [&] {
    b.loop(0, b.argument(0), 1, [&](Value gate) {
      const Value own = b.load(kinds, gate, 0);
      for (const Circuit::Kind kind : {Circuit::And, Circuit::Or, Circuit::InnerOr}) {
        b.when(equal(own, kind), [&] { b.store(values, gate * lanes, 0, value_of(gate, kind)); });
      }
    });
  });
  b.define("backward", [&] {
    b.loop(0, b.argument(0), 1, [&](Value counter) {
      const Value gate = b.argument(0) - 1 - counter;
      const Value flow = b.load(flows, gate * lanes, 0, lanes);
      const Value is_and = equal(b.load(kinds, gate, 0), Circuit::And);
      const auto pass_on = [&](const std::function<Value(Value before, Value child)>& after) {
        each_child(gate, [&](Value place) {
          b.store(flows, place, 0, after(b.load(flows, place, 0, lanes), b.load(values, place, 0, lanes)));
        });
      };
      if (!real) return pass_on([&](Value before, Value child) { return before | (flow & child); });
      b.when(is_and, [&] { pass_on([&](Value before, Value) { return before + flow; }); });
      b.when(!is_and, [&] {
        pass_on([&](Value before, Value child) {
          return fma(flow, runtime::exp(child - b.load(values, gate * lanes, 0, lanes)), before);
        });
      });
    });
  });
  return b.finish();
}

Evaluator::Evaluator(const Circuit& circuit, Semiring semiring, bool many_rows, Engine engine)
    : circuit_(circuit),
      semiring_(semiring),
      lanes_(many_rows && circuit.size() < 2'000'000 ? elimination::vector_lanes : 1),
      code_(
          engine, [this](bool) { return write_walk(semiring_, lanes_); }, {"forward", "backward"}, 8),
      values_(static_cast<std::size_t>(circuit.size()) * lanes_) {}

void Evaluator::run(std::span<const Row> rows, bool backwards, double rows_left) {
  const auto lanes_of = [&](auto& all, GateId gate) {
    return std::span(all).subspan(static_cast<std::size_t>(gate) * lanes_, lanes_);
  };
  const std::int64_t zero = is_real() ? std::bit_cast<std::int64_t>(-std::numeric_limits<double>::infinity()) : 0;
  std::fill_n(values_.begin(), (2 + circuit_.literals.size()) * lanes_, is_real() ? 0 : 1);
  std::ranges::fill(lanes_of(values_, Circuit::never), zero);
  for (const auto& [gate, weight] : circuit_.log_weights)
    std::ranges::fill(lanes_of(values_, gate), std::bit_cast<std::int64_t>(weight));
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
