// What a sampling method is: something that writes the function `draw`. The driver does the rest.
#pragma once

#include <functional>

#include "compiler/codegen/engine.h"
#include "compiler/infer/sampling/node_code.h"

namespace qbn::sampling {

/// One thread's buffers, as in Buffers. A chain's state is all in `carried`.
struct Workspace {
  struct Carried {
    runtime::AlignedVector<std::int32_t> random;
    runtime::AlignedVector<std::int32_t> chain;
    runtime::AlignedVector<double> memory;
  };

  Carried carried;
  runtime::AlignedVector<std::int32_t> states;
  runtime::AlignedVector<double> weights;
  runtime::AlignedVector<double> sums;
  runtime::Caller caller;
};

class Sampler {
 public:
  explicit Sampler(Model made) : model(std::move(made)) {}
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  virtual ~Sampler() = default;

  /// `lanes` is the engine's best width for independent attempts. For chains, the argument of
  /// `draw` is the number of lanes in use.
  virtual void write_draw(Builder& b, const Buffers& buffers, int lanes) = 0;
  /// Gives a group of chains their first state.
  virtual void start_chains(Workspace::Carried& /*carried*/) const {}

  /// Sizes the buffers and fills in the constant states.
  void set_up(Workspace& workspace) const;
  /// Sets a `given` node's state, after any `start_chains`.
  void give(Workspace& workspace, NodeId node, State state) const;
  void call(const Code& code, std::size_t entry, Workspace& workspace, int lanes_in_use = 1) const;

  Model model;
  Tables tables;
  bool weighted = false;
  /// 0 for independent attempts. Otherwise a batch holds consecutive cycles of this many chains.
  int chain_lanes = 0;
  double native_speedup = 4;
};

/// The best width for independent attempts.
constexpr int lanes_for(bool native) { return native ? 16 : batch_size; }

/// Writes `part` for the numbers below `count`, in functions small enough for LLVM to be quick.
/// Each function is made by `frame`, which is given the writer of its share of the parts.
template <class Context>
std::vector<std::size_t> write_in_pieces(Builder& b, const std::string& name, std::size_t count,
                                         const std::function<void(const std::function<void(Context&)>&)>& frame,
                                         const std::function<void(Context&, std::size_t)>& part) {
  constexpr std::size_t piece_size = 500;
  std::vector<std::size_t> functions;
  for (std::size_t next = 0; next < count || functions.empty();) {
    functions.push_back(b.define(name + std::to_string(functions.size()), [&] {
      frame([&](Context& context) {
        while (next < count && b.size() < piece_size) part(context, next++);
      });
    }));
  }
  return functions;
}

}  // namespace qbn::sampling
