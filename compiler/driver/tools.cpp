#include "compiler/driver/tools.h"

#include <optional>
#include <utility>

#include "compiler/driver/option_uses.h"
#include "compiler/driver/selection.h"
#include "compiler/driver/tools/picture.h"
#include "compiler/front/formats/writing.h"
#include "compiler/infer/emit/build.h"
#include "compiler/infer/solver.h"
#include "compiler/infer/temporal/step_program.h"
#include "compiler/ir/dynamics.h"

namespace qbn {
namespace {

Picture sit_for_picture(const Network& network, Request request, std::optional<std::uint64_t> solution,
                        const Warn& warn) {
  const bool by_default = request.queries.empty() && !solution;
  if (by_default && first_quasi_node(network) != nullptr) {
    refuse_options_but(request, "the picture of a quasi model", {"only", "steps"});
    return {};
  }
  if (request.queries.empty()) request.queries = {by_default ? "marginals" : "solutions"};
  const std::string& query = request.queries[0];
  if (request.queries.size() > 1 ||
      (query != "solutions" && query != "samples" && query != "mpe" && (query != "marginals" || solution)))
    wrong_call("draw shows marginals, or one of the solutions, samples or mpe");
  const std::uint64_t wanted = solution.value_or(1);
  if (query == "solutions") request.limit = wanted;
  if (query == "samples") request.samples = wanted;
  if (query == "mpe") request.top = wanted;
  request.only.clear();
  request.steps.reset();
  std::erase(request.given, "only");
  Picture picture;
  std::uint64_t lines = 0;
  // A listing sampler's threads would hand lines on out of turn.
  if (query == "samples") request.threads = 1;
  EachLine sitting([&](const Line& line) {
    ++lines;
    picture = {{}, {line.states.begin(), line.states.end()}, {line.values.begin(), line.values.end()}};
  });
  try {
    answer(network, request, sitting);
  } catch (const Error& error) {
    if (!by_default || error.status() < Status::Impossible) throw;
    warn({Severity::Warning, {}, fmt::format("there are no marginals to draw: {}", error.diagnostics().at(0).message)});
    return {};
  }
  if (lines < wanted) fail({}, "there is no solution {}: the last is {}", wanted, lines);
  return picture;
}

}  // namespace

Network as_static(Network network, const Request& request) {
  if (request.steps && !network.is_dynamic()) wrong_call("--steps is for dynamic networks, and this one has no time");
  return network.is_dynamic() ? unroll(network, request.steps.value_or(2)) : std::move(network);
}

std::string draw_model(Network network, const Request& request, std::optional<std::uint64_t> solution,
                       const Warn& warn) {
  if (has_data(request)) wrong_call("draw shows one case; give its evidence with --observe");
  network = as_static(std::move(network), request);
  std::vector<NodeId> shown = find_only(network, request.only);
  Picture picture = sit_for_picture(network, request, solution, warn);
  picture.shown = std::move(shown);
  return to_dot(network, picture);
}

Ends find_ends(Network& network, std::string_view question, std::span<const std::string> inputs,
               std::span<const std::string> outputs) {
  if (network.nodes.empty()) fail({}, "the model has no nodes");
  require_numbers_for(question, network);
  if (network.is_dynamic() && !network.dynamics.front().findings.empty())
    wrong_call("the evidence of single steps comes with the inputs");
  Ends ends{find_only(network, inputs, "--inputs"),
            outputs.empty() ? network.all_nodes() : find_only(network, outputs, "--outputs")};
  for (const std::vector<NodeId>* nodes : {&ends.inputs, &ends.outputs}) {
    std::vector<bool> named(network.nodes.size());
    for (const NodeId node : *nodes) {
      if (named[node]) wrong_call("{} is named twice", network.nodes[node].name);
      named[node] = true;
    }
  }
  return ends;
}

BuiltModel build_model(Network network, const BuildOptions& options) {
  auto [inputs, outputs] = find_ends(network, "build", options.inputs, options.outputs);
  const std::string name = identifiers_for({{std::string_view(options.name)}})[0];
  // A machine with narrow registers repeats each instruction for every few lanes.
  constexpr std::size_t widest = 8;
  const double memory = memory_for({.memory = options.memory});
  const emitter::Signature signature{network, inputs, outputs};
  if (network.is_dynamic()) {
    const temporal::Series series{network, temporal::Job::Filter, inputs, outputs, memory, widest};
    return emitter::build_object(signature, temporal::write_filter_program(series), name, options);
  }
  Solver solver(network, {.goal = Goal::Marginals,
                          .targets = outputs,
                          .memory = memory,
                          .columns = inputs,
                          .kernels = elimination::kernels_for(Engine::Interpreter)});
  return emitter::build_object(signature, emitter::write_case_program(network, solver, true, widest), name, options);
}

}  // namespace qbn
