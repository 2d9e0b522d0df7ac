#include "compiler/infer/logic/encoding.h"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>

namespace qbn {
namespace {

class Encoder {
 public:
  Encoder(const FactorGraph& graph, BitSink& sink) : graph_(graph), sink_(sink), bits_(graph.sizes.size()) {}

  StateBits run(bool separates_rules) {
    auto logic = graph_.logic.begin();
    for (std::size_t f = 0; f <= graph_.factors.size(); ++f) {
      for (; logic != graph_.logic.end() && logic->factors_before == f; ++logic) add(*logic, separates_rules);
      if (f < graph_.factors.size()) add(graph_.factors[f]);
    }
    return std::move(bits_);
  }

 private:
  // Section 2.3 of Takahashi and Ichisugi: k - 1 bits, none of which holds in the first state.
  const std::vector<Bit>& bits_of(Variable variable) {
    std::vector<Bit>& bits = bits_[variable];
    if (!bits.empty()) return bits;
    bits.resize(graph_.sizes[variable]);
    for (State state = 1; state < graph_.sizes[variable]; ++state) bits[state] = sink_.free_bit(variable, state);
    const std::span others = std::span(bits).subspan(1);
    if (others.size() > 1) sink_.require_at_most_one(others, std::nullopt);
    bits[0] = -any_of(others);
    return bits;
  }

  Bit any_of(std::span<const Bit> bits) {
    return bits.empty() ? -sink_.always() : bits.size() == 1 ? bits[0] : sink_.any_of(bits);
  }

  Bit bit_of(Literal literal) {
    if (2 * std::popcount(literal.states) > graph_.sizes[literal.variable]) return -bit_of(graph_.negated(literal));
    const std::vector<Bit>& bits = bits_of(literal.variable);
    if (std::has_single_bit(literal.states)) return bits[std::countr_zero(literal.states)];
    Bit& known = sets_[{literal.variable, literal.states}];
    std::vector<Bit> members;
    for (std::uint64_t rest = known == 0 ? literal.states : 0; rest != 0; rest &= rest - 1)
      members.push_back(bits[std::countr_zero(rest)]);
    return known != 0 ? known : known = any_of(members);
  }

  [[nodiscard]] bool is_helper(Variable variable) const {
    return static_cast<std::size_t>(variable) >= graph_.declared;
  }

  void add(const Logic& logic, bool separates_rules) {
    std::vector<Bit> inputs;
    for (const Literal input : logic.inputs) inputs.push_back(bit_of(input));
    const BitSink::Rule rule{logic.origin};
    if (!logic.output) return logic.at_most_one ? sink_.require_at_most_one(inputs, rule) : sink_.require(inputs, rule);
    const Bit holds = logic.at_most_one ? sink_.at_most_one(inputs) : any_of(inputs);
    if (!separates_rules || is_helper(logic.output->variable)) {
      bits_[logic.output->variable] =
          logic.output->states == 1 ? std::vector{holds, -holds} : std::vector{-holds, holds};
      return;
    }
    const Bit output = bit_of(*logic.output);
    sink_.require({{output, -holds}}, rule);
    sink_.require({{-output, holds}}, rule);
  }

  // For each combination of the others, the last variable must be in a state that is allowed.
  void add(const Factor& factor) {
    BitSink::Rule rule{factor.origin};
    if (factor.scope.empty()) return factor.weights[0] == 0 ? sink_.require({{-sink_.always()}}, rule) : void();
    std::vector<State> sizes;
    for (const Variable variable : factor.scope) sizes.push_back(static_cast<State>(bits_of(variable).size()));
    const std::vector<Bit>& last = bits_[factor.scope.back()];
    const bool defines_helper = factor.conditional && is_helper(factor.scope.back());
    std::vector<State> digits(factor.scope.size() - 1);
    std::vector<Bit> clause;
    std::size_t row = 0;
    do {
      clause.clear();
      if (!factor.function.empty() && factor.function[row] != unobserved) clause.push_back(last[factor.function[row]]);
      for (std::size_t state = 0; state < last.size() && factor.function.empty(); ++state) {
        if (factor.weights[row * last.size() + state] != 0) clause.push_back(last[state]);
      }
      rule.row = static_cast<std::int32_t>(factor.table_rows.empty() ? row : factor.table_rows[row]);
      ++row;
      if (clause.size() == last.size()) continue;
      // Naming the one state that is out propagates better than listing the others.
      if (clause.size() + 1 == last.size()) clause = {-*std::ranges::mismatch(last, clause).in1};
      for (std::size_t i = 0; i < digits.size(); ++i) clause.push_back(-bits_[factor.scope[i]][digits[i]]);
      sink_.require(clause, defines_helper ? std::nullopt : std::optional(rule));
    } while (next_combination(digits, sizes));
  }

  const FactorGraph& graph_;
  BitSink& sink_;
  StateBits bits_;
  std::map<std::pair<Variable, std::uint64_t>, Bit> sets_;
};

}  // namespace

Bit ClauseSink::always() {
  if (always_ == 0) require({{always_ = ++count}}, std::nullopt);
  return always_;
}

Bit ClauseSink::any_of(std::span<const Bit> bits) {
  const Bit result = ++count;
  std::vector<Bit> some{-result};
  for (const Bit bit : bits) require({{-some.emplace_back(bit), result}}, std::nullopt);
  require(some, std::nullopt);
  return result;
}

Bit ClauseSink::at_most_one(std::span<const Bit> bits) {
  if (bits.size() < 2) return always();
  std::vector<Bit> repeats;
  Bit seen = bits[0];
  for (std::size_t i = 1; i < bits.size(); ++i) {
    repeats.push_back(-any_of({{-seen, -bits[i]}}));
    if (i + 1 < bits.size()) seen = any_of({{seen, bits[i]}});
  }
  return -any_of(repeats);
}

// Each pair of a few bits is forbidden. Then one bit stands for those among the next few.
void ClauseSink::require_at_most_one(std::span<const Bit> bits, std::optional<Rule> rule) {
  constexpr std::size_t few = 8;
  std::vector<Bit> group;
  for (const Bit bit : bits) {
    if (group.size() == few) group = {any_of(group)};
    for (const Bit other : group) require({{-other, -bit}}, rule);
    group.push_back(bit);
  }
}

StateBits encode(const FactorGraph& graph, BitSink& sink, bool separates_rules) {
  return Encoder(graph, sink).run(separates_rules);
}

}  // namespace qbn
