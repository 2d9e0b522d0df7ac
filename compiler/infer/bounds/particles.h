// Draws worlds and weighs the evidence by sequential Monte Carlo, with mini-buckets as the proposal.
//
// Variables get their states in the reverse of the order of elimination. Each particle goes on in every state, weighted
// by what the messages expect of the rest. Particles that agree on all that still matters merge, and only if there are
// still too many are the light ones thinned out, without bias (Fearnhead and Clifford, 2003). What survives is a graph
// of very many worlds. Their weights as they truly are add up to a lower bound, and walks back through it are samples.
#pragma once

#include "compiler/infer/bounds/mini_buckets.h"

namespace qbn::bounds {

class Particles {
 public:
  /// After `forward`, which gave `log_total`, for a network whose variables are all summed. It takes the tables.
  Particles(const LogNetwork& network, MiniBuckets& buckets, double log_total);

  /// One run. Threads may make several at once.
  struct Graph {
    struct Arc {
      std::uint32_t from;  ///< The first arc into the particle that it comes from.
      State state;
      float chance;  ///< Otherwise the next arc is tried.
    };
    std::vector<Arc> arcs;
    std::uint32_t last = 0;
    double log_estimate = impossible;
    double log_found = impossible;
  };
  /// `guide` is a world whose particle is never thinned out, or is empty.
  void run(std::size_t width, std::span<const State> guide, std::uint64_t key, Graph& graph) const;

  static constexpr std::size_t block = 256;
  /// Fills `states`, by variable and then world, with a block of worlds of a run that found any. `tally` gets, by
  /// variable and then state, how many worlds each state would have on average.
  void draw(const Graph& graph, std::uint64_t key, std::span<State> states, std::span<double> tally) const;

  /// For each particle of a run, counted as work.
  [[nodiscard]] double seconds() const { return seconds_; }
  [[nodiscard]] double bytes() const;

 private:
  struct Term {
    Scope context;
    std::vector<double> weights;  ///< By the context's states and then the variable's.
  };
  /// Where a particle holds a variable's state while later ones depend on it.
  struct Field {
    std::uint32_t word = 0;
    std::uint32_t shift = 0;
    std::uint64_t mask = 0;
  };
  struct Layer {
    Variable variable;
    std::vector<Variable> forgotten;  ///< Those that matter no more after it.
  };
  class Beam;

  void order_layers(const std::vector<std::uint8_t>& is_uncertain);
  void place_fields();

  const LogNetwork& net_;
  double log_total_;
  std::vector<std::vector<Term>> terms_;  ///< By variable.
  std::vector<Layer> layers_;
  std::vector<Variable> exact_;  ///< Nothing is split below these, so they are drawn afterwards. Last first.
  std::vector<Field> fields_;
  std::size_t words_ = 1;
  std::vector<std::size_t> first_state_;
  double seconds_ = 0;
};

}  // namespace qbn::bounds
