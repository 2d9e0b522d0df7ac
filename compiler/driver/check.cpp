// `check` and `test`.
#include <algorithm>

#include "compiler/driver/commands.h"
#include "compiler/driver/question.h"
#include "compiler/driver/tools/assertions.h"
#include "compiler/driver/tools/dead_states.h"
#include "compiler/driver/tools/restricted.h"

namespace qbn {
namespace {

/// The diagnostics that a command gives, after the `earlier` ones.
std::vector<Diagnostic> report_of(Command command, const Model& model, const Options& options,
                                  std::vector<Diagnostic> earlier = {}) {
  perform(command, model, options, {.warn = [&](const Diagnostic& each) { earlier.push_back(each); }});
  return earlier;
}

}  // namespace

void check_command(Model model, const Options& options, const Output& output) {
  const std::string summary =
      fmt::format("{}: {} node{}, no errors{}\n", ModelData::of(model).loaded.path, model.size(),
                  model.size() == 1 ? "" : "s", options.restricted ? ", restricted" : "");
  if (options.restricted) require_restricted(network_of(as_static(model, options.request.steps)));
  std::ranges::for_each(find_dead_states(take_network(std::move(model))), output.warn);
  output.write(summary);
}

bool test_command(const Model& model, const Options& options, const Output& output) {
  const Network& network = network_of(model);
  std::size_t failed = 0;
  for (const Assertion& assertion : network.assertions) {
    const std::vector<Diagnostic> report = refute(network, assertion, memory_for(options.request));
    std::ranges::for_each(report, output.warn);
    failed += report.empty() ? 0 : 1;
  }
  const std::size_t all = network.assertions.size();
  output.write(fmt::format("{}: {}\n", ModelData::of(model).loaded.path,
                           all == 0 ? "no assertions" : fmt::format("{} passed, {} failed", all - failed, failed)));
  return failed == 0;
}

std::vector<Diagnostic> check(const Model& model, bool restricted, const Progress& progress) {
  return report_of(Command::Check, model, {.request = {.progress = progress}, .restricted = restricted},
                   model.warnings());
}

std::vector<Diagnostic> test_assertions(const Model& model, const Request& request) {
  return report_of(Command::Test, model, {{.memory = request.memory, .progress = request.progress}});
}

}  // namespace qbn
