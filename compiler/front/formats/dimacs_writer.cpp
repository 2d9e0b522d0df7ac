#include <fmt/format.h>

#include <map>

#include "compiler/front/formats/dimacs.h"
#include "compiler/front/formats/writing.h"
#include "compiler/infer/logic/cnf.h"
#include "compiler/support/text.h"

namespace qbn {

std::string write_dimacs(const Network& network) {
  require_static(network, "DIMACS");
  const bool weighted = first_quasi_node(network) == nullptr;
  const FactorGraph graph = lower_for_search(network, weighted ? Reading::Probabilities : Reading::Possibilities);
  Cnf cnf = to_cnf(graph, weighted, true);

  // The nodes get the first numbers. One whose bit is a negation, or is taken, gets a new bit that equals it.
  std::vector<Bit> numbers(cnf.bits + 1);
  Bit count = 0;
  std::string names;
  std::vector<std::vector<Bit>> numbers_of_nodes;
  const auto declare = [&](Bit bit, const std::string& name, Location location) {
    if (name.find_first_of("\r\n") != std::string::npos || trim(name) != name)
      fail(location, "DIMACS cannot hold the name '{}'", name);
    if (bit < 0 || numbers[bit] != 0) {
      cnf.clauses.insert(cnf.clauses.end(), {{-bit, ++cnf.bits}, {bit, -cnf.bits}});
      bit = cnf.bits;
      numbers.push_back(0);
    }
    names += fmt::format("c {} {}\n", numbers_of_nodes.back().emplace_back(numbers[bit] = ++count), name);
  };
  for (const NodeId id : network.all_nodes()) {
    const Node& node = network.nodes[id];
    numbers_of_nodes.emplace_back();
    if (node.states() == 2 && node.domain->find("false") && node.domain->find("true")) {
      declare(cnf.states[id][node.domain->name(0) == "true" ? 0 : 1], node.name, node.location);
      continue;
    }
    for (State state = 0; state < node.states(); ++state)
      declare(cnf.states[id][state], fmt::format("{}={}", node.name, node.domain->name(state)), node.location);
  }
  for (Bit bit = 1; bit <= cnf.bits; ++bit) numbers[bit] = numbers[bit] != 0 ? numbers[bit] : ++count;
  const auto number_of = [&](Bit bit) { return bit > 0 ? numbers[bit] : -numbers[-bit]; };

  const bool projects = !network.projection.empty();
  std::string text = fmt::format("c t {}\n{}p cnf {} {}\n",
                                 weighted   ? "wmc"
                                 : projects ? "pmc"
                                            : "mc",
                                 names, count, cnf.clauses.size());
  if (projects) {
    text += "c p show";
    for (const NodeId node : network.projection) text += fmt::format(" {}", fmt::join(numbers_of_nodes[node], " "));
    text += " 0\n";
  }
  std::map<Bit, std::array<double, 2>> weights;
  if (weighted) weights[1] = {1, 1};
  for (const auto& [bit, factor, cell] : cnf.weights) {
    weights.try_emplace(std::abs(number_of(bit)), std::array{1.0, 1.0}).first->second.at(number_of(bit) > 0 ? 1 : 0) *=
        graph.factors[factor].weights[cell];
  }
  for (const auto& [number, both] : weights)
    text += fmt::format("c p weight {0} {1} 0\nc p weight -{0} {2} 0\n", number, both[1], both[0]);
  for (const std::vector<Bit>& clause : cnf.clauses) {
    for (const Bit bit : clause) text.append(fmt::format_int(number_of(bit)).c_str()).push_back(' ');
    text += "0\n";
  }
  return text;
}

}  // namespace qbn
