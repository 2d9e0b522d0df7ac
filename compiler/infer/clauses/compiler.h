// From a FactorGraph to a circuit by way of clauses. Simplifying and decomposing can each cost more than an easy
// search, so they are done in rounds, each with more effort than the last, and a search has its try after each.
#pragma once

#include <optional>

#include "compiler/infer/clauses/decomposition.h"
#include "compiler/infer/clauses/simplify.h"

namespace qbn::clauses {

class Compiler {
 public:
  explicit Compiler(Formula formula) : formula_(std::move(formula)) {}

  /// Throws Stopped if the meter does. It may then be called again, and keeps the rounds that it has finished.
  Circuit run(circuit::Meter& meter);
  [[nodiscard]] bool has_hidden() const { return formula_.has_hidden; }

 private:
  Formula formula_;
  int rounds_ = 0;
  std::optional<Decomposition> tree_;  ///< Once this round has simplified.
};

}  // namespace qbn::clauses
