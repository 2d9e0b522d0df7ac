#include "compiler/driver/tools/assertions.h"

#include <fmt/format.h>

#include <optional>

#include "compiler/infer/circuit/compile.h"
#include "compiler/infer/circuit/solutions.h"
#include "compiler/infer/logic/conflict.h"
#include "compiler/infer/logic/sat_solver.h"
#include "compiler/support/text.h"

namespace qbn {

std::vector<Diagnostic> refute(Network network, const Assertion& assertion, double memory) {
  const auto failure = [&](std::string_view reason) -> std::vector<Diagnostic> {
    return {{Severity::Error, assertion.location, fmt::format("{} fails: {}", assertion.text, reason)}};
  };
  network.observations.push_back({assertion.condition, assertion.location, "the assertion's condition"});
  if (!assertion.count) {
    const std::optional<Conflict> conflict = find_conflict(network, false);
    if (!conflict) return {};
    std::vector<Diagnostic> report =
        failure(fmt::format("no solution meets {}", fmt::join(conflict->evidence, " and ")));
    report.insert(report.end(), conflict->reasons.begin(), conflict->reasons.end());
    return report;
  }
  if (*assertion.count == "0") {
    const auto solution = SatSolver(lower_for_search(network, Reading::Possibilities)).solution();
    if (!solution) return {};
    std::vector<std::string> states;
    for (const NodeId node : network.all_nodes()) states.push_back(describe(network, {{node}}, {{(*solution)[node]}}));
    return failure(fmt::format("one solution is {}", listing(states)));
  }
  const std::optional<circuit::Circuit> circuit = circuit::compile(network, {}, {memory}).circuit;
  if (!circuit) {
    throw Error(Status::Limit, assertion.location,
                fmt::format("the circuit for this count is past the limit of {} that --memory sets, or too deep",
                            bytes_text(memory)));
  }
  const std::string count = circuit::count_solutions(*circuit).str();
  return count == *assertion.count ? std::vector<Diagnostic>{} : failure(fmt::format("the count is {}", count));
}

}  // namespace qbn
