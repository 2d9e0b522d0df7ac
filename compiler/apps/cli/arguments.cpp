#include "compiler/apps/cli/arguments.h"

#include <boost/program_options.hpp>

#include <algorithm>
#include <utility>

#include "compiler/apps/cli/help.h"
#include "compiler/support/error.h"
#include "compiler/support/text.h"

namespace qbn::cli {
namespace {

namespace po = boost::program_options;

std::vector<po::option> read_words(const std::vector<std::string>& words) {
  po::options_description description;
  std::vector<std::string> names;
  for (const Option& option : all_options()) {
    const std::string& name = names.emplace_back(fmt::format("--{}", option.name));
    // Boost compares each word with every option that it knows, which is slow with hundreds of findings.
    const auto gives_it = [&](const std::string& word) { return word.starts_with(name); };
    if (!letter_of(option).empty() || std::ranges::any_of(words, gives_it)) describe(option, description);
  }
  try {
    const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    return po::command_line_parser(words).options(description).style(style).run().options;
  } catch (const po::unknown_option& error) {
    wrong_call("{}{}", error.what(), suggestion(error.get_option_name(), names));
  } catch (const po::error& error) {
    wrong_call("{}", error.what());
  }
}

void check_command(Arguments& arguments, std::string_view name) {
  auto& [topic, command, models, options] = arguments;
  if (command == Command::Learn) {
    for (const std::string& path : std::exchange(models, {})) options.set("data", path);
    if (options.request.data.empty()) wrong_call("learn needs a CSV file");
  } else if (models.empty()) {
    wrong_call("{} needs a model file", name);
  }
  if (models.size() > 1 && command != Command::Check && command != Command::Test)
    wrong_call("{} takes one model, and '{}' would be a second", name, models[1]);
  check_options(options, command);
  if ((command == Command::Fit || command == Command::Learn) && options.output.empty() && options.learning.folds == 0)
    wrong_call("{} needs -o FILE for the fitted model, or - to print it", name);
  if (command == Command::Build && (options.output.empty() || options.output == "-"))
    wrong_call("build needs -o NAME, and writes NAME.o and NAME.h");
}

}  // namespace

std::vector<std::string_view> first_words() {
  std::vector<std::string_view> words(topics.begin(), topics.end());
  words.insert(words.end(), command_names.begin(), command_names.begin() + static_cast<int>(Command::Control));
  return words;
}

Arguments parse_arguments(const std::vector<std::string>& words) {
  Arguments arguments{.options = {{.threads = core_count()}}};
  Options& options = arguments.options;
  std::optional<std::string> first;
  for (const po::option& given : read_words(words)) {
    const std::string text = given.value.empty() ? "" : given.value[0];
    if (given.position_key < 0)
      options.set(given.string_key, text);
    else if (first)
      arguments.models.push_back(text);
    else
      first = text;
  }
  if (options.help || options.version) return {options.help ? "help" : "version"};
  if (!first) wrong_call("expected a command; 'qbnc --help' lists them");
  if (std::ranges::count(first_words(), *first) == 0) {
    const std::string near = suggestion(*first, first_words());
    wrong_call("there is no command '{}'{}", *first,
               near.empty() ? "; to answer a model's questions, use 'qbnc run MODEL'" : near);
  }
  if (std::ranges::count(topics, *first) > 0) {
    for (const Option& option : all_options()) {
      if (option.commands != Option::every_command && options.given.contains(option.name))
        wrong_call("--{} is not for {}", option.name, *first);
    }
    return {*first};
  }
  arguments.command = static_cast<Command>(std::ranges::find(command_names, *first) - command_names.begin());
  check_command(arguments, *first);
  return arguments;
}

}  // namespace qbn::cli
