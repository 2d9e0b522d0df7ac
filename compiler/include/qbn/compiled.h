// Questions that are compiled once and answered many times. Their code is freed with their last copy.
//
// Inputs are states by position, with `unobserved` for a blank; any other number out of range is an
// Error. Impossible evidence gives minus infinity, with NaN or `unobserved` as the outputs.
#pragma once

#include <qbn/model.h>

#include <optional>

namespace qbn {

struct CompileOptions {
  /// Auto starts at once, and compiles within a later call if it is used much.
  Engine engine = Engine::Jit;
  std::optional<double> memory;
  Progress progress;  ///< While compiling.
};

/// It never changes, and any number of threads may run it at once.
class QBN_EXPORT CompiledQuery {
 public:
  /// The question is marginals, joint, evidence, mpe, map, possible or count. Nodes are named as in Request::only, and
  /// no outputs means all nodes. `possible` gives 1 or 0 for each state, and `count` is over its outputs.
  CompiledQuery(const Model& model, std::string_view question, const std::vector<std::string>& inputs,
                const std::vector<std::string>& outputs = {}, const CompileOptions& options = {});

  [[nodiscard]] const std::vector<NodeId>& inputs() const;
  [[nodiscard]] const std::vector<NodeId>& outputs() const;
  /// For one case: the probabilities of marginals or joint, or the states of mpe or map.
  [[nodiscard]] std::size_t output_size() const;
  /// False if each case, or each with blanks, is planned by itself because one plan for all would be
  /// too costly. Otherwise a call allocates only to set up its thread, or to redo a case that underflows.
  [[nodiscard]] bool has_plan(bool with_blanks) const;

  /// In decimal digits, for a query compiled for `count`.
  [[nodiscard]] std::string count(std::span<const State> inputs) const;

  /// Returns the log evidence; for `count` the logarithm of that, and for `possible` 0.
  double run(std::span<const State> inputs, std::span<double> probabilities) const;  // NOLINT(*-nodiscard)
  /// Returns the log probability of the states together with the evidence.
  double run(std::span<const State> inputs, std::span<State> states) const;  // NOLINT(*-nodiscard)

  /// A column for each input, each as long as `logarithms`. The outputs go case after case.
  void run(std::span<const State* const> columns, std::span<double> probabilities, std::span<double> logarithms) const;
  void run(std::span<const State* const> columns, std::span<State> states, std::span<double> logarithms) const;

 private:
  struct Data;
  std::shared_ptr<Data> data_;
};

/// Follows a dynamic model a step at a time, with no allocation. Each copy follows a stream of its own.
class QBN_EXPORT Filter {
 public:
  Filter(const Model& model, const std::vector<std::string>& inputs, const std::vector<std::string>& outputs = {},
         const CompileOptions& options = {});
  Filter(const Filter& other);
  Filter& operator=(const Filter& other);
  ~Filter();

  [[nodiscard]] const std::vector<NodeId>& inputs() const;
  [[nodiscard]] const std::vector<NodeId>& outputs() const;
  [[nodiscard]] std::size_t output_size() const;

  /// Gives the marginals, and returns the log evidence of all steps so far. An impossible step is not taken.
  double step(std::span<const State> inputs, std::span<double> marginals);
  void restart();

 private:
  struct Data;
  std::unique_ptr<Data> data_;
};

/// A model's agent, acting in a world outside. The request gives the method and its options.
class QBN_EXPORT Controller {
 public:
  explicit Controller(const Model& model, const Request& request = {});
  Controller(Controller&&) noexcept;
  ~Controller();

  [[nodiscard]] NodeId action() const;
  [[nodiscard]] const std::vector<NodeId>& sensors() const;

  /// Takes what the sensors show now, and gives the next action. `taken` is the action that led here,
  /// if that was not the one given last. A step that is impossible or ends the trial is an Error, and is not taken.
  State act(std::span<const State> sensors, std::optional<State> taken = {});
  void restart();

 private:
  struct Data;
  std::unique_ptr<Data> data_;
};

}  // namespace qbn
