#include "compiler/driver/model_files.h"

#include "compiler/driver/table.h"
#include "compiler/front/formats/formats.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

Network read_network(SourcePtr source, const Loading& loading, Report& report) {
  const ModelFormat& format = format_of(source->name);
  if (format.read == nullptr) return elaborate_model(std::move(source), loading, format.extension == ".dbn", report);
  return format.read(source, loading.definitions, report);
}

/// Reading it back is the one sure test of what a format's names can hold.
void check_names(const Network& network, const std::string& path, const std::string& text) {
  Network copy;
  try {
    copy = parse_model(make_source(path, text)).network;
  } catch (const Error& error) {
    std::vector<Diagnostic> reasons{
        {Severity::Error, {}, fmt::format("{} cannot hold this model: it would not read back", path)},
        error.diagnostics().at(0)};
    reasons[1].severity = Severity::Note;
    throw Error(error.status(), std::move(reasons));
  }
  const NameIndex names = index_nodes(copy);
  for (const Node& node : network.nodes) {
    const auto same = names.find(node.name);
    if (!same) fail(node.location, "{} cannot hold the name '{}'", path, node.name);
    for (const std::string& state : node.domain->names()) {
      if (!copy.nodes[*same].domain->find(state))
        fail(node.location, "{} cannot hold the state '{}' of {}", path, state, node.name);
    }
  }
}

}  // namespace

LoadedModel parse_model(const SourcePtr& source, const Loading& loading) {
  Report report;
  Network network = read_network(source, loading, report);
  for (const Query& query : network.queries) report.attempt([&] { find_question(query, Status::Fault); });
  std::vector<Diagnostic> warnings = report.conclude();
  return {std::move(network), std::move(warnings), source, loading, source->name};
}

WrittenModel write_model(const Network& network, const std::string& path) {
  const ModelFormat& format = format_of(path);
  if (format.write == nullptr) wrong_call("qbnc reads {} files, but does not write them", format.extension);
  if (fold_case(path).ends_with(".gz")) wrong_call("qbnc writes plain files; leave out the .gz");
  if (network.nodes.empty()) fail({}, "the model has no nodes");
  const auto refuse_unknowns = [](const Network& slice) {
    for (const Node& node : slice.nodes) {
      if (!node.open.empty())
        fail(node.location, "{} has numbers still to learn, which cannot be converted", node.name);
    }
  };
  refuse_unknowns(network);
  for (const Dynamics& dynamics : network.dynamics) {
    refuse_unknowns(dynamics.later);
    if (dynamics.agent) fail(dynamics.agent->location, "an agent cannot be converted");
    if (!dynamics.findings.empty())
      fail(dynamics.findings[0].location, "the evidence of a single step cannot be converted");
  }
  for (std::size_t node = 0; node < network.notes.size(); ++node) {
    if (find_invalid_utf8(network.notes[node].label + network.notes[node].comment))
      fail(network.nodes[node].location, "the label or comment of {} is not valid UTF-8; save the file as UTF-8",
           network.nodes[node].name);
  }
  WrittenModel written{format.write(network)};
  // A format's own default question is not the user's.
  const bool has_queries =
      std::ranges::any_of(network.queries, [](const Query& query) { return query.location.source != nullptr; });
  if (has_queries || !network.assertions.empty())
    written.warnings.emplace_back(Severity::Warning, Location{}, "queries and assertions are left out");
  const bool is_dimacs = format.write == format_of("model.cnf").write;
  if (!network.projection.empty() && !is_dimacs)
    written.warnings.emplace_back(Severity::Warning, Location{},
                                  "the projection is left out; name its nodes in count(...)");
  if (is_dimacs) return written;
  if (format.extension != ".uai") {
    check_names(network, path, written.text);
  } else if (network.nodes[0].name != "0") {
    written.warnings.emplace_back(Severity::Warning, Location{},
                                  "UAI has no names: nodes and states are numbered in their order");
  }
  return written;
}

}  // namespace qbn
