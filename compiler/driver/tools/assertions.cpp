#include "compiler/driver/tools/assertions.h"

#include <fmt/format.h>

#include <optional>

#include "compiler/infer/circuit/solutions.h"
#include "compiler/infer/logic/conflict.h"
#include "compiler/infer/possibilities.h"
#include "compiler/support/text.h"

namespace qbn {

std::vector<Diagnostic> refute(Network network, const Assertion& assertion, double memory) {
  const auto failure = [&](std::string_view reason) -> std::vector<Diagnostic> {
    return {{Severity::Error, assertion.location, fmt::format("{} fails: {}", assertion.text, reason)}};
  };
  network.observations.push_back({assertion.condition, assertion.location, "the assertion's condition"});
  const std::string expected = assertion.count.value_or("0");
  if (expected == "0") {
    const std::vector<NodeId> nodes = network.all_nodes();
    std::vector<std::string> states;
    bool is_possible = false;
    settle(network, {.shown = nodes}, Need::OneSolution, memory).for_each_solution(nodes, {}, [&](Assignment solution) {
      for (const NodeId node : nodes) states.push_back(describe(network, {{node}}, {{solution[node]}}));
      is_possible = true;
      return false;
    });
    if (is_possible != assertion.count.has_value()) return {};
    if (is_possible) return failure(fmt::format("one solution is {}", listing(states)));
    const Conflict conflict = find_conflict(network, true).value_or(Conflict{{"the evidence"}});
    std::vector<Diagnostic> report =
        failure(fmt::format("no solution meets {}", fmt::join(conflict.evidence, " and ")));
    report.insert(report.end(), conflict.reasons.begin(), conflict.reasons.end());
    return report;
  }
  const Settled settled = settle(network, {}, Need::Circuit, memory, assertion.location);
  const std::string count = settled.circuit ? circuit::count_solutions(*settled.circuit).str() : "";
  return count == expected ? std::vector<Diagnostic>{} : failure(fmt::format("the count is {}", count));
}

}  // namespace qbn
