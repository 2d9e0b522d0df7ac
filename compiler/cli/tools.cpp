#include "compiler/cli/tools.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "compiler/api/fit.h"
#include "compiler/api/question.h"
#include "compiler/api/selection.h"
#include "compiler/formats/formats.h"
#include "compiler/graph/dynamics.h"
#include "compiler/support/output.h"
#include "compiler/support/text.h"
#include "compiler/tools/assertions.h"
#include "compiler/tools/dead_states.h"
#include "compiler/tools/picture.h"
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

void deliver(const Network& network, const Options& options, const std::string& text) {
  if (options.output.empty() || options.output == "-") return write_out(text);
  check_output(network, options);
  write_file(options.output, text);
}

Network as_static(Network network, const Options& options) {
  return network.is_dynamic() ? unroll(network, options.request.steps.value_or(2)) : std::move(network);
}

/// Keeps the last line of an answer.
class Sitting final : public Answers {
 public:
  Picture picture;
  std::uint64_t lines = 0;

 private:
  class Sheet final : public Page {
   public:
    explicit Sheet(Sitting& sitting) : sitting_(sitting) {}
    void add(const Line& line) override {
      ++lines_;
      last_ = {{}, {line.states.begin(), line.states.end()}, {line.values.begin(), line.values.end()}};
    }
    void commit() override {
      if (lines_ > 0) sitting_.picture = std::move(last_);
      sitting_.lines += std::exchange(lines_, 0);
    }
    [[nodiscard]] bool full() const override { return false; }

   private:
    Sitting& sitting_;
    Picture last_;
    std::uint64_t lines_ = 0;
  };

  void begin(const Network& /*network*/, Heading /*heading*/) override {}
  std::unique_ptr<Page> page() override { return std::make_unique<Sheet>(*this); }
  void warn(const Diagnostic& warning) override { write_diagnostic(warning); }
};

Picture sit_for_picture(const Network& network, const Options& options) {
  Request request = options.request;
  const bool by_default = request.queries.empty() && !options.solution;
  if (by_default && first_quasi_node(network) != nullptr) return {};
  if (request.queries.empty()) request.queries = {by_default ? "marginals" : "solutions"};
  const std::string& query = request.queries[0];
  if (request.queries.size() > 1 ||
      (query != "solutions" && query != "samples" && query != "mpe" && (query != "marginals" || options.solution)))
    wrong_call("draw shows marginals, or one of the solutions, samples or mpe");
  const std::uint64_t wanted = options.solution.value_or(1);
  if (query == "solutions") request.limit = wanted;
  if (query == "samples") request.samples = wanted;
  if (query == "mpe") request.top = wanted;
  request.only.clear();
  request.steps.reset();
  Sitting sitting;
  try {
    answer(network, request, sitting);
  } catch (const Error& error) {
    if (!by_default || error.status() < Status::Impossible) throw;
    write_diagnostic(
        {Severity::Warning, {}, fmt::format("there are no marginals to draw: {}", error.diagnostics().at(0).message)});
    return {};
  }
  if (sitting.lines < wanted) fail({}, "there is no solution {}: the last is {}", wanted, sitting.lines);
  return std::move(sitting.picture);
}

}  // namespace

void check(const std::string& path, Network network, const Options& options) {
  const std::size_t nodes = network.nodes.size();
  if (options.restricted) require_restricted(as_static(network, options));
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
    if (options.request.steps) network = as_static(std::move(network), options);
    const WrittenModel written = write_model(network, to_file                ? options.output
                                                      : network.is_dynamic() ? "stdout.dbn"
                                                                             : "stdout.qbn");
    deliver(network, options, written.text);
    std::ranges::for_each(written.warnings, write_diagnostic);
    return;
  }
  if (to_file && format_of(options.output).extension != ".qbn") wrong_call("a restricted network is written as a .qbn");
  if (network.is_dynamic() && !options.request.steps)
    wrong_call("a restricted network has no time; unroll this one with --steps");
  network = as_static(std::move(network), options);
  if (first_quasi_node(network) == nullptr)
    write_diagnostic(
        {Severity::Warning, {}, "the restricted form keeps what is possible, and drops the probabilities"});
  deliver(network, options, to_restricted(network));
}

void fit(const Options& options) {
  LoadedModel model =
      load_model(options.models[0], {.definitions = options.definitions, .reads_fitted_blocks = !options.refit});
  std::ranges::for_each(model.warnings, write_diagnostic);
  Learner learner(std::move(model), options.refit);
  const Network& network = learner.parameters.network;
  const std::string path = options.output != "-" ? options.output : network.is_dynamic() ? "stdout.dbn" : "stdout.qbn";
  // What cannot be written is refused before the work.
  check_output(network, options);
  if (!path.empty() && !learner.keeps_text(path)) write_model(network, path);
  if (!options.target.empty()) find_node(network, whole({"--target", options.target}));
  const auto data = learner.read_data(options.request);
  Printer printer(options.style, options.statistics, options.output == "-" ? STDERR_FILENO : STDOUT_FILENO);
  learner.fit(learner.expectation(data, options.request, printer), observed_nodes(*data), options.learning, printer);
  if (!path.empty()) {
    const WrittenModel written = learner.write(path);
    deliver(network, options, written.text);
    std::ranges::for_each(written.warnings, write_diagnostic);
  }
  if (options.folds > 0)
    learner.cross_validate(*data, options.folds, options.target, options.request, options.learning, printer);
}

void draw(Network network, const Options& options) {
  if (!options.request.data.empty()) wrong_call("draw shows one case; give its evidence with --observe");
  network = as_static(std::move(network), options);
  std::vector<NodeId> shown = find_only(network, options.request.only);
  Picture picture = sit_for_picture(network, options);
  picture.shown = std::move(shown);
  const std::string dot = to_dot(network, picture);
  deliver(network, options, fold_case(options.output).ends_with(".svg") ? dot_to_svg(dot) : dot);
}

}  // namespace qbn::cli
