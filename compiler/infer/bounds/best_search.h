// The best assignments of a network that is too wide to eliminate. There is an answer and a bound whenever it stops.
//
// The work goes in rounds of growing length. Each bounds the whole with larger mini-buckets, improves the incumbent by
// local search, and goes on with branch and bound. That looks at first only for an assignment close to the bound, which
// rules out far more than a poor incumbent would. Each time that it finds none, the bound falls, and it asks for less.
#pragma once

#include "compiler/infer/bounds/branch_and_bound.h"
#include "compiler/infer/bounds/local_search.h"
#include "compiler/infer/bounds/neighbourhood.h"
#include "runtime/interrupt.h"

namespace qbn::bounds {

class BestSearch {
 public:
  /// The evidence with the maximised nodes in the given states, or bounds on it. It is for sums that are too wide here.
  using Sum = std::function<Result::Bounds(std::span<const State> states)>;

  /// The Task must outlive it. `order` is a good order of the Problem's free variables, or empty.
  BestSearch(const Task& task, elimination::Problem problem, std::span<const Variable> order, Sum sum);

  /// Goes on until it has done so many seconds of work in all. It always gets as far as a first bound. Returns
  /// whether there is no more to do.
  bool run(double seconds, runtime::Deadline deadline = {});

  /// False if it has met no possible assignment, and has not shown that there is none.
  bool read(Result& result) const;
  /// In the Problem's own states, or null.
  [[nodiscard]] const Incumbents::World* best() const {
    return incumbents_.ranked().empty() ? nullptr : incumbents_.ranked().begin()->second;
  }

 private:
  double score_sums(const LogNetwork& network);
  [[nodiscard]] bool has_started() const { return round_until_ > 0; }
  void start_round();
  void start_tree();
  void grow_tree();
  void search_locally();

  const Task& task_;
  elimination::Problem problem_;
  Sum sum_;
  Incumbents incumbents_;
  BranchAndBound tree_;
  std::optional<LocalSearch> local_;
  NeighbourhoodSearch neighbourhoods_;
  std::array<double, 2> local_turns_{};  ///< The time that either has had, with less counted while it gains.
  LogNetwork root_;
  double cells_at_start_ = 0;     ///< The root's, when the searches last began from it.
  double bound_ = -impossible;    ///< On the assignments that have not been met.
  double step_ = 1;               ///< How far below that the tree looks.
  double unproved_ = impossible;  ///< The most that any assignment may be worth whose sum was not exact.
  bool is_done_ = false;
  double round_ = 0;  ///< Its length. This and the next two are in seconds of work.
  double local_until_ = 0;
  double round_until_ = 0;
};

}  // namespace qbn::bounds
