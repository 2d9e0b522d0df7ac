#include "compiler/infer/decision/planner.h"

#include <tsl/robin_map.h>

#include <cmath>
#include <deque>
#include <numeric>
#include <utility>

#include "compiler/infer/decision/lookahead.h"
#include "runtime/random.h"

namespace qbn::decision {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

class Planner {
 public:
  Planner(const Pomdp& pomdp, ValueFunction& values, std::span<const Belief> start)
      : pomdp_(pomdp), values_(values), ahead_(pomdp, values), pruned_at_(values.blocks.count()) {
    for (std::int32_t block = 0; block < std::ssize(pruned_at_); ++block) {
      for (std::size_t point = 0; point < values.points(block).size(); ++point)
        known_[key_of(values.points(block)[point].belief)] = &nodes_.emplace_back(Node{block, point});
    }
    for (const Belief& belief : start) roots_.push_back({belief});
  }

  [[nodiscard]] double seconds() const { return ahead_.seconds; }
  [[nodiscard]] double bytes() const { return bytes_; }
  /// The work that was done when the policy last got noticeably better.
  double improved_at = 0;

  /// False if the bounds have met everywhere.
  bool run_trial() {
    if (roots_.empty()) return false;
    const std::size_t turn = ++trials_ % roots_.size();
    Root& root = roots_[turn];
    Node& node = node_for(root.belief);
    const double lower = back_up(node);
    if (lower - root.lower > 1e-4 * std::abs(lower)) std::tie(root.lower, improved_at) = std::pair(lower, seconds());
    if (bounds_meet(lower, node.upper)) {
      std::swap(root, roots_.back());
      roots_.pop_back();
      return true;
    }
    // A trial aims at this share of the gap. Long trials find good policies much sooner than short ones.
    constexpr double aim = 0.05;
    descend(node, aim * (node.upper - lower), uniform() >= 0.5);
    return true;
  }

 private:
  struct Root {
    Belief belief;
    double lower = -infinity;
  };
  struct Node {
    std::int32_t block;  ///< Only a start can lie across blocks, and then it has a belief of its own.
    std::size_t point;
    Belief own;
    std::vector<double> uppers;  ///< By action. They stay bounds however old they are.
    double upper = infinity;
    std::uint64_t trial = 0;  ///< The last that came by.
  };
  /// What has been worked out at a node during one visit.
  using Prospects = std::vector<std::optional<Prospect>>;

  double uniform() { return runtime::uniform_at(0, draws_++); }
  const Belief& belief_at(const Node& node) {
    return node.block < 0 ? node.own : values_.points(node.block)[node.point].belief;
  }

  Node& node_for(const Belief& belief) {
    Node*& known = known_[key_of(belief)];
    if (known != nullptr) return *known;
    const std::int32_t block = values_.blocks.of(belief);
    bytes_ += static_cast<double>(sizeof(Belief::value_type) * belief.size() + sizeof(double) * pomdp_.actions +
                                  2 * sizeof(Node));
    ahead_.seconds += 30e-9 * static_cast<double>(belief.size());
    return *(known = &nodes_.emplace_back(block < 0 ? Node{block, 0, belief} : Node{block, values_.add_point(belief)}));
  }

  Prospect& prospect(const Node& node, State action, Prospects& prospects) {
    std::optional<Prospect>& own = prospects[action];
    return own ? *own : own.emplace(ahead_.prospect(belief_at(node), action));
  }

  double upper_of(const Node& node, const Prospect& prospect) {
    // An action that changes nothing is worth no more than doing it for ever, or else something else is better.
    const auto& branches = prospect.branches;
    if (branches.empty() || branches[0].belief.size() != belief_at(node).size()) return ahead_.upper(prospect);
    const std::uint64_t key = key_of(belief_at(node));
    double leaves = 1;
    for (const Prospect::Branch& branch : branches) {
      if (key_of(branch.belief, branch.probability) != key) return ahead_.upper(prospect);
      leaves -= ahead_.discount * branch.probability;
    }
    return prospect.reward / std::max(leaves, 1 - ahead_.discount);
  }

  /// The action with the highest upper bound. Only those that lead are looked at again.
  State most_promising(Node& node, Prospects& prospects) {
    if (node.uppers.empty()) {
      for (const bool is_allowed : pomdp_.allowed(belief_at(node)))
        node.uppers.push_back(is_allowed ? infinity : -infinity);
    }
    for (std::vector<bool> is_fresh(pomdp_.actions);;) {
      const auto action = static_cast<State>(std::ranges::max_element(node.uppers) - node.uppers.begin());
      double& upper = node.uppers[action];
      if (!is_fresh[action]) {
        upper = std::min(upper, upper_of(node, prospect(node, action, prospects)));
        is_fresh[action] = true;
        continue;
      }
      node.upper = upper;
      if (node.block < 0) return action;
      double& known = values_.points(node.block)[node.point].upper;
      node.upper = known = std::min(known, upper);
      return action;
    }
  }

