// The minimal sets of events that make a gate hold, as zero-suppressed diagrams (Rauzy, 1993; Minato, 1993). They are
// counted, and the likeliest are found, without listing the others.
#pragma once

#include "compiler/infer/circuit/solutions.h"
#include "compiler/infer/diagram/diagram.h"

namespace qbn::diagram {

class CutSets {
 public:
  /// Throws Stopped if the meter does.
  CutSets(std::vector<Module> modules, circuit::Meter& meter);

  /// From size 0.
  [[nodiscard]] std::vector<circuit::Count> count_by_size() const;

  struct Set {
    std::vector<Variable> events;  ///< Rising.
    double probability;
  };
  /// `probabilities` are by variable. Of equally likely sets, the smaller come first.
  [[nodiscard]] std::vector<Set> likeliest(std::span<const double> probabilities, std::uint64_t count) const;

 private:
  /// Here a vertex is the sets of its low edge, and those of its high edge with its level added. `no` has no sets, and
  /// `yes` only the empty one.
  std::vector<Module> families_;
};

}  // namespace qbn::diagram
