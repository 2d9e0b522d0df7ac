#include "compiler/infer/clauses/search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "compiler/infer/circuit/components.h"
#include "compiler/infer/clauses/learner.h"
#include "runtime/random.h"

namespace qbn::clauses {
namespace {

using circuit::Share;
using circuit::Signature;

/// Its variables, and then what is left of its clauses, lie in a stack. Each clause has its size first.
struct Component {
  std::size_t first = 0;
  std::uint32_t variables = 0;
  std::uint32_t words = 0;
  Signature signature;
  bool is_known = false;
  GateId gate = Circuit::never;
};

class Search {
 public:
  Search(const Formula& formula, const Decomposition& tree, circuit::Meter& meter)
      : formula_(formula),
        meter_(meter),
        circuit_(formula.circuit),
        learner_(formula.size()),
        leaders_(formula.size()),
        slots_(formula.size()),
        uses_(2 * formula.size()),
        free_gates_(formula.size(), Circuit::never) {
    for (Lit lit = 0; lit < 2 * formula.size(); ++lit)
      keys_.push_back({runtime::derive_key(1, lit), runtime::derive_key(2, lit)});
    // The narrower the tree is, the more it counts beside the conflicts. The formula is SharpSAT-TD's.
    const auto size = static_cast<double>(std::ranges::count(formula.is_gone, false));
    const double weight =
        std::min(1e7, 100 * std::exp(std::min(size / static_cast<double>(tree.width + 1), 40.0)) / size);
    const double deepest = tree.depths.empty() ? 1 : 1 + std::ranges::max(tree.depths);
    for (Var var = 0; var < formula.size(); ++var)
      ranks_.push_back(weight * (1 - tree.depths[var] / deepest) + (formula.is_outer[var] ? 1e12 : 0));
  }

  Circuit run() {
    for (const Clause& clause : formula_.clauses) learner_.add(clause);
    if (formula_.is_impossible || !learner_.propagate()) return std::move(circuit_);
    for (Var var = 0; var < formula_.size(); ++var) {
      if (!formula_.is_gone[var]) stack_.push_back(var);
    }
    Component whole{0, static_cast<std::uint32_t>(stack_.size())};
    for (const Clause& clause : formula_.clauses) {
      stack_.push_back(clause.size());
      stack_.insert(stack_.end(), clause.begin(), clause.end());
    }
    top_ = stack_.size();
    whole.words = top_ - whole.variables;
    left_.resize(whole.words + 1);
    gates_ = formula_.certain;
    gates_.push_back(conjoin(whole, {}));
    circuit_.root = circuit_.add(Circuit::And, gates_);
    return std::move(circuit_);
  }

 private:
  static constexpr std::uint32_t alone = ~0U;
  [[nodiscard]] std::span<const Var> variables_of(const Component& own) const {
    return {stack_.data() + own.first, own.variables};
  }
  [[nodiscard]] std::span<const Lit> clauses_of(const Component& own) const {
    return {stack_.data() + own.first + own.variables, own.words};
  }

  Var leader_of(Var var) {
    while (leaders_[var] != var) var = leaders_[var] = leaders_[leaders_[var]];
    return var;
  }

  /// Copies what is left of the clauses, and joins the variables of each.
  std::span<const Lit> shorten(const Component& parent) {
    for (const Var var : variables_of(parent)) leaders_[var] = var, slots_[var] = alone;
    const std::int8_t* values = learner_.values();
    Lit* out = left_.data();
    const std::span words = clauses_of(parent);
    for (const Lit *word = words.data(), *end = word + words.size(); word != end;) {
      const Lit* next = word + 1 + *word;
      Lit* kept = out + 1;
      bool holds = false;
      while (++word != next) {
        holds |= values[*word] > 0;
        *kept = *word;
        kept += values[*word] == 0 ? 1 : 0;
      }
      if (holds) continue;
      *out = kept - out - 1;
      Var leader = leader_of(var_of(out[1]));
      for (out += 2; out != kept; ++out) {
        const Var other = leader_of(var_of(*out));
        leaders_[std::max(leader, other)] = std::min(leader, other);
        leader = std::min(leader, other);
      }
    }
    work_ += parent.variables + parent.words / 3;
    return {left_.data(), out};
  }

