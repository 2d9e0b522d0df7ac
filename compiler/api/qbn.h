// What the command line is a client of: load a model, add evidence, and ask.
#pragma once

#include <array>
#include <optional>

#include "compiler/api/answers.h"
#include "compiler/codegen/engine.h"
#include "compiler/data/cases.h"
#include "compiler/elaborate/elaborate.h"
#include "compiler/sampling/neural_parameters.h"

namespace qbn {

struct LoadedModel {
  Network network;
  std::vector<Diagnostic> warnings;
  SourcePtr source;  ///< With the next, what it can be read again from.
  Loading loading;
};

/// Any supported format, gzipped or not. The Error that it throws lists every fault in the file.
LoadedModel load_model(const std::string& path, const Loading& loading = {});
LoadedModel parse_model(SourcePtr source, const Loading& loading = {});

struct WrittenModel {
  std::string text;
  std::vector<Diagnostic> warnings;
};

/// In the format that the extension of `path` gives. What that cannot hold is an Error that names it.
WrittenModel write_model(const Network& network, const std::string& path);

/// Each takes "node=state", or for a likelihood "node=0.2,0.7".
void observe(Network& network, const std::string& finding);
void intervene(Network& network, const std::string& finding);
void add_likelihood(Network& network, const std::string& finding);

enum class Method : std::uint8_t { Exact, Ancestral, Weighted, Gibbs, Neural, NeuralWeighted, Policy };
constexpr std::array<std::string_view, 7> method_names{"exact",  "ancestral",       "weighted", "gibbs",
                                                       "neural", "neural-weighted", "policy"};

struct Request {
  std::vector<std::string> queries;        ///< "count" or "marginals(a, b)"; they replace the model's own.
  std::vector<std::string> only;           ///< Each is a list such as "a,x[1,2]"; "x" stands for all of x.
  std::string data;                        ///< A CSV file of cases, or "-".
  std::shared_ptr<const CaseTable> table;  ///< In place of a file.
  std::vector<std::string> keep;
  std::string by;                      ///< The column that says which sequence a row belongs to.
  std::optional<std::uint64_t> steps;  ///< To add after the data, or the most in a trial.
  std::optional<Method> method;        ///< By default Exact, or Policy for an agent.
  std::optional<std::uint64_t> samples;
  std::optional<std::uint64_t> cycles;
  std::optional<std::uint64_t> limit;  ///< On solutions.
  std::uint64_t top = 1;
  std::uint64_t trials = 100;
  std::string until;  ///< A condition that ends a trial.
  std::uint64_t seed = 0;
  std::optional<int> chains;
  sampling::NeuralParameters neural;
  std::optional<double> memory;  ///< Bytes; by default half of the machine's.
  Engine engine = Engine::Auto;
  int threads = 1;

  [[nodiscard]] bool has_data() const { return !data.empty() || table; }
  [[nodiscard]] bool has_sequences() const { return !by.empty() || (table && !table->starts.empty()); }
  [[nodiscard]] std::unique_ptr<CaseReader> open_data(const Network& network) const;
};

/// Impossible evidence throws, with Status::Impossible; among many cases, only after the rest are answered.
void answer(Network network, const Request& request, Answers& answers);

enum class Stage : std::uint8_t { Graph, Program, Llvm, Assembly };

/// What the first question would be compiled to.
std::string emit(Network network, const Request& request, Stage stage);

}  // namespace qbn
