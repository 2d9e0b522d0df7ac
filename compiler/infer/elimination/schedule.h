// Variable elimination as a list of contractions of two tables each. Marginals come from running it
// backwards: the derivative of the evidence by a table, times that table, is the posterior over its
// variables (Darwiche), so one more pass serves every node.
#pragma once

#include <optional>

#include "compiler/infer/elimination/elimination_order.h"

namespace qbn::elimination {

using TableId = std::int32_t;

struct Schedule {
  struct Table {
    enum class Kind : std::uint8_t { One, Input, Indicator, Result };
    Kind kind = Kind::Result;
    Scope scope;  ///< Free variables only. Until `lay_out`, a result has those eliminated last innermost.
    std::size_t cells = 1;
    std::int32_t source = -1;  ///< The Problem's input or column.
    TableId primal = -1;       ///< A derivative is needed only where this table can be non-zero.
    Variable child = -1;       ///< Of an input that is a function.
  };

  /// `out` is the product of `a` and `b`, with `eliminated` summed out or maximised over.
  struct Contraction {
    TableId out;
    TableId a;
    TableId b;
    Scope eliminated;
    bool maximises = false;

    /// Whether tracing back chooses states for what it eliminates.
    [[nodiscard]] bool decides(Goal goal) const {
      return !eliminated.empty() && (goal == Goal::Samples || (goal == Goal::Best && maximises));
    }
  };

  static constexpr TableId one = 0;

  std::vector<Table> tables;
  std::vector<Contraction> contractions;
  std::size_t forward_count = 0;  ///< The contractions that lead to `evidence`.
  TableId evidence = one;
  /// To be normalised: the marginal of each free target, or the joint of them all.
  std::vector<TableId> results;
  /// For Goal::Counts: which of the Problem's counted factors each result belongs to. In a message
  /// schedule, what the results are to be divided by.
  std::vector<std::size_t> counted;
  TableId total = one;
};

/// "0 ... 0 1 0 ... 0 1 ... 1". A stretch of it as long as the states shows any one state, or all of them for a blank.
std::vector<double> indicator_window(std::size_t states);

/// The products that it takes, with only the zeros of functions skipped.
double terms_of(const Problem& problem, const Schedule& schedule, const Schedule::Contraction& step);
double terms_of(const Problem& problem, const Schedule& schedule);

Schedule make_schedule(const Task& task, const Problem& problem, const EliminationOrder& order);

/// Makes `evidence` the product of all inputs over the Kept variables, unnormalised. For marginals
/// and counts, and only for those, it is further weighed by the input `outer`, if there is one. With
/// `leave_cells_out`, a count is still to be multiplied by its own cell, which can wait until many are summed.
Schedule make_message_schedule(const Task& task, const Problem& problem, const EliminationOrder& order,
                               std::optional<std::size_t> outer, bool leave_cells_out);

}  // namespace qbn::elimination
