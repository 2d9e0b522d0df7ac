// The options and questions of the command line, by name, for programs that take them from their own users.
#pragma once

#include <qbn/model.h>

#include <array>
#include <limits>

namespace qbn {

/// The last is a Controller, which the command line does not have.
enum class Command : std::uint8_t { Run, Draw, Convert, Fit, Build, Check, Test, Learn, Control };
constexpr std::array<std::string_view, 9> command_names{"run",   "draw", "convert", "fit",       "build",
                                                        "check", "test", "learn",   "controller"};

enum class Style : std::uint8_t { Text, Json, Csv };

/// What every option says. docs/command-line.md explains each.
struct QBN_EXPORT Options {
  /// As `--name=text`, or with no text for a switch. A bad value, or a second one where one is taken, is an Error.
  void set(std::string_view name, const std::string& text = {});

  Request request;
  FitOptions learning;
  StructureOptions structure;
  BuildOptions building;  ///< Its name, target and memory come from the other options.
  std::vector<std::string> definitions;
  std::vector<std::string> observations;
  std::vector<std::string> interventions;
  std::vector<std::string> likelihoods;
  Style style = Style::Text;
  std::optional<Stage> stage;
  std::string output;
  std::optional<std::uint64_t> solution;
  bool restricted = false;
  bool statistics = false;
  bool help = false;
  bool version = false;
  std::map<std::string, std::string, std::less<>> given;  ///< The first text that `set` got for each name.
};

/// One row of the table of options.
struct Option {
  struct Values {
    enum class Kind : std::uint8_t { Switch, Text, List, Choice, Whole, Real, Size };  ///< Only a List may repeat.
    Kind kind = Kind::Switch;
    double least = 0;
    double most = std::numeric_limits<double>::infinity();
    std::span<const std::string_view> choices;
  };
  /// What it sets: the model's evidence, the Request, the FitOptions, or something of the command line's own.
  enum class Part : std::uint8_t { Evidence, Request, Learning, Program };
  static constexpr unsigned every_command = ~0U;

  std::string_view name;
  std::string_view value;  ///< How the help shows it, such as "N".
  unsigned commands = 0;   ///< A bit for each Command that takes it.
  Values values;
  std::string_view help;
  Part part = Part::Program;
  std::string_view section;  ///< Of the help.

  [[nodiscard]] bool is_for(Command command) const { return (commands >> static_cast<unsigned>(command) & 1U) != 0; }
};

struct QuestionInfo {
  std::string_view name;
  std::string_view help;
  std::vector<std::string_view> options;  ///< Those of `run` that it has a use for, by its default method.
};

QBN_EXPORT const std::vector<Option>& all_options();
QBN_EXPORT std::vector<QuestionInfo> all_questions();

/// An option that the command does not take, or that is out of its range, is an Error.
QBN_EXPORT void check_options(const Options& options, Command command);
/// With what --do, --observe and --likelihood say.
QBN_EXPORT Model with_evidence(Model model, const Options& options);
/// How many threads this process can run at once.
QBN_EXPORT int core_count();

}  // namespace qbn
