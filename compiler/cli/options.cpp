#include "compiler/cli/options.h"

#include <boost/program_options.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <sstream>

#include "compiler/support/text.h"
#include "runtime/parallel.h"

namespace qbn::cli {
namespace {

namespace po = boost::program_options;

/// An option's value, with the name to use when it is wrong.
struct Given {
  std::string_view option;
  const std::string& text;

  [[noreturn]] void refuse(std::string_view wanted) const {
    wrong_call("--{} takes {}, not '{}'", option, wanted, text);
  }

  /// "1e6" is welcome.
  [[nodiscard]] std::uint64_t whole(std::uint64_t least, std::uint64_t most = 1ULL << 62U) const {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    bool valid = error == std::errc{} && end == text.data() + text.size();
    if (const auto real = parse_number(text);
        !valid && real && *real >= 0 && *real < 0x1p63 && *real == std::floor(*real)) {
      std::tie(valid, value) = std::pair(true, static_cast<std::uint64_t>(*real));
    }
    if (valid && value >= least && value <= most) return value;
    refuse(most < 1ULL << 62U ? fmt::format("a whole number from {} to {}", least, most)
                              : fmt::format("a whole number of at least {}", least));
  }

  [[nodiscard]] double real(double least, double most) const {
    const auto value = parse_number(text);
    if (!value || *value < least || *value > most) refuse(fmt::format("a number from {} to {}", least, most));
    return *value;
  }

  [[nodiscard]] double bytes() const {
    std::string size = fold_case(text);
    if (size.ends_with('b')) size.pop_back();
    const double base = size.ends_with('i') ? 1024 : 1000;
    if (size.ends_with('i')) size.pop_back();
    const std::size_t power = size.empty() ? 0 : std::string_view("kmgt").find(size.back()) + 1;
    const auto value = parse_number(trim(std::string_view(size).substr(0, size.size() - (power > 0 ? 1 : 0))));
    if (!value || *value <= 0) refuse("a size such as 500M or 4G");
    return *value * std::pow(base, power);
  }

