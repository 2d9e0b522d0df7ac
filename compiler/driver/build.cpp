#include "compiler/infer/emit/build.h"

#include <filesystem>
#include <utility>

#include "compiler/driver/commands.h"
#include "compiler/driver/destination.h"
#include "compiler/driver/question.h"
#include "compiler/driver/selection.h"
#include "compiler/front/formats/writing.h"
#include "compiler/infer/solver.h"
#include "compiler/infer/temporal/step_program.h"
#include "compiler/support/output.h"

namespace qbn {

BuiltModel build(Model model, const BuildOptions& options) {
  Network network = take_network(std::move(model));
  require_numbers_for("build", network);
  auto [inputs, outputs] = find_ends(network, options.inputs, options.outputs);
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

void build_command(Model model, const Options& options) {
  std::filesystem::path stem = options.output;
  if (stem.extension() == ".o" || stem.extension() == ".h") stem.replace_extension();
  if (!stem.has_filename()) wrong_call("build needs a name after -o, and {} is a folder", options.output);
  if (is_stream(options.output)) wrong_call("build writes two files, and {} is a stream", options.output);
  const std::string object = stem.string() + ".o";
  const std::string header = stem.string() + ".h";
  check_destination(header, Product::Header);
  check_destination(object, Product::Object);
  BuildOptions building = options.building;
  building.name = stem.filename();
  building.target = options.learning.target;
  building.memory = options.request.memory;
  if (options.request.steps) model = as_static(std::move(model), options.request.steps);
  const BuiltModel built = build(std::move(model), building);
  write_files({{object, built.object}, {header, built.header}});
}

}  // namespace qbn
