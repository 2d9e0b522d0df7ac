// A network with its evidence. docs/embedding.md is the guide to these headers.
#pragma once

#include <qbn/error.h>
#include <qbn/request.h>

#include <map>
#include <optional>
#include <string_view>

namespace qbn {

struct LoadOptions {
  std::vector<std::string> definitions;      ///< "param=expression".
  std::map<std::string, std::string> files;  ///< Texts by path, where an import looks first.
  bool imports_from_disk = true;             ///< Turn it off for text that you do not trust.
  Progress progress;
  bool for_refit = false;  ///< A `fitted` block that no longer suits the model is then only a warning.
};

/// A copy is cheap and independent. Threads may share a Model while none of them changes it.
class QBN_EXPORT Model {
 public:
  /// With no nodes yet.
  Model();
  /// Any supported format, gzipped or not.
  static Model load(const std::string& path, const LoadOptions& options = {});
  /// The extension of `name` gives the format.
  static Model parse(std::string text, std::string name = "model.qbn", const LoadOptions& options = {});

  [[nodiscard]] const std::vector<Diagnostic>& warnings() const;
  /// The names and texts of what it was read from, with the main file first.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> files() const;
  [[nodiscard]] bool is_dynamic() const;

  [[nodiscard]] std::size_t size() const;
  /// Names match as they do in data. An unknown one is an Error that suggests the nearest.
  [[nodiscard]] NodeId node(std::string_view name) const;
  [[nodiscard]] State state(NodeId node, std::string_view name) const;
  /// As a cell of data: "yes" is true, and "", "NA" and the like are `unobserved`, unless they are states.
  [[nodiscard]] std::optional<State> find_state(NodeId node, std::string_view name) const;
  [[nodiscard]] const std::string& name(NodeId node) const;
  [[nodiscard]] const std::vector<std::string>& states(NodeId node) const;
  /// Whether its states stand for intervals, so that a number picks one.
  [[nodiscard]] bool has_intervals(NodeId node) const;
  /// NaN is `unobserved`, and a number outside them all gives nothing.
  [[nodiscard]] std::optional<State> interval_of(NodeId node, double number) const;
  /// Whether the model says that a column of this name is no evidence.
  [[nodiscard]] bool passes_over(std::string_view column) const;

  /// Which slice of a dynamic model is meant. Among later parents, `size() + i` is node i one step earlier.
  enum class Slice : std::uint8_t { Later, First };
  [[nodiscard]] const std::vector<NodeId>& parents(NodeId node, Slice slice = Slice::Later) const;
  /// A row for each combination of parents, the last one fastest.
  [[nodiscard]] std::vector<double> table(NodeId node, Slice slice = Slice::Later) const;
  void set_table(NodeId node, std::vector<double> table, Slice slice = Slice::Later);
  /// For a static model. With no table, every state is possible and `fit` can learn the numbers.
  NodeId add_node(std::string name, std::vector<std::string> states, std::vector<NodeId> parents = {},
                  std::vector<double> table = {});

  /// In a dynamic model these hold at every step.
  void observe(NodeId node, State state);
  void intervene(NodeId node, State state);
  void add_likelihood(NodeId node, std::vector<double> weights);
  /// As the command line takes them: "BP != LOW", "s[2]=worn" and "test=0.2,0.7".
  void observe(const std::string& condition);
  void intervene(const std::string& finding);
  void add_likelihood(const std::string& finding);

  /// A static copy of a dynamic model, where x at step 3 is x[3].
  [[nodiscard]] Model unrolled(std::size_t steps) const;

  /// In the format that the extension of `name` gives. A model that has not been changed keeps its own text.
  [[nodiscard]] std::string text(const std::string& name, const Progress& progress = {}) const;
  void save(const std::string& path, const Progress& progress = {}) const;

 private:
  friend struct ModelData;
  std::shared_ptr<struct ModelData> data_;
};

}  // namespace qbn
