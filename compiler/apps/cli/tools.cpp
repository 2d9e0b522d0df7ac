#include "compiler/apps/cli/tools.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "compiler/driver/destination.h"
#include "compiler/driver/learner.h"
#include "compiler/driver/question.h"
#include "compiler/driver/selection.h"
#include "compiler/driver/tools.h"
#include "compiler/driver/tools/assertions.h"
#include "compiler/driver/tools/dead_states.h"
#include "compiler/driver/tools/graphviz.h"
#include "compiler/driver/tools/restricted.h"
#include "compiler/front/formats/formats.h"
#include "compiler/support/output.h"

namespace qbn::cli {
namespace {

namespace fs = std::filesystem;

bool to_stdout(const Options& options) { return options.output.empty() || options.output == "-"; }

/// The name whose extension chooses the format of a model. A stream such as /dev/stdout may have none.
std::string name_for_format(const Network& network, const Options& options) {
  const bool is_nameless =
      to_stdout(options) || (!fs::path(options.output).has_extension() && is_stream(options.output));
  return !is_nameless ? options.output : network.is_dynamic() ? "stdout.dbn" : "stdout.qbn";
}

/// Also by a name such as /dev/stdout. A report then goes to standard error.
bool shares_stdout(const Options& options) { return options.output == "-" || is_standard_output(options.output); }

/// Only `fit` may replace the model's main file.
void check_output(const Network& network, const Options& options, Product product) {
  if (to_stdout(options)) return;
  std::error_code unknown;
  if (!is_stream(options.output) && fs::equivalent(options.request.data, options.output, unknown))
    wrong_call("{} is the data; choose another --output", options.output);
  check_destination(options.output, product,
                    std::span(network.sources).subspan(options.command == Command::Fit ? 1 : 0));
}

void deliver(const Options& options, const std::string& text) {
  options.output.empty() || shares_stdout(options) ? write_out(text) : write_file(options.output, text);
}

void deliver(const Options& options, const WrittenModel& written) {
  deliver(options, written.text);
  std::ranges::for_each(written.warnings, write_diagnostic);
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
  check_output(network, options, Product::Model);
  if (!options.restricted) {
    if (options.request.steps) network = as_static(std::move(network), options.request);
    return deliver(options, write_model(network, name_for_format(network, options)));
  }
  if (!to_stdout(options) && format_of(options.output).extension != ".qbn")
    wrong_call("a restricted network is written as a .qbn");
  if (network.is_dynamic() && !options.request.steps)
    wrong_call("a restricted network has no time; unroll this one with --steps");
  network = as_static(std::move(network), options.request);
  if (first_quasi_node(network) == nullptr)
    write_diagnostic(
        {Severity::Warning, {}, "the restricted form keeps what is possible, and drops the probabilities"});
  deliver(options, to_restricted(network));
}

void fit(const Options& options) {
  LoadedModel model = load_model(
      options.models[0], {.definitions = options.definitions, .fitted_blocks_must_fit = !options.learning.refit});
  std::ranges::for_each(model.warnings, write_diagnostic);
  Learner learner(std::move(model), options.learning.refit);
  const Network& network = learner.parameters.network;
  const std::string path = options.output.empty() ? "" : name_for_format(network, options);
  // What cannot be written is refused before the work.
  check_output(network, options, Product::Model);
  if (!path.empty() && !learner.keeps_text(path)) write_model(network, path);
  if (!options.learning.target.empty()) find_node(network, whole({"--target", options.learning.target}));
  const auto data = learner.read_data(options.request);
  Printer printer(options.style, options.statistics, shares_stdout(options) ? STDERR_FILENO : STDOUT_FILENO);
  printer.defer_write_failure([&] {
    learner.fit(learner.expectation(data, options.request), {network, *data}, options.learning, printer);
    if (!path.empty()) deliver(options, learner.write(path));
  });
  if (options.learning.folds > 0) learner.cross_validate(*data, options.request, options.learning, printer);
}

void build(Network network, const Options& options) {
  fs::path stem = options.output;
  if (stem.extension() == ".o" || stem.extension() == ".h") stem.replace_extension();
  if (!stem.has_filename()) wrong_call("build needs a name after -o, and {} is a folder", options.output);
  if (is_stream(options.output)) wrong_call("build writes two files, and {} is a stream", options.output);
  const std::string object = stem.string() + ".o";
  const std::string header = stem.string() + ".h";
  check_destination(header, Product::Header);
  check_destination(object, Product::Object);
  BuildOptions building = options.building;
  building.name = stem.filename();
  building.memory = options.request.memory;
  if (options.request.steps) network = as_static(std::move(network), options.request);
  const BuiltModel built = build_model(std::move(network), building);
  write_files({{object, built.object}, {header, built.header}});
}

void draw(const Network& network, const Options& options) {
  const std::string format = picture_format(options.output);
  check_output(network, options, Product::Picture);
  const std::string dot = draw_model(network, options.request, options.solution, write_diagnostic);
  deliver(options, format.empty() ? dot : render(dot, format));
}

}  // namespace qbn::cli
