#include "compiler/infer/logic/conflict.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>

#include "compiler/infer/logic/sat_solver.h"
#include "compiler/ir/rows.h"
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
  return std::visit(
      Overloaded{
          [&](const Table& table) {
            std::vector<std::string> allowed;
            for (State state = 0; state < node.states(); ++state) {
              if (table.probabilities[static_cast<std::size_t>(row) * node.states() + state] > 0)
                allowed.push_back(node.domain->name(state));
            }
            return note(table.rows[row], fmt::format("this row lets {} be only {}", node.name, listing(allowed)));
          },
          [&](const NoisyMax& noisy) {
            constexpr std::array kinds{"OR", "gate", "noisy-MAX"};
            return note(node.location,
                        fmt::format("the {} {} takes part", kinds.at(static_cast<std::size_t>(noisy.kind)), node.name));
          },
          [&](const SparseTable&) { return note(node.location, fmt::format("the table of {} takes part", node.name)); },
          [&](const Function&) {
            return note(node.location, fmt::format("the definition of {} takes part", node.name));
          }},
      node.distribution);
}

bool is_in_library(Location location) { return location.source != nullptr && location.source->is_library; }

/// Whether `labelled` gave it a text of its own, in place of what is written or the state that it fixes.
bool has_label(const Network& network, const Observation& observation) {
  const auto fixed = fixed_state(*observation.condition);
  return !observation.text.starts_with(observation.location.text()) &&
         !(fixed && observation.text == describe(network, {{fixed->first}}, {{fixed->second}}));
}

/// What the user wrote that a library's nodes rest on: the places of labels, and the rows that can give a node the
/// state that the `evidence` has for it. For the parser those are the rules for the root and for the words.
std::vector<Diagnostic> grounds_outside_library(const Network& network, std::span<const Observation> evidence) {
  std::vector<Diagnostic> notes;
  std::set<std::string_view> labels;
  const bool has_library = std::ranges::any_of(network.nodes, is_in_library, &Node::location);
  for (const Observation& each : has_library ? network.observations : evidence) {
    if (has_label(network, each) && !is_in_library(each.location) && labels.insert(each.text).second)
      notes.emplace_back(Severity::Note, each.location, "it must hold that " + each.text);
  }
  for (const Observation& each : evidence) {
    const auto fixed = fixed_state(*each.condition);
    if (!fixed || has_label(network, each)) continue;
    const Node& node = network.nodes[fixed->first];
    if (!is_in_library(node.location) || !std::holds_alternative<Table>(node.distribution)) continue;
    for (std::size_t row = 0; row < row_count(node); ++row) {
      if (row_of(node, row)[fixed->second] > 0 && !is_in_library(location_of_row(node, row)))
        notes.emplace_back(Severity::Note, location_of_row(node, row), each.text + " can come from here");
    }
  }
  return notes;
}

/// `network` is the `model` with only the evidence of a conflict.
std::vector<Diagnostic> reasons_in(const Network& network, const Network& model) {
  SatSolver solver(lower_for_search(network, Reading::Possibilities, relevant_nodes(network, {})), [&](Rule rule) {
    if (rule.origin.kind != Origin::Kind::Node) return std::optional<Rule>();
    return std::optional(Rule{
        rule.origin, std::holds_alternative<Table>(network.nodes[rule.origin.index].distribution) ? rule.row : -1});
  });
  std::vector<Diagnostic> reasons;
  std::vector<Rule> rules = solver.minimal_conflict(quick_effort).value_or(std::vector<Rule>{});
  const auto is_of_library = [&](Rule rule) { return is_in_library(network.nodes[rule.origin.index].location); };
  const auto is_library_line = [&](Rule rule) {
    return is_of_library(rule) &&
           (rule.row < 0 || is_in_library(location_of_row(network.nodes[rule.origin.index], rule.row)));
  };
  // The user can do nothing about a library's lines, and without them its nodes' other rows make no argument.
  if (rules.empty() || std::ranges::any_of(rules, is_library_line)) {
    std::erase_if(rules, is_of_library);
    reasons = grounds_outside_library(model, network.observations);
  }
  for (const Rule& rule : rules) {
    Diagnostic reason = reason_for(network.nodes[rule.origin.index], rule.row);
    // One written row can stand for several combinations of parents.
    if (reasons.empty() || to_text(reason) != to_text(reasons.back())) reasons.push_back(std::move(reason));
  }
  if (constexpr std::size_t most_shown = 12; reasons.size() > most_shown) {
    reasons[most_shown] = {
        Severity::Note, {}, fmt::format("and so do {} more rows and nodes", reasons.size() - most_shown)};
    reasons.erase(reasons.begin() + most_shown + 1, reasons.end());
  }
  return reasons;
}

}  // namespace

std::optional<Conflict> find_conflict(const Network& network, bool quickly) {
  // Observations with the same label are one piece of evidence, which goes by the first of them.
  std::map<std::string_view, std::size_t> labels;
  std::vector<std::size_t> firsts;
  for (const Observation& each : network.observations)
    firsts.push_back(has_label(network, each) ? labels.try_emplace(each.text, firsts.size()).first->second
                                              : firsts.size());
  SatSolver solver(lower_for_search(network, Reading::Possibilities, relevant_nodes(network, {})), [&](Rule rule) {
    if (rule.origin.kind == Origin::Kind::Observation)
      rule.origin.index = static_cast<std::uint32_t>(firsts[rule.origin.index]);
    return rule.origin.kind == Origin::Kind::Node ? std::nullopt : std::optional(Rule{rule.origin});
  });
  const auto rules = solver.minimal_conflict(quickly ? std::optional(quick_effort) : std::nullopt);
  if (!rules) return std::nullopt;
  Network reduced{.nodes = network.nodes, .order = network.order};
  Conflict conflict;
  for (const Rule& rule : *rules) {
    if (rule.origin.kind == Origin::Kind::Observation) {
      conflict.evidence.push_back(reduced.observations.emplace_back(network.observations[rule.origin.index]).text);
      for (std::size_t i = rule.origin.index + 1; i < firsts.size() && labels.contains(conflict.evidence.back()); ++i) {
        if (firsts[i] == rule.origin.index) reduced.observations.push_back(network.observations[i]);
      }
    } else {
      conflict.evidence.emplace_back(
          reduced.potentials.emplace_back(network.potentials[rule.origin.index]).location.text().substr(0, 80));
    }
  }
  conflict.reasons = reasons_in(reduced, network);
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
