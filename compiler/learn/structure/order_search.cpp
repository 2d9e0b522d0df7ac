#include "compiler/learn/structure/order_search.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "compiler/learn/structure/parent_sets.h"
#include "runtime/parallel.h"
#include "runtime/random.h"

namespace qbn::learn {
namespace {

/// Equivalent graphs differ by less than this.
constexpr double rounding = 1e-5;

class OrderSearch {
 public:
  OrderSearch(const Sample& sample, const Arcs& arcs, const Search& search)
      : search_(search),
        size_(sample.columns.size()),
        scores_(sample),
        team_(search.threads),
        places_(size_),
        chosen_(size_),
        users_(size_),
        is_queued_(size_) {
    lists_.reserve(size_);
    for (std::size_t node = 0; node < size_; ++node) {
      std::vector<bool> forbidden(size_);
      for (const NodeId parent : arcs.forbidden[node]) forbidden[parent] = true;
      lists_.emplace_back(scores_, NodeId(node), arcs.required[node], std::move(forbidden)).propose(arcs.start[node]);
    }
    sort_like(arcs.start);
    // The required arcs come first, where the two disagree.
    sort_like(arcs.required, false);
    grow();
  }

  Dag run() {
    constexpr int patience = 4;
    const int most_rounds = 200;
    for (int round = 0, idle = 0; round < most_rounds && idle < patience && !search_.deadline.has_passed(); ++round) {
      const double before = total_;
      for (std::size_t node = 0; node < size_; ++node) enqueue(NodeId(node));
      is_kicking_ = false;
      descend();
      is_kicking_ = true;
      for (std::size_t i = 0; i < kicks_for_a_node * size_ && round >= 2 && !search_.deadline.has_passed(); ++i) kick();
      sort_like(graph());
      grow();
      idle = total_ > before + rounding ? 0 : idle + 1;
      search_.progress(1 - std::pow(0.9, round + 1));
    }
    return graph();
  }

 private:
  using Set = ParentSets::Set;
  static constexpr std::size_t kicks_for_a_node = 2;

  double uniform() { return runtime::uniform_at(search_.seed, draws_++); }
  std::size_t below(std::size_t count) { return static_cast<std::size_t>(uniform() * static_cast<double>(count)); }
  [[nodiscard]] const Set& set_of(NodeId node) const { return lists_[node].sets[chosen_[node]]; }

  [[nodiscard]] Dag graph() const {
    Dag dag(size_);
    for (std::size_t node = 0; node < size_; ++node) {
      const ParentSets::Parents& parents = set_of(NodeId(node)).parents;
      dag[node].assign(parents.begin(), parents.end());
      std::ranges::sort(dag[node]);
    }
    return dag;
  }

  /// Takes an order that the graph allows, and otherwise a random one, or the present one.
  void sort_like(const Dag& dag, bool at_random = true) {
    std::vector<std::size_t> nodes(size_);
    std::iota(nodes.begin(), nodes.end(), 0);
    for (double& place : at_random ? places_ : std::span<double>()) place = uniform();
    std::ranges::sort(nodes, {}, [&](std::size_t node) { return places_[node]; });
    std::ranges::fill(places_, 0);
    double count = 0;
    const auto put = [&](const auto& self, std::size_t node) -> void {
      if (places_[node] > 0) return;
      for (const NodeId parent : dag[node]) self(self, parent);
      places_[node] = ++count / static_cast<double>(size_ + 1);
    };
    for (const std::size_t node : nodes) put(put, node);
  }

  /// Scores more sets, and then gives each node its best.
  void grow() {
    const Dag dag = graph();
    for (std::size_t node = 0; node < size_; ++node) {
      for (const NodeId parent : dag[node]) {
        lists_[node].note_likely(parent);
        lists_[parent].note_likely(NodeId(node));
        for (const NodeId spouse : dag[node]) lists_[parent].note_likely(spouse);
      }
    }
    team_.share(size_, [&](std::size_t node) {
      if (!runtime::should_stop() && !search_.deadline.has_passed()) lists_[node].grow(chosen_[node]);
    });
    runtime::poll();
    total_ = 0;
    for (std::vector<NodeId>& users : users_) users.clear();
    for (std::size_t node = 0; node < size_; ++node) {
      const NodeId id(node);
      for (const Set& set : lists_[node].sets) {
        for (const NodeId parent : set.parents) {
          if (users_[parent].empty() || users_[parent].back() != id) users_[parent].push_back(id);
        }
      }
      chosen_[node] = options_of(id, id).without.value_or(0);
      total_ += set_of(id).score;
    }
  }

  /// A node's best sets if `other` comes before it, and if not. One that needs `other` has none without.
  struct Options {
    std::optional<std::uint32_t> with;
    std::optional<std::uint32_t> without;
  };
  [[nodiscard]] Options options_of(NodeId node, NodeId other) const {
    Options options;
    const double place = places_[node];
    for (std::uint32_t i = 0; const Set& set : lists_[node].sets) {
      const auto is_allowed = [&](NodeId parent) { return parent == other || places_[parent] < place; };
      if (std::ranges::all_of(set.parents, is_allowed)) {
        if (std::ranges::count(set.parents, other) == 0) return {options.with, i};
        if (!options.with) options.with = i;
      }
      ++i;
    }
    return options;
  }

  /// What changes when the moving node passes another on its way to the front.
  struct Change {
    double place;
    double gain;
    NodeId node;
    std::uint32_t before;  ///< The sets of `node` before and after.
    std::uint32_t after;
  };

  struct Room {
    double low = 0;
    double high = 1;
  };

