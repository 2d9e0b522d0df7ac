#include <algorithm>

#include "compiler/driver/commands.h"
#include "compiler/driver/destination.h"
#include "compiler/driver/selection.h"
#include "compiler/driver/table.h"
#include "compiler/driver/tools/graphviz.h"
#include "compiler/driver/tools/picture.h"

namespace qbn {
namespace {

/// Asks for what the picture shows on its nodes: marginals, one assignment, or for a quasi model nothing.
Picture answer_for_picture(const Network& network, Request request, std::optional<std::uint64_t> solution,
                           const Output& output) {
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
  // EachLine takes lines as they are made, and a sampler's threads make them out of order.
  if (query == "samples") request.threads = 1;
  Picture picture;
  std::uint64_t lines = 0;
  EachLine keep_last([&](const Line& line) {
    ++lines;
    picture = {{},
               {line.states.begin(), line.states.end()},
               {line.values.begin(), line.values.end()},
               {line.errors.begin(), line.errors.end()}};
  });
  try {
    answer(network, request, keep_last);
  } catch (const Error& error) {
    if (!by_default || error.status() < Status::Impossible) throw;
    output.warn(
        {Severity::Warning, {}, fmt::format("there are no marginals to draw: {}", error.diagnostics().at(0).message)});
    return {};
  }
  if (lines < wanted) fail({}, "there is no solution {}: the last is {}", wanted, lines);
  return picture;
}

/// With no format, as DOT.
std::string picture_of(Model model, const std::string& format, const Options& options, const Output& output) {
  const Request& request = options.request;
  check_request(request, network_of(model));
  if (has_data(request)) wrong_call("draw shows one case; give its evidence with --observe");
  Network network = take_network(as_static(std::move(model), request.steps));
  std::vector<NodeId> shown = find_only(network, request.only);
  Picture picture = answer_for_picture(network, request, options.solution, output);
  picture.shown = std::move(shown);
  const std::string dot = to_dot(network, picture);
  return format.empty() ? dot : render(dot, format);
}

}  // namespace

std::string draw(const Model& model, bool svg, const Request& request, std::optional<std::uint64_t> solution) {
  return watched(request.progress,
                 [&] { return picture_of(model, svg ? "svg" : "", {.request = request, .solution = solution}, {}); });
}

void draw_command(Model model, const Options& options, const Output& output) {
  const std::string format = picture_format(options.output);
  const Destination destination(options, output);
  destination.check(Product::Picture, network_of(model).sources);
  destination.deliver({picture_of(std::move(model), format, options, output)});
}

}  // namespace qbn
