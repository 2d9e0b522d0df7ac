#include "compiler/infer/logic/conflict.h"

#include <algorithm>
#include <array>
#include <optional>

#include "compiler/infer/logic/sat_solver.h"
#include "compiler/support/overloaded.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

using Rule = BitSink::Rule;

// Under a second of the solver's time.
constexpr std::uint64_t quick_effort = 5'000'000;

Diagnostic reason_for(const Node& node, std::int32_t row) {
  const auto note = [](Location location, std::string message) {
    return Diagnostic(Severity::Note, location, std::move(message));
  };
  return std::visit(Overloaded{[&](const Table& table) {
                                 std::vector<std::string> allowed;
                                 for (State state = 0; state < node.states(); ++state) {
                                   if (table.probabilities[static_cast<std::size_t>(row) * node.states() + state] > 0)
                                     allowed.push_back(node.domain->name(state));
                                 }
                                 return note(table.rows[row],
                                             fmt::format("this row lets {} be only {}", node.name, listing(allowed)));
                               },
                               [&](const NoisyMax& noisy) {
                                 constexpr std::array kinds{"OR", "gate", "noisy-MAX"};
                                 return note(node.location,
                                             fmt::format("the {} {} takes part",
                                                         kinds.at(static_cast<std::size_t>(noisy.kind)), node.name));
                               },
                               [&](const Function&) {
                                 return note(node.location, fmt::format("the definition of {} takes part", node.name));
                               }},
                    node.distribution);
}

/// `network` has only the evidence of a conflict.
std::vector<Diagnostic> reasons_in(const Network& network) {
  SatSolver solver(lower_for_search(network, Reading::Possibilities, relevant_nodes(network, {})), [&](Rule rule) {
    if (rule.origin.kind != Origin::Kind::Node) return std::optional<Rule>();
    return std::optional(Rule{
        rule.origin, std::holds_alternative<Table>(network.nodes[rule.origin.index].distribution) ? rule.row : -1});
  });
  std::vector<Diagnostic> reasons;
  const std::vector<Rule> rules = solver.minimal_conflict(quick_effort).value_or(std::vector<Rule>{});
  constexpr std::size_t most_shown = 12;
  for (const Rule& rule : std::span(rules).first(std::min(rules.size(), most_shown))) {
    Diagnostic reason = reason_for(network.nodes[rule.origin.index], rule.row);
    // One written row can stand for several combinations of parents.
    if (reasons.empty() || to_text(reason) != to_text(reasons.back())) reasons.push_back(std::move(reason));
  }
  if (rules.size() > most_shown)
    reasons.emplace_back(Severity::Note, Location{},
                         fmt::format("and so do {} more rows and nodes", rules.size() - most_shown));
  return reasons;
}

}  // namespace

std::optional<Conflict> find_conflict(const Network& network, bool quickly) {
  SatSolver solver(lower_for_search(network, Reading::Possibilities, relevant_nodes(network, {})), [](Rule rule) {
    return rule.origin.kind == Origin::Kind::Node ? std::nullopt : std::optional(Rule{rule.origin});
  });
  const auto rules = solver.minimal_conflict(quickly ? std::optional(quick_effort) : std::nullopt);
  if (!rules) return std::nullopt;
  Network reduced{.nodes = network.nodes, .order = network.order};
  Conflict conflict;
  for (const Rule& rule : *rules) {
    if (rule.origin.kind == Origin::Kind::Observation) {
      conflict.evidence.push_back(reduced.observations.emplace_back(network.observations[rule.origin.index]).text);
    } else {
      conflict.evidence.emplace_back(
          reduced.potentials.emplace_back(network.potentials[rule.origin.index]).location.text().substr(0, 80));
    }
  }
  conflict.reasons = reasons_in(reduced);
  return conflict;
}

void throw_impossible(const Network& network, Location location, std::string_view what) {
  constexpr std::size_t most_nodes = 50'000;
  std::optional<Conflict> conflict = network.nodes.size() <= most_nodes ? find_conflict(network, true) : std::nullopt;
  if (!conflict) throw Error(Status::Impossible, location, fmt::format("{}; --query conflict says why", what));
  conflict->reasons.emplace(conflict->reasons.begin(), Severity::Error, location,
                            fmt::format("{}: {}", what, listing(conflict->evidence)));
  throw Error(Status::Impossible, std::move(conflict->reasons));
}

}  // namespace qbn
