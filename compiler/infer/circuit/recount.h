// Counts a circuit's solutions again and again, for one row of evidence after another. A few choices leave most gates
// as they were, or cut them off, so only the rest take any arithmetic on big integers.
#pragma once

#include "compiler/infer/circuit/solutions.h"

namespace qbn::circuit {

/// For one thread. The circuit must outlive it.
class Recounter {
 public:
  explicit Recounter(const Circuit& circuit);

  /// The row's nodes are shown ones.
  Count count(Row row);

 private:
  enum Mark : std::uint8_t { Same, Changed, Needed, Zero };
  struct Lists {
    std::vector<std::uint32_t> starts;
    std::vector<GateId> gates;
    [[nodiscard]] std::span<const GateId> of(GateId gate) const {
      return {gates.data() + starts[gate], gates.data() + starts[gate + 1]};
    }
  };

  void work_out(GateId gate, Count& count);

  const Circuit& circuit_;
  Lists parents_;
  Lists children_;            ///< Without the leaves of ANDs, which can only make those zero.
  std::vector<Count> usual_;  ///< With no evidence. Empty if they would take too much memory.
  std::vector<Count> own_;    ///< Of the gates that are needed.
  std::vector<Mark> marks_;
  Count product_;
};

}  // namespace qbn::circuit
