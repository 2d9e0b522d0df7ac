// Draws a state with probability proportional to exp(potential), in vector code either way: many
// chains fill the lanes with one state each, and a single chain fills them with eight of its states.
#pragma once

#include <functional>

#include "compiler/infer/sampling/layout.h"

namespace qbn::sampling {

/// One vector of potentials.
struct Tile {
  Value first;   ///< Its first state, a scalar I32.
  Value states;  ///< Each lane's state.
  Value place;   ///< Where it lies in an array that has a potential for every state and chain.
};

constexpr int tile_lanes(int chains) { return chains == 1 ? 8 : chains; }
/// The length of such an array. Tables of potentials pad their rows as for one chain.
constexpr std::size_t padded_states(State states, int chains = 1) {
  return runtime::round_up(static_cast<std::size_t>(states) * chains, 8);
}

struct Softmax {
  State states;
  Buffer buffer;
  std::size_t scratch;  ///< Such an array in `buffer`, with a tile's room to spare.
  /// At least one must be above minus infinity.
  std::function<Value(const Tile&)> potential;
};

/// `uniform` has a lane for each chain. A valid `last` is the state that its highest values give.
Value draw_softmax(const Softmax& softmax, Value uniform, Value last = {});

}  // namespace qbn::sampling
