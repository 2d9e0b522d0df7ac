#include "compiler/infer/decision/value_function.h"

#include <array>
#include <limits>

#include "runtime/builder.h"

namespace qbn::decision {
namespace {

using runtime::Element;
using runtime::Value;

constexpr int lanes = 64;
constexpr double lowest = -std::numeric_limits<double>::infinity();

runtime::Program write_best(bool /*native*/) {
  runtime::Builder b;
  const runtime::Buffer values = b.buffer("values", Element::F64);
  const runtime::Buffer states = b.buffer("states", Element::I32);
  const runtime::Buffer weights = b.buffer("weights", Element::F64);
  const runtime::Buffer result = b.buffer("result", Element::F64);
  // Arguments: the entries of the belief, the vectors, and the length of a row.
  b.define("best", [&] {
    const Value best = b.variable(b.constant(lowest, {Element::F64, 1}));
    b.loop(0, b.argument(1), lanes, [&](Value first) {
      const Value sums = b.variable(b.constant(0, {Element::F64, lanes}));
      b.loop(0, b.argument(0), 1, [&](Value entry) {
        const Value row = convert(b.load(states, entry, 0), Element::I64) * b.argument(2);
        b.assign(sums, fma(b.load(values, row + first, 0, lanes), b.load(weights, entry, 0), sums));
      });
      const Value real = select(b.iota(lanes) < convert(b.argument(1) - first, Element::I32), sums, lowest);
      const Value largest = fold_max(real);
      b.when(best < largest, [&] {
        b.assign(best, largest);
        b.store(result, 0, 0, largest);
        b.store(result, 0, 1, convert(argmax(real) + convert(first, Element::I32), Element::F64));
      });
    });
  });
  return b.finish();
}

}  // namespace

ValueFunction::ValueFunction(std::int32_t states, Engine engine)
    : states_(states), code_(engine, write_best, {"best"}, 6) {}

ValueFunction::Best ValueFunction::best(std::span<const std::int32_t> states, std::span<const double> weights,
                                        runtime::Caller& caller) const {
  std::array<double, 2> result{};
  code_.call(caller, 0, {values_.data(), states.data(), weights.data(), result.data()},
             {std::ssize(states), static_cast<std::int64_t>(count_), static_cast<std::int64_t>(capacity_)});
  return {static_cast<std::size_t>(result[1]), result[0]};
}

void ValueFunction::lay_out(std::size_t capacity, const std::vector<bool>& wanted) {
  runtime::AlignedVector<double> values(capacity * states_);
  std::size_t kept = 0;
  for (std::int32_t state = 0; state < states_; ++state) {
    kept = 0;
    for (std::size_t vector = 0; vector < count_; ++vector) {
      if (wanted[vector]) values[state * capacity + kept++] = at(vector, state);
    }
  }
  values_ = std::move(values);
  capacity_ = capacity;
  count_ = kept;
}

void ValueFunction::add(std::span<const double> vector) {
  // The odd eight keeps rows from falling into the same cache sets.
  if (count_ + lanes > capacity_)
    lay_out(runtime::round_up(2 * count_ + lanes, lanes) + 8, std::vector<bool>(count_, true));
  for (std::int32_t state = 0; state < states_; ++state) values_[state * capacity_ + count_] = vector[state];
  ++count_;
}

void ValueFunction::keep(const std::vector<bool>& wanted) { lay_out(capacity_, wanted); }

}  // namespace qbn::decision
