// The options of the command line, as plain data. docs/command-line.md explains each.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace qbn {

/// A node's position in its model. It reads as an index, but no index becomes one by accident.
class NodeId {
 public:
  NodeId() = default;
  explicit NodeId(std::size_t index) : index_(static_cast<std::uint32_t>(index)) {}
  operator std::uint32_t() const { return index_; }

 private:
  std::uint32_t index_ = 0;
};

/// A state's position among those of its node.
using State = std::int32_t;
constexpr State unobserved = -1;

/// Called now and then during long work, on the caller's thread, with the share that is done or 0 if
/// that is not known. Returning false stops the work with Status::Cancelled.
using Progress = std::function<bool(double)>;

enum class Engine : std::uint8_t { Auto, Interpreter, Jit };

enum class Method : std::uint8_t { Exact, Ancestral, Weighted, Gibbs, Neural, NeuralWeighted, Policy, NeuralLocal };

/// The defaults are those of Oku's experiment.
struct NeuralParameters {
  double beta = 2;            ///< The inverse temperature.
  double gamma = 0.95;        ///< How slowly error signals fade.
  double epsilon = 0.0001;    ///< Added to each probability before its logarithm is taken.
  bool random_order = false;  ///< Each cycle visits the neurons in a new order, and not from upstream down.
};

/// Cases, or time steps, that are in memory.
struct CaseTable {
  std::string name = "data";  ///< For messages.
  std::vector<NodeId> nodes;  ///< Of the columns.
  std::size_t rows = 0;
  std::vector<State> cells;         ///< By row and then column.
  std::vector<std::size_t> lines;   ///< By row, for messages; if there are none, the rows count from 1.
  std::vector<std::size_t> starts;  ///< The first row of each sequence, if there may be several.
  std::uint64_t first_row = 0;      ///< For a part of a larger table, whose rows then draw the same samples.
  /// A cell of `one_of(k)` says that its node is in one of the states `sets[k]`.
  std::vector<std::vector<State>> sets;
  std::vector<double> weights;  ///< For `fit`: how many times each row counts, unless it is once.

  [[nodiscard]] static constexpr State one_of(std::size_t set) { return unobserved - 1 - static_cast<State>(set); }
  [[nodiscard]] std::span<const State> row(std::size_t r) const {
    return std::span(cells).subspan(r * nodes.size(), nodes.size());
  }
};

struct Request {
  std::vector<std::string> queries;        ///< "count" or "marginals(a, b)"; they replace the model's own.
  std::vector<std::string> only;           ///< Each is a node, or a list such as "a,x[1,2]"; "x" stands for all of x.
  std::string data;                        ///< A CSV file of cases, or "-".
  std::shared_ptr<const CaseTable> table;  ///< In place of a file.
  std::vector<std::string> keep;           ///< Each is a column of the file, or a list such as "a,b".
  std::string by;                      ///< The file's column, or list of them, that says which sequence a row is in.
  std::optional<std::uint64_t> steps;  ///< To add after the data, or the most in a trial.
  std::optional<Method> method;        ///< By default Exact, or Policy for an agent.
  std::optional<std::uint64_t> samples;
  std::optional<std::uint64_t> cycles;
  std::optional<std::uint64_t> limit;  ///< On solutions.
  std::optional<std::uint64_t> top;    ///< 1 best assignment, or 10 causes, unless it is set.
  std::uint64_t trials = 100;
  std::string until;  ///< A condition that ends a trial.
  std::uint64_t seed = 0;
  std::optional<int> chains;
  NeuralParameters neural;
  std::optional<double> memory;  ///< Bytes; by default half of the machine's.
  Engine engine = Engine::Auto;
  int threads = 1;
  Progress progress;
  std::string encoding;  ///< Of the file, by a name that iconv knows; by default UTF-8.
  /// An option that no question has a use for is a wrong call. These count as given even at their defaults.
  std::vector<std::string> given;
  std::optional<double> time;  ///< Seconds for each case. The answer may then be an estimate, with bounds.
  std::string policy;          ///< A file from `save_policy`, to act by in place of planning.
  std::string save_policy;
  std::string predict;  ///< The one node to answer about. Its column is no evidence.
};

/// See docs/learning.md.
struct FitOptions {
  bool refit = false;
  double prior = 1;
  std::optional<int> starts;  ///< By default 5 if some node is hidden, and otherwise 1.
  int rounds = 500;           ///< From each start.
  double tolerance = 1e-9;    ///< It stops when three rounds gain less than this share of the objective.
  int folds = 0;
  std::string target;
  std::string weight;  ///< The file's column that says how many times each row counts.
};

/// What steers `learn`, beside the FitOptions. See docs/tables.md.
struct StructureOptions {
  std::vector<std::string> ignore;   ///< Each is a column, or a list such as "a,b".
  std::vector<std::string> require;  ///< Each is an arc such as "a->b", or a list of them.
  std::vector<std::string> forbid;
  std::string from;   ///< The file of a model, whose nodes and arcs are the start.
  int bootstrap = 0;  ///< How many resamples measure the strength of each arc.
};

struct BuildOptions {
  std::string name;                  ///< Every name in the header starts with it.
  std::vector<std::string> inputs;   ///< As Request::only.
  std::vector<std::string> outputs;  ///< Likewise; by default all nodes.
  std::string target;                ///< A triple such as "aarch64-linux-gnu"; by default this machine's.
  std::string cpu;                   ///< "native" or LLVM's name for one; by default any of the target's.
  std::optional<double> memory;
};

struct BuiltModel {
  std::string object;
  std::string header;
};

enum class Stage : std::uint8_t { Graph, Program, Llvm, Assembly };

}  // namespace qbn
