#include "compiler/cli/tools.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "compiler/api/fit.h"
#include "compiler/api/question.h"
#include "compiler/api/selection.h"
#include "compiler/api/tools.h"
#include "compiler/formats/formats.h"
#include "compiler/support/output.h"
#include "compiler/support/text.h"
#include "compiler/tools/assertions.h"
#include "compiler/tools/dead_states.h"
#include "compiler/tools/graphviz.h"
#include "compiler/tools/restricted.h"

namespace qbn::cli {
namespace {

namespace fs = std::filesystem;

/// Only `fit` may replace the model's main file.
void check_output(const Network& network, const Options& options) {
  std::error_code error;
  for (const SourcePtr& source : network.sources) {
    const bool is_main = options.command == Command::Fit && fs::equivalent(options.models[0], options.output, error);
    if (!is_main && fs::equivalent(source->name, options.output, error))
      wrong_call("{} is part of the model; choose another --output", options.output);
  }
  if (fs::equivalent(options.request.data, options.output, error))
    wrong_call("{} is the data; choose another --output", options.output);
}

/// Its extension chooses the format.
std::string name_of_stdout(const Network& network) { return network.is_dynamic() ? "stdout.dbn" : "stdout.qbn"; }

void deliver(const Network& network, const Options& options, const std::string& text) {
  if (options.output.empty() || options.output == "-") return write_out(text);
  check_output(network, options);
  write_file(options.output, text);
}

}  // namespace

void check(const std::string& path, Network network, const Options& options) {
  const std::size_t nodes = network.nodes.size();
  if (options.restricted) require_restricted(as_static(network, options.request));
  std::ranges::for_each(find_dead_states(std::move(network)), write_diagnostic);
  write_out(fmt::format("{}: {} node{}, no errors{}\n", path, nodes, nodes == 1 ? "" : "s",
                        options.restricted ? ", restricted" : ""));
}

void test(const std::string& path, const Network& network, const Options& options) {
  std::size_t failed = 0;
  for (const Assertion& assertion : network.assertions) {
    const std::vector<Diagnostic> report = refute(network, assertion, memory_for(options.request));
    std::ranges::for_each(report, write_diagnostic);
    failed += report.empty() ? 0 : 1;
  }
  write_out(network.assertions.empty()
                ? fmt::format("{}: no assertions\n", path)
                : fmt::format("{}: {} passed, {} failed\n", path, network.assertions.size() - failed, failed));
  if (failed > 0) throw Error(Status::Fault, {});
}

void convert(Network network, const Options& options) {
  const bool to_file = !options.output.empty() && options.output != "-";
  if (!options.restricted) {
    if (options.request.steps) network = as_static(std::move(network), options.request);
    const WrittenModel written = write_model(network, to_file ? options.output : name_of_stdout(network));
    deliver(network, options, written.text);
    std::ranges::for_each(written.warnings, write_diagnostic);
    return;
  }
  if (to_file && format_of(options.output).extension != ".qbn") wrong_call("a restricted network is written as a .qbn");
  if (network.is_dynamic() && !options.request.steps)
    wrong_call("a restricted network has no time; unroll this one with --steps");
  network = as_static(std::move(network), options.request);
  if (first_quasi_node(network) == nullptr)
    write_diagnostic(
        {Severity::Warning, {}, "the restricted form keeps what is possible, and drops the probabilities"});
  deliver(network, options, to_restricted(network));
}

void fit(const Options& options) {
  LoadedModel model = load_model(
      options.models[0], {.definitions = options.definitions, .fitted_blocks_must_fit = !options.learning.refit});
  std::ranges::for_each(model.warnings, write_diagnostic);
  Learner learner(std::move(model), options.learning.refit);
  const Network& network = learner.parameters.network;
  const std::string path = options.output != "-" ? options.output : name_of_stdout(network);
  // What cannot be written is refused before the work.
  check_output(network, options);
  if (!path.empty() && !learner.keeps_text(path)) write_model(network, path);
  if (!options.learning.target.empty()) find_node(network, whole({"--target", options.learning.target}));
  const auto data = learner.read_data(options.request);
  Printer printer(options.style, options.statistics, options.output == "-" ? STDERR_FILENO : STDOUT_FILENO);
  learner.fit(learner.expectation(data, options.request), {network, *data}, options.learning, printer);
  if (!path.empty()) {
    const WrittenModel written = learner.write(path);
    deliver(network, options, written.text);
    std::ranges::for_each(written.warnings, write_diagnostic);
  }
  if (options.learning.folds > 0) learner.cross_validate(*data, options.request, options.learning, printer);
}

void build(Network network, const Options& options) {
  fs::path stem = options.output;
  if (stem.extension() == ".o" || stem.extension() == ".h") stem.replace_extension();
  if (!stem.has_filename()) wrong_call("build needs a name after -o, and {} is a folder", options.output);
  BuildOptions building = options.building;
  building.name = stem.filename();
  building.memory = options.request.memory;
  if (options.request.steps) network = as_static(std::move(network), options.request);
  const BuiltModel built = build_model(std::move(network), building);
  write_files({{stem.string() + ".o", built.object}, {stem.string() + ".h", built.header}});
}

void draw(const Network& network, const Options& options) {
  const std::string dot = draw_model(network, options.request, options.solution, write_diagnostic);
  const std::string kind = fs::path(fold_case(options.output)).extension();
  deliver(network, options, kind == ".svg" || kind == ".png" || kind == ".pdf" ? render(dot, kind.substr(1)) : dot);
}

}  // namespace qbn::cli