  /// Pushes the components that `parent` has fallen into, and the gates of its variables that are in none.
  void split(const Component& parent) {
    const std::span left = shorten(parent);
    const std::size_t first = components_.size();
    for (const Var var : variables_of(parent)) leaders_[var] = leaders_[leaders_[var]];
    for (std::size_t at = 0; at < left.size(); at += 1 + left[at]) {
      std::uint32_t& slot = slots_[leaders_[var_of(left[at + 1])]];
      if (slot == alone) slot = components_.size(), components_.emplace_back();
      Signature sum;
      for (const Lit lit : left.subspan(at + 1, left[at])) sum.low += keys_[lit].low, sum.high += keys_[lit].high;
      Component& own = components_[slot];
      own.signature.low += (sum.low ^ (sum.low >> 32U)) * (sum.high | 1U);
      own.signature.high += (sum.high ^ (sum.high >> 29U)) * ((sum.low >> 17U) | (sum.low << 47U) | 1U);
      own.words += 1 + left[at];
    }
    for (const Var var : variables_of(parent)) {
      if (const std::uint32_t slot = slots_[leaders_[var]]; slot != alone) {
        ++components_[slot].variables;
      } else {
        gates_.push_back(learner_.is_open(2 * var) ? free_gate(var)
                                                   : formula_.leaves[2 * var + (learner_.is_true(2 * var) ? 0 : 1)]);
      }
    }
    bool are_known = true;
    for (Component& own : std::span(components_).subspan(first)) {
      const std::optional<GateId> known = cache_.find(own.signature);
      if (known) std::tie(own.is_known, own.gate) = std::pair(true, *known);
      if (!known) own.first = std::exchange(top_, top_ + own.variables + own.words);
      are_known = are_known && known;
      work_ += 5;
    }
    if (!are_known) hand_out(parent, left, first);
  }

  /// Fills in the variables and clauses of the components from `first` on.
  void hand_out(const Component& parent, std::span<const Lit> left, std::size_t first) {
    if (stack_.size() < top_) stack_.resize(2 * top_);
    ends_.clear();
    for (const Component& own : std::span(components_).subspan(first))
      ends_.push_back(own.is_known ? nullptr : &stack_[own.first]);
    for (const Var var : variables_of(parent)) {
      const std::uint32_t slot = slots_[leaders_[var]];
      if (slot != alone && ends_[slot - first] != nullptr) *ends_[slot - first]++ = var;
    }
    if (ends_.size() == 1) return void(std::ranges::copy(left, ends_[0]));
    for (std::size_t at = 0; at < left.size();) {
      Lit*& end = ends_[slots_[leaders_[var_of(left[at + 1])]] - first];
      const std::size_t next = at + 1 + left[at];
      for (; end != nullptr && at < next; ++at) *end++ = left[at];
      at = next;
    }
  }

  GateId either(Var var, std::array<GateId, 2> both) {
    return circuit_.add(formula_.is_outer[var] ? Circuit::Or : Circuit::InnerOr, both);
  }

  GateId free_gate(Var var) {
    GateId& gate = free_gates_[var];
    return gate != Circuit::never ? gate : gate = either(var, {formula_.leaves[2 * var], formula_.leaves[2 * var + 1]});
  }

