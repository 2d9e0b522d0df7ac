#include "compiler/driver/commands.h"
#include "compiler/driver/destination.h"
#include "compiler/driver/tools/restricted.h"
#include "compiler/front/formats/formats.h"

namespace qbn {

std::string restricted_text(const Model& model) {
  if (model.is_dynamic()) wrong_call("a restricted network has no time; unroll this one with --steps");
  return to_restricted(network_of(model));
}

void convert_command(Model model, const Options& options, const Output& output) {
  const Destination destination(options, output);
  destination.check(Product::Model, network_of(model).sources);
  if (options.request.steps) model = as_static(std::move(model), options.request.steps);
  const std::string name = destination.name_for(network_of(model));
  if (!options.restricted) return destination.deliver(write_model(network_of(model), name));
  if (!model.is_dynamic() && format_of(name).extension != ".qbn")
    wrong_call("a restricted network is written as a .qbn");
  const std::string text = restricted_text(model);
  if (first_quasi_node(network_of(model)) == nullptr)
    output.warn({Severity::Warning, {}, "the restricted form keeps what is possible, and drops the probabilities"});
  destination.deliver({text});
}

}  // namespace qbn
