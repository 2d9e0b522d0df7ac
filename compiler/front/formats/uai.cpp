#include "compiler/front/formats/uai.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "compiler/front/formats/draft.h"
#include "compiler/front/formats/scanner.h"
#include "compiler/front/formats/uai_agrum.h"
#include "compiler/front/formats/writing.h"
#include "compiler/ir/probabilities.h"
#include "compiler/support/limits.h"

namespace qbn {
namespace {

/// Succeeds if the factors are the tables of a Bayesian network, but for rounding. Otherwise it warns of the cause.
bool adopt_as_tables(Network& network, Location header, Report& report) {
  const auto give_up = [&](Location location, const std::string& cause) {
    report.warn(location, cause + ", so the tables of this BAYES file are read as factors, as in a MARKOV file");
    return false;
  };
  if (network.potentials.size() != network.nodes.size())
    return give_up(
        header, fmt::format("there are {} tables for {} variables", network.potentials.size(), network.nodes.size()));
  Network directed{.nodes = network.nodes, .sources = network.sources};
  std::vector<bool> defined(network.nodes.size());
  std::optional<Diagnostic> scaled;
  for (const auto& [scope, weights, location] : network.potentials) {
    Node& node = directed.nodes[scope.back()];
    if (defined[scope.back()]) return give_up(location, "this is a second table of the variable " + node.name);
    defined[scope.back()] = true;
    node.parents.assign(scope.begin(), scope.end() - 1);
    Table table{weights, std::vector(weights.size() / node.states(), location)};
    for (std::size_t i = 0; i < table.rows.size(); ++i) {
      const auto row = std::span(table.probabilities).subspan(i * node.states(), node.states());
      const double sum = std::accumulate(row.begin(), row.end(), 0.0);
      const auto cause = [&] {
        return fmt::format("row {} of the variable {} adds up to {:.8g}, not 1", i + 1, node.name, sum);
      };
      if (std::abs(sum - 1) > imported_row_tolerance) return give_up(location, cause());
      // Solvers multiply the numbers as they stand, so past this their totals differ visibly from ours.
      constexpr double six_digits = 1e-5;
      if (std::abs(sum - 1) > six_digits && !scaled)
        scaled.emplace(Severity::Warning, location, cause() + "; such rows are scaled, unless the file says MARKOV");
      normalise_imported_row(row, location);
    }
    node.distribution = std::move(table);
  }
  Report cycles;
  sort_nodes(directed, cycles);
  if (cycles.failed()) return give_up(header, "a variable is its own ancestor");
  if (scaled) report.add(*scaled);
  network = std::move(directed);
  return true;
}

/// Returns where each scope is written.
std::vector<Location> read_factors(Scanner& in, Network& network, bool is_bayes) {
  std::vector<Location> scopes;
  for (std::size_t left = in.count("factors", limits::list_length); left > 0; --left) {
    Potential& factor = network.potentials.emplace_back();
    const Location start = in.here();
    for (std::size_t size = in.count("variables in a factor", limits::nodes); size > 0; --size) {
      const Location place = in.here();
      const NodeId node(in.count("a variable", ~0U));
      if (node >= network.nodes.size())
        fail(place, "there is no variable {}: the file has {}", place.text(), network.nodes.size());
      if (std::ranges::count(factor.scope, node) > 0) fail(place, "the variable {} is listed twice", place.text());
      factor.scope.push_back(node);
      if (combinations(network, factor.scope) > limits::table_cells)
        exceed(place, limits::table_cells, "cells in a factor");
    }
    scopes.push_back(in.since(start));
  }
  for (auto& [scope, weights, location] : network.potentials) {
    location = in.here();
    const std::size_t cells = in.count("cells in a factor", limits::table_cells);
    if (static_cast<double>(cells) != combinations(network, scope))
      fail(location, "this factor needs {} numbers, not {}", combinations(network, scope), cells);
    while (weights.size() < cells) {
      const Location place = in.here();
      const double weight = in.number();
      if (weight < (is_bayes ? -imported_cell_tolerance : 0)) fail(place, "a weight cannot be negative");
      weights.push_back(std::max(weight, 0.0));
    }
    if (scope.empty()) weights.resize(network.nodes[scope.emplace_back(0)].states(), weights[0]);
  }
  if (!in.at_end()) in.expected("the end of the file");
  return scopes;
}

}  // namespace

Network read_uai(const SourcePtr& source, Report& report) {
  Scanner in(*source, {.punctuation = "", .line_comment = "#"});
  const Location header = in.here();
  const bool is_bayes = in.accept("bayes");
  if (!is_bayes && !in.accept("markov")) in.expected("'BAYES' or 'MARKOV'");
  Network network{.sources = {source}};
  std::map<State, DomainPtr> domains;
  const std::size_t variables = in.count("variables", limits::nodes);
  if (variables == 0) return network;
  for (std::uint64_t states = 0; network.nodes.size() < variables;) {
    const Location place = in.here();
    const auto size = static_cast<State>(in.count("states", limits::states));
    if (size == 0) fail(place, "a variable needs at least one state");
    states += size;
    if (states > limits::all_states) exceed(place, limits::all_states, "states in all");
    DomainPtr& domain = domains[size];
    if (!domain) domain = numbered_domain(size);
    network.nodes.push_back({std::to_string(network.nodes.size()), place, domain});
  }
  const std::vector<Location> scopes = read_factors(in, network, is_bayes);
  is_bayes ? reorder_agrum_parents(network, scopes, report) : reorder_agrum_factors(network);
  if (is_bayes && adopt_as_tables(network, header, report)) return network;
  // Each node is a uniform root, and a weight undoes that, so that the evidence is the partition function.
  for (const NodeId id : network.all_nodes()) {
    Node& node = network.nodes[id];
    node.distribution = Table{std::vector(node.states(), 1.0 / node.states()), {node.location}};
    network.potentials.push_back({{id}, std::vector<double>(node.states(), node.states()), node.location});
  }
  sort_nodes(network, report);
  return network;
}

std::string write_uai(const Network& network) {
  require_static(network, "UAI");
  require_numbers(network, "UAI");
  std::vector<Potential> factors;
  std::vector<State> sizes;
  for (const NodeId id : network.all_nodes()) {
    const Node& node = network.nodes[id];
    factors.emplace_back(Potential{node.parents, full_table(network, node)}).scope.push_back(id);
    sizes.push_back(node.states());
  }
  factors.insert(factors.end(), network.potentials.begin(), network.potentials.end());
  for (const Observation& observation : network.observations) factors.push_back(as_potential(network, observation));
  std::string text = fmt::format("{}\n{}\n{}\n{}\n", factors.size() == sizes.size() ? "BAYES" : "MARKOV", sizes.size(),
                                 fmt::join(sizes, " "), factors.size());
  for (const Potential& factor : factors)
    text += fmt::format("{} {}\n", factor.scope.size(),
                        fmt::join(std::vector<std::uint32_t>(factor.scope.begin(), factor.scope.end()), " "));
  for (const Potential& factor : factors)
    text +=
        fmt::format("\n{}\n{}", factor.weights.size(), number_lines(factor.weights, sizes[factor.scope.back()], " "));
  return text;
}

}  // namespace qbn
