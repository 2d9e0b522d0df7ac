#include "compiler/apps/cli/option_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "compiler/driver/evidence.h"
#include "compiler/support/text.h"

namespace qbn::cli {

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

using O = Options;
using G = const Given&;
using namespace std::string_view_literals;

std::span<const Option> option_table() {
  static constexpr auto table = std::to_array<Option>({
      {nullptr, nullptr, "Model and evidence"},
      {"define,D", "NAME=VALUE", "replace a param with any expression",
       [](O& o, G g) { o.definitions.push_back(g.text); }},
      {"observe", "NODE=STATE", "add evidence; also NODE=A|B, or any condition such as 'x != y'",
       [](O& o, G g) { o.observations.push_back(g.text); }},
      {"do", "NODE=STATE", "intervene: cut the node from its parents and set it",
       [](O& o, G g) { o.interventions.push_back(g.text); }},
      {"likelihood", "NODE=0.2,0.7", "add soft evidence, a weight for each state",
       [](O& o, G g) { o.likelihoods.push_back(g.text); }},
      {"data", "FILE", "answer each row of a CSV file; - is standard input",
       [](O& o, G g) { o.request.data = g.text; }},
      {"encoding", "NAME", "that of the CSV file, such as windows-1252 or utf-16 (UTF-8)",
       [](O& o, G g) { o.request.encoding = g.text; }},
      {"keep", "A,B", "carry columns of the data to the output", [](O& o, G g) { o.request.keep.push_back(g.text); }},

      {"by", "A,B", "split a time series into sequences by these columns",
       [](O& o, G g) { o.request.by += (o.request.by.empty() ? "" : ",") + g.text; }},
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
       [](O& o, G g) { o.request.engine = g.among<Engine>(engine_names); }},
      {"threads", "N", "threads to use (every core)",
       [](O& o, G g) { o.request.threads = static_cast<int>(g.whole(1, 1024)); }},

      {nullptr, nullptr, "Learning"},
      {"refit", nullptr, "learn the written numbers too", [](O& o, G) { o.learning.refit = true; }},
      {"prior", "X", "how often each possible state counts as seen before the data (1)",
       [](O& o, G g) { o.learning.prior = g.real(0, 1e12); }},
      {"starts", "K", "how many times to start learning, keeping the best (5 with hidden nodes, otherwise 1)",
       [](O& o, G g) { o.learning.starts = static_cast<int>(g.whole(1, 1'000'000)); }},
      {"rounds", "N", "the most rounds from each start (500)",
       [](O& o, G g) { o.learning.rounds = static_cast<int>(g.whole(1, 1'000'000'000)); }},
      {"tolerance", "X", "stop when three rounds gain less than this share of the objective (1e-9)",
       [](O& o, G g) { o.learning.tolerance = g.real(0, 1); }},
      {"folds", "K", "also cross-validate",
       [](O& o, G g) { o.learning.folds = static_cast<int>(g.whole(2, 1'000'000)); }},
      {"target", "NAME",
       "with --folds, the node whose predictions are scored; for build, a machine such as aarch64-linux-gnu",
       [](O& o, G g) { o.learning.target = o.building.target = g.text; }},

      {nullptr, nullptr, "Compiling ahead of time"},
      {"inputs", "A,B", "the nodes whose states a call gives", [](O& o, G g) { o.building.inputs.push_back(g.text); }},
      {"outputs", "A,B", "the nodes whose marginals it gets (all)",
       [](O& o, G g) { o.building.outputs.push_back(g.text); }},
      {"cpu", "NAME", "native, or a name such as x86-64-v3 or cortex-a72 (any of the target's)",
       [](O& o, G g) { o.building.cpu = g.text; }},

      {nullptr, nullptr, "Output"},
      {"format", "NAME", "text (the default), json or csv", [](O& o, G g) { o.style = g.among<Style>(style_names); }},
      {"emit", "STAGE", "show graph, program, llvm or asm instead of answering",
       [](O& o, G g) { o.stage = g.among<Stage>(std::array{"graph"sv, "program"sv, "llvm"sv, "asm"sv}); }},
      {"output,o", "FILE",
       "where fit, build, draw and convert write; a name in .svg, .png, .jpg or .pdf has Graphviz lay the picture out",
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

void apply_option(std::string_view name, const std::string& text, Options& options) {
  const auto option = std::ranges::find(option_table(), name, long_name);
  if (name.empty() || option == option_table().end()) wrong_call("there is no option --{}", name);
  constexpr auto lists = std::to_array<std::string_view>(
      {"define", "observe", "do", "likelihood", "keep", "by", "query", "only", "inputs", "outputs"});
  const auto [earlier, is_new] = options.given.try_emplace(std::string(name), text);
  if (earlier->second != text && std::ranges::count(lists, name) == 0)
    wrong_call("--{} is given twice, as '{}' and as '{}'", name, earlier->second, text);
  if (option->value == nullptr && !text.empty()) wrong_call("--{} takes no value", name);
  option->apply(options, {name, text});
  if (is_new) options.request.given.emplace_back(name);
  options.learning.seed = options.request.seed;
}

void refuse_other_options(const Options& options, std::string_view job, std::string_view taken) {
  const std::string names = fmt::format(" engine threads seed memory {} ", taken);
  for (const std::string& name : options.request.given) {
    if (names.find(" " + name + " ") == std::string::npos) wrong_call("--{} is not for {}", name, job);
  }
}

void apply_evidence(const Options& options, Network& network) {
  intervene(network, options.interventions);
  for (const std::string& finding : options.observations) observe(network, finding);
  for (const std::string& finding : options.likelihoods) add_likelihood(network, finding);
}

}  // namespace qbn::cli
