// The conditions under which the expression in hand is used. In `if act > 5 then good[act - 5] else …`, the index need
// only be in range where they hold.
#pragma once

#include <optional>

#include "compiler/ir/expr.h"

namespace qbn::elaborate {

class Guards {
 public:
  /// Its conditions hold for as long as it lives.
  class Scope {
   public:
    explicit Scope(Guards& guards) : all_(guards.all_), size_(all_.size()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { all_.resize(size_); }

    void add(ExprPtr condition, bool holds) { all_.push_back({std::move(condition), holds}); }
    /// That the node is in one of those states, which must outlive it.
    void add(NodeId node, std::span<const State> states) { all_.push_back({nullptr, true, node, states}); }

   private:
    struct Guard {
      ExprPtr condition;
      bool holds = true;
      NodeId node;
      std::span<const State> states;
    };
    friend Guards;

    std::vector<Guard>& all_;
    std::size_t size_;
  };

  /// The values that `expr` can have where they hold, in order. Nothing if that would take long to find out.
  [[nodiscard]] std::optional<std::vector<double>> values_of(const Expr& expr) const;

 private:
  std::vector<Scope::Guard> all_;
};

}  // namespace qbn::elaborate
