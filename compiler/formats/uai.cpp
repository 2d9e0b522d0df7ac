#include "compiler/formats/uai.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "compiler/formats/scanner.h"
#include "compiler/formats/writing.h"
#include "compiler/graph/probabilities.h"
#include "compiler/support/limits.h"

namespace qbn {
namespace {

constexpr Scanner::Syntax syntax{.punctuation = "", .line_comment = "#"};

/// Succeeds if the factors are the tables of a Bayesian network, but for rounding.
bool adopt_as_tables(Network& network) {
  if (network.potentials.size() != network.nodes.size()) return false;
  Network directed{.nodes = network.nodes, .sources = network.sources};
  std::vector<bool> defined(network.nodes.size());
  for (const auto& [scope, weights, location] : network.potentials) {
    if (defined[scope.back()]) return false;
    defined[scope.back()] = true;
    Node& node = directed.nodes[scope.back()];
    node.parents.assign(scope.begin(), scope.end() - 1);
    Table table{weights, std::vector(weights.size() / node.states(), location)};
    for (std::size_t first = 0; first < weights.size(); first += node.states()) {
      const auto row = std::span(table.probabilities).subspan(first, node.states());
      constexpr double rounding = 2e-6;
      if (std::abs(std::accumulate(row.begin(), row.end(), 0.0) - 1) > rounding) return false;
      normalise_row(row, location);
    }
    node.distribution = std::move(table);
  }
  Report cycles;
  sort_nodes(directed, cycles);
  if (!cycles.failed()) network = std::move(directed);
  return !cycles.failed();
}

void read_factors(Scanner& in, Network& network) {
  for (std::size_t left = in.count("factors", limits::list_length); left > 0; --left) {
    Potential& factor = network.potentials.emplace_back();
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
  }
  for (auto& [scope, weights, location] : network.potentials) {
    location = in.here();
    const std::size_t cells = in.count("cells in a factor", limits::table_cells);
    if (static_cast<double>(cells) != combinations(network, scope))
      fail(location, "this factor needs {} numbers, not {}", combinations(network, scope), cells);
    while (weights.size() < cells) {
      const Location place = in.here();
      if (weights.emplace_back(in.number()) < 0) fail(place, "a weight cannot be negative");
    }
    if (scope.empty()) weights.resize(network.nodes[scope.emplace_back(0)].states(), weights[0]);
  }
  if (!in.at_end()) in.expected("the end of the file");
}

}  // namespace

Network read_uai(const SourcePtr& source, Report& report) {
  Scanner in(*source, syntax);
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
  read_factors(in, network);
  if (is_bayes && adopt_as_tables(network)) return network;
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

std::vector<UaiCase> read_uai_evidence(const Source& source, const Network& network) {
  Scanner in(source, syntax);
  std::vector<Location> places;
  std::vector<std::size_t> numbers;
  do {
    places.push_back(in.here());
    numbers.push_back(in.count("a variable, a state or findings", ~0U));
  } while (!in.at_end());

  // The file is one record, or a count and then so many. If both fit, records have a line each.
  const auto starts_line = [&](std::size_t i) {
    return places[i - 1].through(places[i]).text().find_first_of("\r\n") != std::string_view::npos;
  };
  std::vector<std::size_t> starts;
  std::size_t end = 1;
  for (; end < numbers.size() && starts.size() < numbers[0]; end += 1 + 2 * numbers[end]) starts.push_back(end);
  const bool is_many = end == numbers.size() && starts.size() == numbers[0] && !starts.empty();
  const bool is_one = numbers.size() == 1 + 2 * numbers[0];
  if (!is_many && !is_one)
    fail(places[0], "expected {0} pairs of a variable and its state, or else {0} such records", numbers[0]);
  if (is_one && !(is_many && std::ranges::all_of(starts, starts_line))) starts = {0};

  const NameIndex names = index_nodes(network);
  std::vector<UaiCase> cases;
  for (const std::size_t start : starts) {
    UaiCase& own = cases.emplace_back(UaiCase{places[start]});
    for (std::size_t i = start + 1; own.findings.size() < numbers[start]; i += 2) {
      const auto id = names.find(std::to_string(numbers[i]));
      if (!id) fail(places[i], "the model has no variable {}", numbers[i]);
      const Node& node = network.nodes[*id];
      const auto state = node.domain->find(std::to_string(numbers[i + 1]));
      if (!state) fail(places[i + 1], "{}", node.domain->no_such_state(places[i + 1].text(), node.name));
      own.findings.emplace_back(*id, *state);
    }
  }
  return cases;
}

}  // namespace qbn
