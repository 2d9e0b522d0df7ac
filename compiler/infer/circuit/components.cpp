#include "compiler/infer/circuit/components.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "runtime/random.h"

namespace qbn::circuit {
namespace {

/// Facts are summed, so the order in which they are met does not matter.
void note(Signature& signature, std::uint64_t subject, std::uint64_t fact) {
  signature.low += runtime::mix(runtime::mix(2 * subject + 1) + fact);
  signature.high += runtime::mix(runtime::mix(2 * subject + 2) ^ fact);
}

constexpr std::uint64_t constraint_subject = 1ULL << 60U;
constexpr std::uint64_t factor_subject = 1ULL << 61U;

}  // namespace

Splitter::Splitter(const FactorGraph& graph, const Propagator& state, bool weighted)
    : variables(graph.sizes.size()),
      graph_(graph),
      state_(state),
      factors_of_(weighted ? graph.sizes.size() : 0),
      variable_seen_(graph.sizes.size()),
      constraint_seen_(state.constraint_count()),
      factor_seen_(graph.factors.size()) {
  std::iota(variables.begin(), variables.end(), 0);
  for (std::uint32_t f = 0; f < graph.factors.size() && weighted; ++f) {
    if (graph.factors[f].learnt.empty() &&
        std::ranges::all_of(graph.factors[f].weights, [](double weight) { return weight == 0 || weight == 1; }))
      continue;
    factors.push_back(f);
    for (const Variable variable : graph.factors[f].scope) factors_of_[variable].push_back(f);
  }
  whole_ = {0, static_cast<std::uint32_t>(variables.size()), 0, static_cast<std::uint32_t>(factors.size())};
}

void Splitter::reach(Variable variable) {
  if (std::exchange(variable_seen_[variable], round_) != round_) variables.push_back(variable);
}

void Splitter::reach_or_note(Variable variable, std::uint64_t& context) {
  if (state_.size(variable) > 1) reach(variable);
  context = context * (graph_.sizes[variable] + 1) + (state_.size(variable) > 1 ? 0 : state_.first(variable) + 1);
}

void Splitter::visit(Variable variable, Signature& signature) {
  std::uint64_t subject = variable;
  for (const std::uint64_t word : state_.bits(variable))
    note(signature, std::exchange(subject, subject + (1ULL << 32U)), word);
  for (const Propagator::Arc& arc : state_.arcs(variable)) {
    if (state_.size(arc.other) > 1) reach(arc.other);
  }
  work += 2 + state_.arcs(variable).size() / 4 + state_.watches(variable).size() / 4;
  for (const auto& [id, is_input, states] : state_.watches(variable)) {
    if (!state_.is_open(id) || constraint_seen_[id] == round_) continue;
    const bool is_table = state_.is_table(id);
    if (!is_table && state_.truth({variable, states}) != Propagator::Truth::Open) continue;
    constraint_seen_[id] = round_;
    std::uint64_t context = 0;
    for (const Literal literal : state_.scope(id)) {
      if (is_table) {
        reach_or_note(literal.variable, context);
      } else if (state_.truth(literal) == Propagator::Truth::Open) {
        reach(literal.variable);
      } else if (state_.truth(literal) == Propagator::Truth::True) {
        // Open logic has at most one true input, and perhaps a true output, which comes last.
        context += literal.variable == state_.scope(id).back().variable ? 1ULL << 32U : 1;
      }
    }
    work += state_.scope(id).size();
    note(signature, constraint_subject + id, context);
  }
  if (factors_of_.empty()) return;
  for (const std::uint32_t f : factors_of_[variable]) {
    if (std::exchange(factor_seen_[f], round_) == round_) continue;
    factors.push_back(f);
    // With the search's look at whether it is settled, and its leaf if it is.
    work += 4 + 2 * graph_.factors[f].scope.size();
    std::uint64_t context = 0;
    for (const Variable member : graph_.factors[f].scope) reach_or_note(member, context);
    note(signature, factor_subject + f, context);
  }
}

void Splitter::split(Component parent) {
  ++round_;
  work += parent.end_variable - parent.first_variable;
  for (std::uint32_t i = parent.first_variable; i < parent.end_variable; ++i) {
    const Variable start = variables[i];
    if (state_.size(start) == 1 || variable_seen_[start] == round_) continue;
    Component part{.first_variable = static_cast<std::uint32_t>(variables.size()),
                   .first_factor = static_cast<std::uint32_t>(factors.size())};
    reach(start);
    for (std::size_t next = part.first_variable; next < variables.size(); ++next)
      visit(variables[next], part.signature);
    part.end_variable = variables.size();
    part.end_factor = factors.size();
    components.push_back(part);
  }
}

std::size_t ComponentCache::place(Signature signature) const {
  std::size_t at = signature.low & (entries_.size() - 1);
  while (entries_[at].gate != empty && entries_[at].signature != signature) at = (at + 1) & (entries_.size() - 1);
  return at;
}

std::optional<GateId> ComponentCache::find(Signature signature) const {
  const GateId gate = entries_[place(signature)].gate;
  return gate < 0 ? std::nullopt : std::optional(gate);
}

void ComponentCache::forget(Signature signature) {
  GateId& gate = entries_[place(signature)].gate;
  if (gate != empty) gate = forgotten;
}

void ComponentCache::add(Signature signature, GateId gate) {
  constexpr double most_bytes = 1.5e9;
  if (std::exchange(entries_[place(signature)], {signature, gate}).gate != empty) return;
  if (3 * ++count_ < 2 * entries_.size()) return;
  const bool grows = 3.0 * sizeof(Entry) * static_cast<double>(entries_.size()) < most_bytes;
  const std::vector<Entry> old = std::exchange(entries_, std::vector<Entry>(entries_.size() * (grows ? 2 : 1)));
  count_ = 0;
  for (const Entry& entry : old) {
    if (grows && entry.gate >= 0) entries_[place(entry.signature)] = entry, ++count_;
  }
}

}  // namespace qbn::circuit
