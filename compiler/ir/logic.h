// Lowers OR, gate and exclusive nodes, and the like in expressions, to Logic.
#pragma once

#include <optional>

#include "compiler/ir/terms.h"

namespace qbn {

class LogicBuilder {
 public:
  LogicBuilder(FactorGraph& graph, TermBuilder& terms) : graph_(graph), terms_(terms) {}

  /// Each returns false, having added nothing, if it is no matter of logic.
  bool define(const Node& node, Variable variable);
  bool require(const Expr& condition);

 private:
  Literal literal(const Expr& condition);
  void add(const Expr& condition, std::optional<Literal> output);
  void add(bool at_most_one, std::vector<Literal> inputs, std::optional<Literal> output);

  FactorGraph& graph_;
  TermBuilder& terms_;
};

}  // namespace qbn