  /// Returns the lower bound.
  double back_up(Node& node) {
    runtime::poll();
    Prospects prospects(pomdp_.actions);
    most_promising(node, prospects);
    // Across blocks, the stored plans would each take for granted where they start.
    const double before = node.block < 0 ? -infinity : ahead_.lower(belief_at(node)).value;
    std::vector<State> actions(pomdp_.actions);
    std::iota(actions.begin(), actions.end(), 0);
    std::ranges::stable_sort(actions, std::greater{}, [&](State action) { return node.uppers[action]; });
    double lower = before;
    State best = unobserved;
    for (const State action : actions) {
      if (node.uppers[action] <= lower) break;
      const double own = ahead_.lower(prospect(node, action, prospects));
      if (own > lower) std::tie(lower, best) = std::pair(own, action);
    }
    if (node.block < 0 || best == unobserved || lower - before <= 1e-13 * std::abs(lower)) return lower;
    const std::size_t states = values_.blocks.members(node.block).size();
    values_.add_vector(node.block, best, ahead_.vector_of(node.block, best, prospect(node, best, prospects)));
    std::size_t& count = pruned_at_[node.block];
    const std::size_t vectors = values_.vectors(node.block);
    if (vectors > 2 * count + 32) {
      for (const auto& point : values_.points(node.block))
        ahead_.seconds += 0.2e-9 * static_cast<double>(point.belief.size() * vectors);
      values_.prune(node.block);
      bytes_ += 3.0 * sizeof(double) * static_cast<double>(states) *
                (static_cast<double>(values_.vectors(node.block)) - static_cast<double>(count));
      count = values_.vectors(node.block);
    }
    return lower;
  }

  /// It goes on while the gap, with its discount, is above `tolerated`.
  void descend(Node& root, double tolerated, bool follows_policy) {
    constexpr std::size_t deepest = 2000;
    constexpr double straying = 0.15;
    std::vector<Node*> path{&root};
    for (root.trial = trials_; path.size() < deepest;) {
      Node& node = *path.back();
      Prospects prospects(pomdp_.actions);
      const bool follows = follows_policy && node.block >= 0 && uniform() >= straying;
      State action = follows ? values_.action(ahead_.lower(belief_at(node)).vector, belief_at(node)[0].first)
                             : most_promising(node, prospects);
      tolerated /= ahead_.discount;
      std::vector<Prospect::Branch>& branches = prospect(node, action, prospects).branches;
      std::vector<double> excess;
      for (const auto& branch : branches)
        excess.push_back(std::max(
            ahead_.upper(branch.belief) - ahead_.lower(branch.belief).value - branch.probability * tolerated, 0.0));
      if (excess.empty() || !(std::ranges::max(excess) > 0)) break;
      Prospect::Branch& next = branches[runtime::pick(excess, uniform())];
      for (auto& entry : next.belief) entry.second /= next.probability;
      Node& child = node_for(next.belief);
      if (std::exchange(child.trial, trials_) == trials_) break;
      path.push_back(&child);
    }
    for (; path.size() > 1; path.pop_back()) back_up(*path.back());
  }

  const Pomdp& pomdp_;
  ValueFunction& values_;
  Lookahead ahead_;
  std::vector<Root> roots_;  ///< Those at which the bounds have not met.
  std::deque<Node> nodes_;
  tsl::robin_map<std::uint64_t, Node*> known_;
  std::vector<std::size_t> pruned_at_;  ///< By block: the vectors that were left.
  double bytes_ = 0;
  std::size_t trials_ = 0;
  std::uint64_t draws_ = 0;
};

}  // namespace

bool bounds_meet(double lower, double upper) {
  return upper - lower <= 1e-10 * std::max(std::abs(lower), std::abs(upper));
}

void improve(const Pomdp& pomdp, ValueFunction& values, std::span<const Belief> start, runtime::Deadline deadline,
             double memory, const std::function<void(double)>& progress) {
  constexpr double least_seconds = 0.05;
  constexpr double most_seconds = 3;
  Planner planner(pomdp, values, start);
  const double time = deadline.left();
  const auto goes_on = [&] {
    if (deadline.is_set()) return !deadline.has_passed();
    return planner.seconds() < std::clamp(4 * planner.improved_at, least_seconds, most_seconds);
  };
  while (goes_on() && planner.bytes() < memory && planner.run_trial()) {
    if (deadline.is_set()) progress(1 - deadline.left() / time);
  }
}

}  // namespace qbn::decision