  template <class Enum>
  [[nodiscard]] Enum among(std::span<const std::string_view> names) const {
    const auto found = std::ranges::find(names, text);
    if (found == names.end())
      wrong_call("--{} takes one of {}, not '{}'{}", option, fmt::join(names, ", "), text, suggestion(text, names));
    return static_cast<Enum>(found - names.begin());
  }
};

struct Option {
  const char* name;   ///< Null for the title of a section.
  const char* value;  ///< Null for a switch.
  const char* help;
  void (*apply)(Options&, const Given&) = nullptr;
};

using O = Options;
using G = const Given&;
using namespace std::string_view_literals;

const auto& option_table() {
  static constexpr auto table = std::to_array<Option>({
      {nullptr, nullptr, "Model and evidence"},
      {"define,D", "NAME=VALUE", "replace a param with any expression",
       [](O& o, G g) { o.definitions.push_back(g.text); }},
      {"observe", "NODE=STATE", "add evidence", [](O& o, G g) { o.observations.push_back(g.text); }},
      {"do", "NODE=STATE", "intervene: cut the node from its parents and set it",
       [](O& o, G g) { o.interventions.push_back(g.text); }},
      {"likelihood", "NODE=0.2,0.7", "add soft evidence, a weight for each state",
       [](O& o, G g) { o.likelihoods.push_back(g.text); }},
      {"data", "FILE", "answer each row of a CSV file; - is standard input",
       [](O& o, G g) { o.request.data = g.text; }},
      {"keep", "COLUMN", "carry a column of the data to the output",
       [](O& o, G g) { o.request.keep.push_back(g.text); }},

      {"by", "COLUMN", "split a time series into sequences by this column", [](O& o, G g) { o.request.by = g.text; }},
      {"steps", "N", "time steps to unroll or forecast after the data; for simulate, the most in a trial (200)",
       [](O& o, G g) { o.request.steps = g.whole(1); }},

      {nullptr, nullptr, "Question"},
      {"query", "NAME",
       "marginals, joint, evidence, mpe, map, samples, solutions, count, possible, conflict, filter, smooth, viterbi, "
       "plan or simulate; it replaces the model's own",
       [](O& o, G g) { o.request.queries.push_back(g.text); }},
      {"only", "A,B", "report these nodes; a name without indices stands for all of them",
       [](O& o, G g) { o.request.only.push_back(g.text); }},
      {"top", "K", "the K best for mpe and map (1)", [](O& o, G g) { o.request.top = g.whole(1, 1'000'000); }},
      {"limit", "N", "stop after N solutions", [](O& o, G g) { o.request.limit = g.whole(1); }},

      {"trials", "N", "trials to simulate (100)", [](O& o, G g) { o.request.trials = g.whole(1); }},
      {"until", "CONDITION", "end a trial there too, as in 'state >= 56'", [](O& o, G g) { o.request.until = g.text; }},

      {nullptr, nullptr, "Method"},
      {"method", "NAME",
       "exact (the default), ancestral, weighted, gibbs, neural, neural-weighted, or policy (the default for agents)",
       [](O& o, G g) { o.request.method = g.among<Method>(method_names); }},
      {"samples", "N", "samples to keep (100000, or 10 to list)", [](O& o, G g) { o.request.samples = g.whole(1); }},
      {"cycles", "N", "attempts to make, over all chains", [](O& o, G g) { o.request.cycles = g.whole(1); }},
      {"seed", "N", "the same seed gives the same samples (0)", [](O& o, G g) { o.request.seed = g.whole(0, ~0ULL); }},
      {"chains", "K", "independent chains (1 for neural, 16 for gibbs)",
       [](O& o, G g) { o.request.chains = static_cast<int>(g.whole(1, 4096)); }},
      {"beta", "X", "the neural sampler's inverse temperature (2)",
       [](O& o, G g) { o.request.neural.beta = g.real(1e-9, 1e6); }},
      {"gamma", "X", "how slowly its error signals fade (0.95)",
       [](O& o, G g) { o.request.neural.gamma = g.real(0, 1); }},
      {"epsilon", "X", "what it adds to each probability (0.0001)",
       [](O& o, G g) { o.request.neural.epsilon = g.real(0, 1); }},
      {"order", "NAME", "the order in which it updates neurons: downstream (the default) or random",
       [](O& o, G g) { o.request.neural.random_order = g.among<bool>(std::array{"downstream"sv, "random"sv}); }},
      {"memory", "SIZE", "what exact inference may use, such as 4G (half of RAM)",
       [](O& o, G g) { o.request.memory = g.bytes(); }},
      {"engine", "NAME", "auto (the default), interpreter or jit",
       [](O& o, G g) { o.request.engine = g.among<Engine>(std::array{"auto"sv, "interpreter"sv, "jit"sv}); }},
      {"threads", "N", "threads to use (every core)",
       [](O& o, G g) { o.request.threads = static_cast<int>(g.whole(1, 1024)); }},

      {nullptr, nullptr, "Learning"},
      {"refit", nullptr, "learn the written numbers too", [](O& o, G) { o.refit = true; }},
      {"prior", "X", "how often each possible state counts as seen before the data (1)",
       [](O& o, G g) { o.learning.prior = g.real(0, 1e12); }},
      {"starts", "K", "how many times to start learning, keeping the best (5 with hidden nodes, otherwise 1)",
       [](O& o, G g) { o.learning.starts = static_cast<int>(g.whole(1, 1'000'000)); }},
      {"rounds", "N", "the most rounds from each start (500)",
       [](O& o, G g) { o.learning.rounds = static_cast<int>(g.whole(1, 1'000'000'000)); }},
      {"tolerance", "X", "stop when three rounds gain less than this share of the objective (1e-9)",
       [](O& o, G g) { o.learning.tolerance = g.real(0, 1); }},
      {"folds", "K", "also cross-validate", [](O& o, G g) { o.folds = static_cast<int>(g.whole(2, 1'000'000)); }},
      {"target", "NODE", "with --folds, score the predictions of this node", [](O& o, G g) { o.target = g.text; }},

      {nullptr, nullptr, "Output"},
      {"format", "NAME", "text (the default), json or csv",
       [](O& o, G g) { o.style = g.among<Style>(std::array{"text"sv, "json"sv, "csv"sv}); }},
      {"emit", "STAGE", "show graph, program, llvm or asm instead of answering",
       [](O& o, G g) { o.stage = g.among<Stage>(std::array{"graph"sv, "program"sv, "llvm"sv, "asm"sv}); }},
      {"output,o", "FILE", "where fit, draw and convert write; a name in .svg has Graphviz lay the picture out",
       [](O& o, G g) { o.output = g.text; }},
      {"solution", "N", "draw the Nth solution, with its blocked gates faded",
       [](O& o, G g) { o.solution = g.whole(1); }},
      {"restricted", nullptr, "check for, or convert to, binary OR, gate and exclusive nodes over free roots",
       [](O& o, G) { o.restricted = true; }},
      {"stats", nullptr, "write sizes and timings to standard error", [](O& o, G) { o.statistics = true; }},
      {"help,h", nullptr, "show this text", [](O& o, G) { o.command = Command::Help; }},
      {"version", nullptr, "show the version", [](O& o, G) { o.command = Command::Version; }},
  });
  return table;
}

std::string_view long_name(const Option& option) {
  const std::string_view name = option.name != nullptr ? option.name : "";
  return name.substr(0, name.find(','));
}

void describe(const Option& option, po::options_description& description) {
  if (option.value == nullptr) {
    description.add_options()(option.name, option.help);
  } else {
    description.add_options()(option.name, po::value<std::string>()->value_name(option.value), option.help);
  }
}

std::vector<po::option> read_arguments(const std::vector<std::string>& arguments) {
  po::options_description description;
  std::vector<std::string> names;
  for (const Option& option : option_table()) {
    if (option.name == nullptr) continue;
    describe(option, description);
    names.push_back(fmt::format("--{}", long_name(option)));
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

void check_learning(Options& options, std::span<const std::string> given) {
  constexpr std::array own{"refit"sv, "prior"sv, "starts"sv, "rounds"sv, "tolerance"sv, "folds"sv, "target"sv};
  constexpr std::array shared{"define"sv, "data"sv,    "keep"sv,   "by"sv,     "seed"sv, "memory"sv,
                              "engine"sv, "threads"sv, "format"sv, "output"sv, "stats"sv};
  const bool fits = options.command == Command::Fit;
  for (const std::string& name : given) {
    const bool is_own = std::ranges::count(own, name) > 0;
    if (is_own && !fits) wrong_call("--{} is for fit", name);
    if (fits && !is_own && std::ranges::count(shared, name) == 0) wrong_call("--{} is not for fit", name);
  }
  if (!options.target.empty() && options.folds == 0) wrong_call("--target needs --folds");
  if (fits && options.output.empty() && options.folds == 0)
    wrong_call("fit needs -o FILE for the fitted model, or - to print it");
  options.learning.seed = options.request.seed;
}

}  // namespace

Options parse_options(const std::vector<std::string>& arguments) {
  Options options{.command = Command::Run};
  options.request.threads = runtime::available_threads();
  std::vector<std::string> words;
  std::vector<std::string> given_names;
  for (const po::option& given : read_arguments(arguments)) {
    const std::string text = given.value.empty() ? "" : given.value[0];
    if (given.position_key >= 0) {
      words.push_back(text);
    } else {
      given_names.push_back(given.string_key);
      std::ranges::find(option_table(), given.string_key, long_name)->apply(options, {given.string_key, text});
    }
  }
  if (options.command != Command::Run) return options;
  if (words.empty()) wrong_call("expected a command; 'qbnc --help' lists them");
  constexpr std::array commands{"help"sv, "version"sv, "run"sv, "draw"sv, "convert"sv, "fit"sv, "check"sv, "test"sv};
  const auto* const command = std::ranges::find(commands, words[0]);
  if (command == commands.end()) {
    const std::string near = suggestion(words[0], commands);
    wrong_call("there is no command '{}'{}", words[0],
               near.empty() ? "; to answer a model's questions, use 'qbnc run MODEL'" : near);
  }
  options.command = static_cast<Command>(command - commands.begin());
  options.models.assign(words.begin() + 1, words.end());
  if (options.command >= Command::Run && options.models.empty()) wrong_call("{} needs a model file", words[0]);
  if (options.command >= Command::Run && options.command < Command::Check && options.models.size() > 1)
    wrong_call("{} takes one model, and '{}' would be a second", words[0], words[2]);
  if (!options.output.empty() && options.command != Command::Draw && options.command != Command::Convert &&
      options.command != Command::Fit)
    wrong_call("--output is for fit, draw and convert");
  check_learning(options, given_names);
  if (options.solution && options.command != Command::Draw) wrong_call("--solution is for draw");
  if (options.restricted && options.command != Command::Check && options.command != Command::Convert)
    wrong_call("--restricted is for check and convert");
  return options;
}

std::string help_text() {
  std::ostringstream text;
  text << R"(qbnc answers questions about discrete probabilistic models.

Usage:
  qbnc run MODEL [options]     answer the model's questions
  qbnc fit MODEL --data FILE -o FILE
                               learn its numbers from data
  qbnc check MODEL...          report every error and warning
  qbnc test MODEL...           run the model's assertions
  qbnc draw MODEL              write the network, or one solution, as DOT or SVG
  qbnc convert MODEL -o FILE   write it in the format that the file's extension gives

Models: .qbn, .dbn, .bif, .net, .xdsl, .xmlbif, .uai and .pomdp, gzipped or not.

Examples:
  qbnc run examples/sprinkler.qbn --observe sprinkler=true
  qbnc run examples/parser.qbn -D 'words=[flies, like, time]'
  qbnc run examples/queens.qbn --query solutions --limit 3
  qbnc run alarm.bif.gz --query mpe --top 3 --observe BP=LOW
  qbnc run alarm.bif.gz --data patients.csv --keep id --format csv
  qbnc run alarm.bif.gz --method weighted --samples 1e7 --observe BP=LOW
  qbnc fit examples/bakery.qbn --data examples/bakery.csv -o learnt.qbn --folds 5 --target crumb
  qbnc run examples/umbrella.dbn --data days.csv --query filter --steps 3
  qbnc run examples/maze.dbn --query simulate --method neural --cycles 10000 --trials 300
)";
  constexpr unsigned line_length = 100;
  po::options_description all(line_length);
  for (const auto* option = option_table().begin(); option != option_table().end();) {
    po::options_description section(option++->help, line_length);
    for (; option != option_table().end() && option->name != nullptr; ++option) describe(*option, section);
    all.add(section);
  }
  text << all << "\nExit status: 0 answered, 1 a fault in the model, data or evidence, 2 a wrong call,\n"
       << "3 impossible evidence, 4 past a limit.\n";
  return text.str();
}

}  // namespace qbn::cli
