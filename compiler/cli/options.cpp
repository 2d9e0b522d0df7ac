#include "compiler/cli/options.h"

#include <boost/program_options.hpp>

#include <algorithm>
#include <array>

#include "compiler/cli/help.h"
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

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

void check_options(const Options& options) {
  const bool fits = options.command == Command::Fit;
  const bool builds = options.command == Command::Build;
  for (const std::string& name : options.given) {
    const bool for_fit = is_among(name, {"refit", "prior", "starts", "rounds", "tolerance", "folds"});
    const bool for_build = is_among(name, {"inputs", "outputs", "cpu"});
    if ((for_fit && !fits) || (for_build && !builds)) wrong_call("--{} is for {}", name, for_fit ? "fit" : "build");
    if (name == "target" && !fits && !builds) wrong_call("--target is for fit and build");
    if (for_fit || for_build || is_among(name, {"define", "target", "output", "memory", "engine", "threads"})) continue;
    if (fits && !is_among(name, {"data", "keep", "by", "seed", "format", "stats"}))
      wrong_call("--{} is not for fit", name);
    if (builds && !is_among(name, {"observe", "do", "likelihood", "steps"})) wrong_call("--{} is not for build", name);
    const bool asks = options.command <= Command::Draw || fits;
    if (!asks &&
        !is_among(name, {"observe", "do", "likelihood", "steps", "restricted", "solution", "seed", "format", "stats"}))
      wrong_call("--{} is not for {}", name, command_names.at(static_cast<std::size_t>(options.command)));
  }
  if (!options.output.empty() && (options.command < Command::Draw || options.command > Command::Build))
    wrong_call("--output is for fit, build, draw and convert");
  if (options.solution && options.command != Command::Draw) wrong_call("--solution is for draw");
  if (options.restricted && options.command != Command::Check && options.command != Command::Convert)
    wrong_call("--restricted is for check and convert");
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
