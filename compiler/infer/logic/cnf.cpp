#include "compiler/infer/logic/cnf.h"

namespace qbn {
namespace {

struct Collector final : ClauseSink {
  void require(std::span<const Bit> clause, std::optional<Rule> /*rule*/) override {
    clauses.emplace_back(clause.begin(), clause.end());
  }
  std::vector<std::vector<Bit>> clauses;
};

}  // namespace

Cnf to_cnf(const FactorGraph& graph, bool weighted, bool separates_rules) {
  Collector sink;
  Cnf cnf{.states = encode(graph, sink, separates_rules)};
  std::vector<Bit> differences;
  for (std::uint32_t f = 0; f < graph.factors.size() && weighted; ++f) {
    const Factor& factor = graph.factors[f];
    for (std::size_t cell = 0; cell < factor.weights.size(); ++cell) {
      if (factor.weights[cell] == 0 || (factor.weights[cell] == 1 && factor.learnt.empty())) continue;
      differences.clear();
      for (std::size_t i = factor.scope.size(), rest = cell; i-- > 0; rest /= graph.sizes[factor.scope[i]])
        differences.push_back(-cnf.states[factor.scope[i]][rest % graph.sizes[factor.scope[i]]]);
      cnf.weights.push_back({differences.size() == 1 ? -differences[0] : -sink.any_of(differences), f, cell});
    }
  }
  cnf.bits = sink.count;
  cnf.clauses = std::move(sink.clauses);
  return cnf;
}

}  // namespace qbn
