// Turns what a Plan has computed for one row into that case's answer, in the network's own states.
#pragma once

#include <functional>
#include <limits>
#include <optional>

#include "compiler/infer/elimination/count_reader.h"

namespace qbn::elimination {

class Reader {
 public:
  Reader(const Task& task, const Plan& plan);

  /// `cells` are the row's states in the Problem's columns, as the network numbers them.
  void read(const Machine& machine, int row, std::span<const State> cells, const Draws& draws, Result& result) const;

 private:
  /// A contraction that eliminated something: given the later variables, it can choose those.
  struct Decision {
    struct Stride {
      Variable variable;
      std::int32_t a;
      std::int32_t b;
    };
    const Schedule::Contraction* step;
    std::vector<Stride> known;
    std::vector<std::int32_t> a{0};  ///< Each option's offset into the one operand,
    std::vector<std::int32_t> b{0};  ///< and into the other.
  };

  struct Trace;

  void find_decisions();
  void find_joint_places();
  [[nodiscard]] State target_state(Variable target, std::span<const State> free, std::span<const State> cells) const;
  void read_marginals(const double* results, std::span<const State> cells, std::vector<double>& values) const;
  void read_joint(const double* results, std::span<const State> cells, std::vector<double>& values) const;

  const Task& task_;
  const Plan& plan_;
  std::vector<std::uint32_t> places_;  ///< Of each result cell among the values.
  std::vector<std::pair<Variable, std::uint32_t>>
      certain_;  ///< Targets that are not free, and their places or strides.
  std::optional<CountReader> counts_;
  std::vector<Decision> decisions_;  ///< In the order in which they are made.
};

}  // namespace qbn::elimination
