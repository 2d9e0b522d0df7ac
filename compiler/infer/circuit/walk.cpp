#include "compiler/infer/circuit/walk.h"

#include <algorithm>
#include <functional>

#include "compiler/infer/circuit/circuit.h"
#include "compiler/infer/elimination/semiring.h"
#include "runtime/math.h"

namespace qbn::circuit {

using runtime::Element;
using runtime::Value;

std::size_t define_walk(runtime::Builder& b, Semiring semiring, int lanes, const WalkArrays& arrays) {
  const bool real = semiring >= Semiring::Sum;
  const runtime::Type type{real ? Element::F64 : Element::I64, lanes};
  using Array = WalkArrays::Array;
  const Array kinds = arrays.kinds;
  const Array values = arrays.values;
  const Array flows = arrays.flows;
  const auto load = [&](Array from, Value place, int width = 1) {
    return b.load(from.buffer, place, from.start, width);
  };
  const auto store = [&](Array to, Value place, Value value) { b.store(to.buffer, place, to.start, value); };
  const auto each_child = [&](Value gate, const std::function<void(Value place)>& body) {
    b.loop(load(arrays.starts, gate), load(arrays.starts, gate + 1), 1, [&](Value i) {
      body(convert(b.load(arrays.children.buffer, arrays.children.start, i), Element::I64) * lanes);
    });
  };
  const auto value_of = [&](Value gate, Circuit::Kind kind) {
    if (real && kind != Circuit::And) {
      return elimination::combine(
          b, elimination::Arithmetic::Logarithms, semiring == Semiring::Best && kind == Circuit::Or, lanes,
          [&](const auto& term) {
            each_child(gate, [&](Value place) { term(load(values, place, lanes), b.constant(0, type)); });
          });
    }
    const Value total = b.variable(b.constant(kind == Circuit::And && !real ? 1 : 0, type));
    const bool counts = semiring == Semiring::Count && kind != Circuit::InnerOr;
    each_child(gate, [&](Value place) {
      const Value child = load(values, place, lanes);
      b.assign(total, real                   ? total + child
                      : kind == Circuit::And ? (counts ? total * child : total & child)
                                             : (counts ? total + child : total | child));
    });
    return total;
  };
  const std::size_t forward = b.define("forward", [&] {
    b.loop(0, b.argument(0), 1, [&](Value gate) {
      const Value own = load(kinds, gate);
      for (const Circuit::Kind kind : {Circuit::And, Circuit::Or, Circuit::InnerOr}) {
        b.when(equal(own, kind), [&] { store(values, gate * lanes, value_of(gate, kind)); });
      }
    });
  });
  b.define("backward", [&] {
    b.loop(0, b.argument(0), 1, [&](Value counter) {
      const Value gate = b.argument(0) - 1 - counter;
      const Value flow = load(flows, gate * lanes, lanes);
      const Value is_and = equal(load(kinds, gate), Circuit::And);
      const auto pass_on = [&](const std::function<Value(Value before, Value child)>& after) {
        each_child(gate, [&](Value place) {
          store(flows, place, after(load(flows, place, lanes), load(values, place, lanes)));
        });
      };
      if (!real) return pass_on([&](Value before, Value child) { return before | (flow & child); });
      b.when(is_and, [&] { pass_on([&](Value before, Value) { return before + flow; }); });
      b.when(!is_and, [&] {
        pass_on([&](Value before, Value child) {
          return fma(flow, runtime::exp(child - load(values, gate * lanes, lanes)), before);
        });
      });
    });
  });
  return forward;
}

runtime::Program write_walk(Semiring semiring, int lanes) {
  const Element number = semiring >= Semiring::Sum ? Element::F64 : Element::I64;
  runtime::Builder b;
  define_walk(b, semiring, lanes,
              {{b.buffer("kinds", Element::I32)},
               {b.buffer("starts", Element::I32)},
               {b.buffer("children", Element::I32)},
               {b.buffer("values", number)},
               {b.buffer("flows", number)}});
  return b.finish();
}

Code& Walks::code_for(Semiring semiring, int lanes) {
  const std::scoped_lock lock(mutex_);
  constexpr double speedup = 8;
  const auto write = [=](bool) { return write_walk(semiring, lanes); };
  return codes_.try_emplace({semiring, lanes}, engine_, write, std::vector<std::string>{"forward", "backward"}, speedup)
      .first->second;
}

bool Walks::any_native() const {
  return std::ranges::any_of(codes_, [](const auto& entry) { return entry.second.is_native(); });
}

double Walks::compile_seconds() const {
  double seconds = 0;
  for (const auto& [kind, code] : codes_) seconds += code.compile_seconds();
  return seconds;
}

std::optional<runtime::Program> Walks::program() const {
  return codes_.empty() ? std::nullopt : std::optional(std::apply(write_walk, codes_.rbegin()->first));
}

}  // namespace qbn::circuit
