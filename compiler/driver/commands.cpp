#include <qbn/ask.h>

#include <algorithm>
#include <optional>

#include "compiler/driver/model_data.h"
#include "compiler/driver/question.h"
#include "compiler/driver/tools.h"
#include "compiler/driver/tools/assertions.h"
#include "compiler/driver/tools/dead_states.h"
#include "compiler/driver/tools/graphviz.h"
#include "compiler/driver/tools/restricted.h"

namespace qbn {

std::vector<Diagnostic> check(const Model& model, bool restricted, const Progress& progress) {
  if (restricted) require_restricted(as_static(network_of(model), {}));
  std::vector<Diagnostic> warnings = model.warnings();
  std::ranges::move(watched(progress, [&] { return find_dead_states(network_of(model)); }),
                    std::back_inserter(warnings));
  return warnings;
}

std::vector<Diagnostic> test_assertions(const Model& model, const Request& request) {
  return watched(request.progress, [&] {
    std::vector<Diagnostic> report;
    for (const Assertion& assertion : network_of(model).assertions)
      std::ranges::move(refute(network_of(model), assertion, memory_for(request)), std::back_inserter(report));
    return report;
  });
}

std::string restricted_text(const Model& model) {
  if (model.is_dynamic()) wrong_call("a restricted network has no time; unroll this one first");
  return to_restricted(network_of(model));
}

std::string draw(const Model& model, bool svg, const Request& request, std::optional<std::uint64_t> solution) {
  check_request(request, network_of(model));
  return watched(request.progress, [&] {
    const std::string dot = draw_model(network_of(model), request, solution, [](const Diagnostic&) {});
    return svg ? render(dot, "svg") : dot;
  });
}

std::string emit(const Model& model, Stage stage, const Request& request) {
  return emit(network_of(model), request, stage);
}

BuiltModel build(const Model& model, const BuildOptions& options) { return build_model(network_of(model), options); }

}  // namespace qbn
