#include "compiler/driver/commands.h"

namespace qbn {

Model as_static(Model model, std::optional<std::uint64_t> steps) {
  if (steps && !model.is_dynamic()) wrong_call("--steps is for dynamic networks, and this one has no time");
  return model.is_dynamic() ? model.unrolled(steps.value_or(2)) : std::move(model);
}

bool perform(Command command, Model model, const Options& options, const Output& output) {
  check_options(options, command);
  model = with_evidence(std::move(model), options);
  return watched(options.request.progress, [&] {
    switch (command) {
      case Command::Run:
        options.stage ? output.write(emit(std::move(model), *options.stage, options.request))
                      : ask(std::move(model), options.request, output);
        break;
      case Command::Draw:
        draw_command(std::move(model), options, output);
        break;
      case Command::Convert:
        convert_command(std::move(model), options, output);
        break;
      case Command::Fit:
        fit_command(std::move(model), options, output);
        break;
      case Command::Build:
        build_command(std::move(model), options);
        break;
      case Command::Check:
        check_command(std::move(model), options, output);
        break;
      case Command::Test:
        return test_command(model, options, output);
      case Command::Learn:
        wrong_call("learn starts from data and not from a model; call perform_learn");
      case Command::Control:
        wrong_call("a controller is no command to perform; make a Controller");
    }
    return true;
  });
}

}  // namespace qbn