  /// Lists the changes from the back, and returns the places that the required arcs allow.
  Room list_changes(NodeId node) {
    changes_.clear();
    Room room{.low = 1};
    std::vector<Set>& sets = lists_[node].sets;
    for (std::uint32_t i = 0, last = 0; i < sets.size() && room.low > 0; ++i) {
      double need = 0;
      for (const NodeId parent : sets[i].parents) need = std::max(need, places_[parent]);
      if (need >= room.low) continue;
      if (i > 0) changes_.push_back({room.low, sets[i].score - sets[last].score, node, last, i});
      sets[i].is_wanted |= !is_kicking_;
      room.low = need;
      last = i;
    }
    for (const NodeId user : users_[node]) {
      const auto [with, without] = options_of(user, node);
      if (!with) continue;
      std::vector<Set>& theirs = lists_[user].sets;
      if (!without) room.high = std::min(room.high, places_[user]);
      const std::uint32_t before = without.value_or(*with);
      changes_.push_back({places_[user], theirs[*with].score - theirs[before].score, user, before, *with});
    }
    std::ranges::stable_sort(changes_, std::greater{}, &Change::place);
    return room;
  }

  /// To one of the best places, or to any. True if the score has risen.
  bool move(NodeId node, bool anywhere) {
    const Room room = list_changes(node);
    Room best;
    double best_gain = -std::numeric_limits<double>::infinity();
    double gain = 0;
    for (std::size_t i = 0, ties = 0; i <= changes_.size(); ++i) {
      const Room gap{std::max(room.low, i < changes_.size() ? changes_[i].place : 0),
                     std::min(room.high, i > 0 ? changes_[i - 1].place : 1)};
      gain += i > 0 && !anywhere ? changes_[i - 1].gain : 0;
      if (gap.low >= gap.high || gain < best_gain - rounding) continue;
      if (gain > best_gain + rounding) best_gain = gain, ties = 0;
      if (below(++ties) == 0) best = gap;
    }
    const double place = best.low + uniform() * (best.high - best.low);
    if (place <= best.low || place >= best.high || std::isinf(best_gain)) return false;
    const double before = total_;
    log_.push_back({node, places_[node], chosen_[node]});
    places_[node] = place;
    const std::size_t first = log_.size();
    std::uint32_t own = 0;
    for (const Change& change : changes_) {
      if (change.node != node) choose(change.node, place < change.place ? change.after : change.before);
      if (change.node == node && place < change.place) own = change.after;
    }
    choose(node, own);
    if (!anywhere && total_ < before + rounding) return false;
    for (const Undo& changed : std::span(log_).subspan(first)) {
      for (const NodeId parent : lists_[changed.node].sets[changed.chosen].parents) enqueue(parent, node);
      for (const NodeId parent : set_of(changed.node).parents) enqueue(parent, node);
      enqueue(changed.node, node);
    }
    return true;
  }

  void choose(NodeId node, std::uint32_t set) {
    if (set == chosen_[node]) return;
    log_.push_back({node, places_[node], chosen_[node]});
    total_ += lists_[node].sets[set].score - set_of(node).score;
    chosen_[node] = set;
  }

  void enqueue(NodeId node, std::optional<NodeId> unless = {}) {
    if (is_queued_[node] || node == unless) return;
    is_queued_[node] = true;
    queue_.push_back(node);
  }

  void descend() {
    for (; !queue_.empty(); queue_.pop_front()) {
      is_queued_[queue_.front()] = false;
      move(queue_.front(), false);
    }
    runtime::poll();
  }

  NodeId random_neighbour(NodeId node) {
    const ParentSets::Parents& parents = set_of(node).parents;
    std::vector<NodeId> near(parents.begin(), parents.end());
    std::ranges::copy_if(users_[node], std::back_inserter(near),
                         [&](NodeId user) { return std::ranges::count(set_of(user).parents, node) > 0; });
    return near.empty() ? node : near[below(near.size())];
  }

  void kick() {
    log_.clear();
    const double before = total_;
    constexpr std::size_t most_moved = 6;
    std::vector moved{NodeId(below(size_))};
    for (std::size_t more = below(most_moved); more > 0; --more)
      moved.push_back(random_neighbour(moved[below(moved.size())]));
    for (const NodeId node : moved) move(node, true);
    for (const NodeId node : moved) enqueue(node);
    descend();
    if (total_ > before - rounding) return;
    for (; !log_.empty(); log_.pop_back()) {
      places_[log_.back().node] = log_.back().place;
      chosen_[log_.back().node] = log_.back().chosen;
    }
    total_ = before;
  }

  struct Undo {
    NodeId node;
    double place;
    std::uint32_t chosen;
  };

  const Search& search_;
  std::size_t size_;
  FamilyScores scores_;
  runtime::Team team_;
  std::vector<ParentSets> lists_;
  std::vector<double> places_;         ///< Between 0 and 1, so that a move shifts no other node.
  std::vector<std::uint32_t> chosen_;  ///< Among each node's sets.
  Dag users_;                          ///< The nodes that have each in some set.
  double total_ = 0;
  bool is_kicking_ = false;  ///< Most kicks are undone, so the sets that they meet are not worth growing.
  std::uint64_t draws_ = 0;
  std::vector<Change> changes_;
  std::vector<Undo> log_;
  std::deque<NodeId> queue_;
  std::vector<bool> is_queued_;
};

}  // namespace

Dag search_orders(const Sample& sample, const Arcs& arcs, const Search& search) {
  return OrderSearch(sample, arcs, search).run();
}

}  // namespace qbn::learn
