#include "compiler/infer/sampling/softmax.h"

#include <functional>

#include "runtime/math.h"

namespace qbn::sampling {
namespace {

/// A loop over states, written out if it is short. `body` also gets the state times `chains`.
void for_states(Builder& b, State count, State step, int chains, const std::function<void(Value, Value)>& body) {
  constexpr runtime::Type scalar{Element::I32, 1};
  constexpr State most_unrolled = 6;
  if (count > most_unrolled * step) {
    b.loop(b.constant(0, scalar), count, step, [&](Value state) { body(state, chains == 1 ? state : state * chains); });
    return;
  }
  for (State state = 0; state < count; state += step)
    body(b.constant(state, scalar), b.constant(state * chains, scalar));
}

}  // namespace

Value draw_softmax(const Softmax& softmax, Value uniform, Value last) {
  Builder& b = *uniform.builder;
  const State states = softmax.states;
  const Buffer buffer = softmax.buffer;
  const std::size_t scratch = softmax.scratch;
  const auto& potential = softmax.potential;
  const int chains = uniform.type.lanes;
  const int lanes = tile_lanes(chains);
  const State step = lanes / chains;

  const Value largest = b.variable(b.constant(minus_infinity, {Element::F64, lanes}));
  for_states(b, states, step, chains, [&](Value first, Value place) {
    const Tile tile{first, chains == 1 ? b.iota(lanes) + first : broadcast(first, lanes), place};
    const Value value = chains == 1 ? select(tile.states < states, potential(tile), minus_infinity) : potential(tile);
    b.store(buffer, scratch, place, value);
    b.assign(largest, max(largest, value));
  });

  const Value shift = fold_max(largest, chains);
  const Value total = b.variable(b.constant(0, {Element::F64, lanes}));
  for_states(b, states, step, chains, [&](Value, Value place) {
    const Value weight = runtime::exp(b.load(buffer, scratch, place, lanes) - shift);
    b.store(buffer, scratch, place, weight);
    b.assign(total, total + weight);
  });

  const Value left = b.variable(uniform * fold_add(total, chains));
  const Value drawn = b.variable(b.constant(0, {Element::I32, chains}));
  const Value before = b.variable(left);
  const auto pass = [&](Value option, Value weight) {
    const Value reached = (0.0 <= left) & (0.0 < weight);
    b.assign(drawn, select(reached, option, drawn));
    b.assign(before, select(reached, left, before));
    b.assign(left, left - weight);
  };
  if (chains > 1 || states <= 2 * lanes || last.valid()) {
    for_states(b, states, 1, chains, [&](Value state, Value place) {
      const Value weight = b.load(buffer, scratch, place, chains);
      pass(state, last.valid() ? select(equal(last, state), 0.0, weight) : weight);
    });
    return last.valid() ? select(0.0 <= left, last, drawn) : drawn;
  }
  // One chain with many states first picks a lane by its total, and then a state in that lane.
  const std::size_t totals = scratch + padded_states(states);
  b.store(buffer, totals, 0, total);
  for (int lane = 0; lane < lanes; ++lane) pass(b.constant(lane, {Element::I32, 1}), b.load(buffer, totals, lane));
  const Value lane = b.variable(drawn);
  b.assign(left, before);
  for_states(b, states, lanes, 1,
             [&](Value first, Value) { pass(first + lane, b.load(buffer, scratch, first + lane)); });
  return drawn;
}

}  // namespace qbn::sampling
