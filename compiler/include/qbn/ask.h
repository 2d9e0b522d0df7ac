// Every question and tool of the command line, with their results as values.
#pragma once

#include <qbn/model.h>

#include <functional>
#include <optional>

namespace qbn {

/// What each line of an answer holds. The names are the JSON keys of docs/command-line.md.
struct Columns {
  struct Node {
    std::string name;
    std::vector<std::string> states;
  };

  std::string question;
  std::vector<Node> nodes;  ///< For `plan`, the node of the action.
  std::size_t states = 0;   ///< A line's share of each of these in the Answer.
  std::size_t values = 0;
  std::size_t errors = 0;
  std::vector<std::string> labels;   ///< What numbers the lines, such as `row` or `step`.
  std::vector<std::string> numbers;  ///< Such as `log_evidence`.
  std::vector<std::string> texts;    ///< Such as `count`.
  std::vector<std::string> kept;
  std::string list;    ///< `conflict` or `sequence`, if there is one.
  std::string remark;  ///< What every reader of the answer should know.
};

/// Lines of an answer. Each vector holds them one after another.
struct QBN_EXPORT Answer {
  std::shared_ptr<const Columns> columns;
  std::size_t lines = 0;
  std::vector<State> states;   ///< By node.
  std::vector<double> values;  ///< By node and then state: a probability, or 1 for possible.
  std::vector<double> errors;  ///< A sampler's standard errors of those.
  std::vector<std::uint64_t> labels;
  std::vector<double> numbers;
  std::vector<std::string> texts;
  std::vector<std::string> kept;
  std::vector<std::vector<std::string>> lists;
  std::vector<std::uint8_t> impossible;  ///< Such a line has NaN for numbers, and `unobserved` for states.
  std::vector<Diagnostic> notes;         ///< Warnings, and the reasons for conflicts.

  [[nodiscard]] double value(std::string_view node, std::string_view state, std::size_t line = 0) const;
  [[nodiscard]] const std::string& state(std::string_view node, std::size_t line = 0) const;
  [[nodiscard]] double number(std::string_view name, std::size_t line = 0) const;
  [[nodiscard]] const std::string& text(std::string_view name, std::size_t line = 0) const;
};

/// An Answer for each question. Impossible evidence is an Error, but among many cases only marks its line.
QBN_EXPORT std::vector<Answer> ask(const Model& model, const Request& request = {});
/// Gives the lines a piece at a time, in order and in constant memory, on the caller's thread.
QBN_EXPORT void ask(const Model& model, const Request& request, const std::function<void(const Answer&)>& take);

/// The same pieces on demand, from a thread of its own. Destroying it stops the work.
class QBN_EXPORT AnswerStream {
 public:
  AnswerStream(Model model, Request request);
  AnswerStream(AnswerStream&&) noexcept;
  ~AnswerStream();

  /// Nothing at the end. The request's progress callback is called while this waits.
  std::optional<Answer> next();

 private:
  struct Data;
  std::unique_ptr<Data> data_;
};

struct Fit {
  Model model;
  /// `rounds` and `fit`; with folds `validation`, and with a target `confusion`. If the data cannot determine
  /// some nodes, `fit` has their names as the text `undetermined`.
  std::vector<Answer> report;
  std::vector<double> parameters;
};

/// The request gives the data, the seed and the means.
QBN_EXPORT Fit fit(const Model& model, const Request& request, const FitOptions& options = {});

/// The model that a Fit with these parameters has.
QBN_EXPORT Model with_parameters(const Model& model, std::span<const double> parameters,
                                 const FitOptions& options = {});

/// For data in several places: `sum` must add up, item by item, what `expected_counts` gives for each
/// part at these parameters.
using CountSum = std::function<std::vector<double>(std::span<const double> parameters)>;
QBN_EXPORT Fit fit(const Model& model, const CountSum& sum, const Request& request, const FitOptions& options = {});
QBN_EXPORT std::vector<double> expected_counts(const Model& model, std::span<const double> parameters,
                                               const Request& part, const FitOptions& options = {});

/// A column of a raw table. Each cell is a position among the values, or -1 for a blank.
struct RawColumn {
  std::string name;
  std::vector<std::string> values;
  std::vector<std::int32_t> cells;
};

struct Learnt {
  std::string text;  ///< That of a .qbn.
  /// `learn`, `set aside` and `arcs`; with folds `validation`, and with a target `confusion`.
  std::vector<Answer> report;
};

/// Types, arcs and numbers from the request's file of data, or else from the `columns`.
QBN_EXPORT Learnt learn_model(const Request& request, const FitOptions& options = {},
                              const StructureOptions& structure = {}, std::vector<RawColumn> columns = {});

/// The warnings of `qbnc check`. With `restricted`, whatever is outside that form is an Error.
QBN_EXPORT std::vector<Diagnostic> check(const Model& model, bool restricted = false, const Progress& progress = {});
/// Each assertion that fails, and then notes that explain it.
QBN_EXPORT std::vector<Diagnostic> test_assertions(const Model& model, const Request& request = {});
QBN_EXPORT std::string restricted_text(const Model& model);
/// As DOT, or as SVG by Graphviz's program `dot`. `solution` counts from 1.
QBN_EXPORT std::string draw(const Model& model, bool svg = false, const Request& request = {},
                            std::optional<std::uint64_t> solution = {});
QBN_EXPORT std::string emit(Model model, Stage stage, const Request& request = {});
QBN_EXPORT BuiltModel build(Model model, const BuildOptions& options);

}  // namespace qbn
