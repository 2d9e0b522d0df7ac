#include "compiler/apps/cli/options.h"

#include <boost/program_options.hpp>

#include <algorithm>
#include <array>

#include "compiler/apps/cli/help.h"
#include "compiler/support/text.h"
#include "runtime/parallel.h"

namespace qbn::cli {
namespace {

namespace po = boost::program_options;

std::vector<po::option> read_arguments(const std::vector<std::string>& arguments) {
  po::options_description description;
  std::vector<std::string> names;
  for (const Option& option : option_table()) {
    if (option.name == nullptr) continue;
    const std::string& name = names.emplace_back(fmt::format("--{}", long_name(option)));
    // Boost compares each argument with every option that it knows, which is slow with hundreds of findings.
    const auto gives_it = [&](const std::string& argument) { return argument.starts_with(name); };
    if (long_name(option) != option.name || std::ranges::any_of(arguments, gives_it)) describe(option, description);
  }
  try {
    const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    return po::command_line_parser(arguments).options(description).style(style).run().options;
  } catch (const po::unknown_option& error) {
    wrong_call("{}{}", error.what(), suggestion(error.get_option_name(), names));
  } catch (const po::error& error) {
    wrong_call("{}", error.what());
  }
}

std::string options_of(const Options& options) {
  switch (options.command) {
    case Command::Run:
      return fmt::format("format stats emit{}{}{}", evidence_options, method_options, question_options);
    case Command::Draw:
      return fmt::format("output solution query only steps{}{}", evidence_options, method_options);
    case Command::Convert:
      return fmt::format("output restricted steps{}", evidence_options);
    case Command::Fit:
      return fmt::format("output format stats{}", learning_options);
    case Command::Build:
      return fmt::format("output inputs outputs target cpu steps{}", evidence_options);
    case Command::Check:
      return fmt::format("restricted{}{}", options.restricted ? " steps" : "", evidence_options);
    case Command::Test:
      return std::string(evidence_options);
    default:
      return {};
  }
}

void check_options(const Options& options) {
  refuse_other_options(options, command_names.at(static_cast<std::size_t>(options.command)),
                       "define " + options_of(options));
  const bool fits = options.command == Command::Fit;
  const bool builds = options.command == Command::Build;
  if (fits && !options.learning.target.empty() && options.learning.folds == 0) wrong_call("--target needs --folds");
  if (fits && options.output.empty() && options.learning.folds == 0)
    wrong_call("fit needs -o FILE for the fitted model, or - to print it");
  if (builds && (options.output.empty() || options.output == "-"))
    wrong_call("build needs -o NAME, and writes NAME.o and NAME.h");
}

}  // namespace

Options parse_options(const std::vector<std::string>& arguments) {
  Options options{.command = Command::Run};
  options.request.threads = runtime::available_threads();
  std::vector<std::string> words;

  for (const po::option& given : read_arguments(arguments)) {
    const std::string text = given.value.empty() ? "" : given.value[0];
    if (given.position_key >= 0) {
      words.push_back(text);
    } else {
      apply_option(given.string_key, text, options);
    }
  }
  if (options.command != Command::Run) return options;
  if (words.empty()) wrong_call("expected a command; 'qbnc --help' lists them");

  const auto* const command = std::ranges::find(command_names, words[0]);
  if (command == command_names.end()) {
    const std::string near = suggestion(words[0], command_names);
    wrong_call("there is no command '{}'{}", words[0],
               near.empty() ? "; to answer a model's questions, use 'qbnc run MODEL'" : near);
  }
  options.command = static_cast<Command>(command - command_names.begin());
  options.models.assign(words.begin() + 1, words.end());
  if (options.command >= Command::Run && options.models.empty()) wrong_call("{} needs a model file", words[0]);
  if (options.command >= Command::Run && options.command < Command::Check && options.models.size() > 1)
    wrong_call("{} takes one model, and '{}' would be a second", words[0], words[2]);
  check_options(options);
  return options;
}

}  // namespace qbn::cli