  GateId conjoin(const Component& parent, Share share) {
    const std::array before{components_.size(), gates_.size(), top_, cached_.size()};
    split(parent);
    // A small component is quick to fail, and spares compiling the large ones.
    std::ranges::sort(std::span(components_).subspan(before[0]), {},
                      [](const Component& own) { return std::tuple(!own.is_known, own.variables, own.signature.low); });
    bool possible = true;
    double done = 0;
    for (std::size_t i = before[0], end = components_.size(); i < end && possible; ++i) {
      const Component own = components_[i];
      const Share part = share.part(std::exchange(done, done + own.variables), own.variables, parent.variables);
      possible = gates_.emplace_back(own.is_known ? own.gate : solve(own, part)) != Circuit::never;
    }
    for (; !possible && cached_.size() > before[3]; cached_.pop_back()) cache_.forget(cached_.back());
    const GateId gate = circuit_.add(Circuit::And, std::span(gates_).subspan(before[1]));
    components_.resize(before[0]);
    gates_.resize(before[1]);
    top_ = before[2];
    return gate;
  }

  Lit choose(const Component& own) {
    if (++decisions_ % 128 == 0) {
      for (float& each : learner_.activity) each = each < 1e-3F ? 0 : each / 2;
      work_ += formula_.size() / 16;
    }
    for (const Var var : variables_of(own)) uses_[2 * var] = uses_[2 * var + 1] = 0;
    const std::span words = clauses_of(own);
    for (std::size_t at = 0; at < words.size(); at += 1 + words[at]) {
      for (const Lit lit : words.subspan(at + 1, words[at])) ++uses_[lit];
    }
    work_ += own.variables + own.words / 2;
    constexpr float per_conflict = 30;
    Var best = 0;
    double most = -1;
    for (const Var var : variables_of(own)) {
      const double score = ranks_[var] + uses_[2 * var] + uses_[2 * var + 1] + per_conflict * learner_.activity[var];
      if (score > most) std::tie(most, best) = std::pair(score, var);
    }
    return 2 * best + (uses_[2 * best] >= uses_[2 * best + 1] ? 0 : 1);
  }

  GateId solve(const Component& own, Share share) {
    meter_.add(static_cast<double>(std::exchange(work_, 0) + std::exchange(learner_.work, 0) + 20),
               circuit_.bytes() + 4.0 * static_cast<double>(stack_.size()) + 50.0 * static_cast<double>(cached_.size()),
               share.start);
    if (learner_.level() == circuit::deepest_search) throw circuit::Stopped{};
    const Lit first = choose(own);
    const bool one_is_enough = !formula_.is_outer[var_of(first)] && !formula_.is_weighted &&
                               std::ranges::none_of(variables_of(own), [&](Var var) { return formula_.has_leaf(var); });
    std::array both{Circuit::never, Circuit::never};
    for (Lit side = 0; side < 2 && !(one_is_enough && both[0] != Circuit::never); ++side) {
      learner_.decide(first ^ side);
      learner_.recall();
      learner_.propagate() ? void(both.at(side) = conjoin(own, share.part(side, 1, 2))) : learner_.learn();
      learner_.backtrack(learner_.level() - 1);
    }
    const GateId gate = either(var_of(first), both);
    cache_.add(cached_.emplace_back(own.signature), gate);
    return gate;
  }

  const Formula& formula_;
  circuit::Meter& meter_;
  Circuit circuit_;
  Learner learner_;
  circuit::ComponentCache cache_;
  std::vector<Signature> cached_;  ///< In order, to forget them by.
  std::vector<Signature> keys_;    ///< Random, by literal.
  std::vector<double> ranks_;      ///< By variable: what favours it, whatever the search has met.

  std::vector<std::uint32_t> stack_;
  std::size_t top_ = 0;
  std::vector<Component> components_;
  std::vector<GateId> gates_;

  // For splitting.
  std::vector<Lit> left_;
  std::vector<Var> leaders_;          ///< Disjoint sets, each led by its lowest variable.
  std::vector<std::uint32_t> slots_;  ///< By leader: its place among the components.
  std::vector<Lit*> ends_;

  std::vector<std::uint32_t> uses_;  ///< By literal.
  std::vector<GateId> free_gates_;
  std::uint64_t decisions_ = 0;
  std::uint64_t work_ = 0;
};

}  // namespace

Circuit search(const Formula& formula, const Decomposition& tree, circuit::Meter& meter) {
  return Search(formula, tree, meter).run();
}

}  // namespace qbn::clauses
