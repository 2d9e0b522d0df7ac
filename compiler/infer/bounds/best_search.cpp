#include "compiler/infer/bounds/best_search.h"

#include <algorithm>

#include "compiler/infer/bounds/mini_buckets.h"
#include "compiler/infer/bounds/possible_world.h"

namespace qbn::bounds {

BestSearch::BestSearch(const Task& task, elimination::Problem problem, std::span<const Variable> order, Sum sum)
    : task_(task),
      problem_(std::move(problem)),
      sum_(std::move(sum)),
      incumbents_(problem_.sizes.size(), task.count),
      tree_(task, incumbents_, std::bind_front(&BestSearch::score_sums, this)),
      neighbourhoods_(task),
      root_(problem_, task.roles, order.empty() ? order_for_bounds(problem_, 0) : order) {}

double BestSearch::score_sums(const LogNetwork& network) {
  constexpr double most_cells = 1e5;
  MiniBuckets buckets =
      MiniBuckets::within(network, std::min(most_cells, task_.memory / 4 / MiniBuckets::bytes_per_cell));
  const double seconds = 3 * MiniBuckets::seconds_per_cell * (buckets.cells() + network.cells());
  const double bound = buckets.forward();
  if (buckets.is_exact() || bound <= incumbents_.threshold()) return incumbents_.offer(network, {}, bound), seconds;
  const Incumbents::World world = incumbents_.best_extension(network, {});
  std::vector<State> chosen;
  for (const NodeId node : task_.maximised)
    chosen.push_back(problem_.original(static_cast<Variable>(node), world[node]));
  const auto [lower, upper] = sum_(chosen);
  if (upper > lower) unproved_ = std::max(unproved_, std::min(upper, bound));
  incumbents_.offer(network, {}, lower);
  // A sum that wide takes this long at least.
  return 10 * seconds;
}

void BestSearch::start_tree() {
  if (incumbents_.threshold() != impossible) step_ = std::max(step_, (bound_ - incumbents_.threshold()) / 100);
  // Past half of the gap, a search that fails costs about as much as the one that would end it. With sums there is no
  // local search, so the tree must supply the incumbents.
  const bool aspires = !root_.has_sums() && bound_ - 2 * step_ > incumbents_.threshold() && step_ < 1e9;
  tree_.aspiration = aspires ? bound_ - step_ : impossible;
  tree_.start(root_, bound_);
}

void BestSearch::grow_tree() {
  tree_.expand();
  if (!tree_.is_exhausted()) return;
  is_done_ = tree_.aspiration <= incumbents_.threshold();
  bound_ = std::min(bound_, tree_.aspiration);
  step_ *= 1.5;
  if (!is_done_) start_tree();
}

void BestSearch::search_locally() {
  if (!local_) return;
  LocalSearch& local = *local_;
  const LogNetwork& network = local.network();
  std::vector<State>& best = local.best();
  const double before = network.log_weight(best);
  const bool cycles = local_turns_[0] <= local_turns_[1];
  const double seconds = cycles ? local.cycle(round_ / 20) : neighbourhoods_.improve(network, best);
  tree_.spent += seconds;
  const double after = network.log_weight(best);
  double& turns = local_turns_.at(cycles ? 0 : 1);
  turns = after > before + 1e-7 ? 0.9 * turns : turns + seconds;
  incumbents_.offer(network, best, after);
}

void BestSearch::start_round() {
  const bool is_first = !has_started();
  round_ = is_first ? 40 * MiniBuckets::seconds_per_cell * root_.cells() : 2 * round_;
  // A tenth of the round goes to the bound.
  const int passes = is_first ? 1 : 4;
  const double cells = 0.1 * round_ / MiniBuckets::seconds_per_cell / passes;
  LogNetwork root = root_;
  // The root must keep all that could win, so it is tightened without the tree's aspiration.
  BranchAndBound plain(task_, incumbents_, std::bind_front(&BestSearch::score_sums, this));
  constexpr int sweeps = 200;
  const std::optional<BranchAndBound::Open> open = plain.tighten(root, {sweeps, cells, passes});
  tree_.spent += plain.spent;
  if (!open) return void(is_done_ = true);
  root_ = std::move(root);
  bound_ = std::min(bound_, open->bound);
  tree_.score(root_, open->proposal);
  std::vector<State> start = open->proposal;
  const bool is_lost = incumbents_.ranked().empty() && !is_first;
  if (is_lost) {
    const auto [is_refuted, states] = find_possible_world(root_, round_ / 4);
    if (is_refuted) return void(is_done_ = true);
    if (states) tree_.score(root_, start = *states);
  }
  const bool has_shrunk = is_first || root_.cells() < cells_at_start_ / 2;
  if (has_shrunk) cells_at_start_ = root_.cells();
  if (has_shrunk || bound_ < tree_.aspiration) start_tree();
  if ((has_shrunk || is_lost) && !root_.has_sums()) local_.emplace(root_, start);
  // A short search is mostly a proof. In a long one, a better assignment is the likelier gain.
  local_until_ = tree_.spent + round_ * (round_ < 0.1 ? 0.1 : 0.5);
  round_until_ = tree_.spent + round_;
}

bool BestSearch::run(double seconds, runtime::Deadline deadline) {
  while (!is_done_ && (!has_started() || (tree_.spent < seconds && !deadline.has_passed()))) {
    runtime::poll();
    if (tree_.spent >= round_until_) {
      start_round();
    } else if (local_ && tree_.spent < local_until_) {
      search_locally();
    } else {
      grow_tree();
    }
  }
  return is_done_;
}

bool BestSearch::read(Result& result) const {
  result = {};
  std::vector<std::pair<double, const Incumbents::World*>> ranked(incumbents_.ranked().begin(),
                                                                  incumbents_.ranked().end());
  // Shifting costs rounds a little each time, so the tables as they were given have the last word.
  for (auto& [score, world] : ranked) {
    if (!task_.eliminates_freely()) break;
    score = problem_.log_constant;
    for (const auto& input : problem_.inputs)
      score += std::log(problem_.values[input.first + cell_at(input.scope, *world, problem_.sizes)]);
  }
  std::ranges::stable_sort(ranked, std::greater{}, [](const auto& entry) { return entry.first; });
  for (const auto& [score, world] : ranked) {
    result.log_probabilities.push_back(score);
    for (const NodeId target : task_.targets)
      result.assignments.push_back(problem_.original(static_cast<Variable>(target), (*world)[target]));
  }
  const bool is_proved = is_done_ && unproved_ <= incumbents_.threshold();
  if (ranked.empty()) return is_proved;
  const double best = result.log_evidence = ranked[0].first;
  if (!is_proved) result.bounds = {best, std::max({best, unproved_, is_done_ ? impossible : bound_})};
  return true;
}

}  // namespace qbn::bounds
