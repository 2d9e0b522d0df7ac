#include "compiler/api/fit.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "compiler/api/sequences.h"
#include "compiler/formats/formats.h"
#include "compiler/learn/fill_in.h"
#include "compiler/support/stopwatch.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

learn::Parameters open_parameters(LoadedModel& model, bool refit) {
  if (!refit || !model.source || model.network.manuscript.main == nullptr) return {std::move(model.network), refit};
  std::set<Unlearnable> pinned;
  Loading loading = model.loading;
  loading.refit = &pinned;
  loading.reads_fitted_blocks = false;
  for (;;) {
    try {
      return {parse_model(model.source, loading).network, true};
    } catch (const Unlearnable& constant) {
      if (!pinned.insert(constant).second) throw std::logic_error("a pinned constant was opened");
    }
  }
}

[[noreturn]] void report_impossible(const Network& network, const CaseTable& data, std::span<const std::size_t> firsts,
                                    Request request) {
  constexpr std::size_t most_explained = 10;
  const std::vector<std::size_t> edges = edges_of(data);
  std::vector<Diagnostic> diagnostics;
  request = {.queries = {"evidence"}, .memory = request.memory, .engine = request.engine};
  for (const std::size_t first : firsts.first(std::min(firsts.size(), most_explained))) {
    const std::size_t end = network.is_dynamic() ? *std::ranges::upper_bound(edges, first) : first + 1;
    CaseTable part{data.name, data.nodes, end - first};
    for (std::size_t row = first; row < end; ++row) {
      std::ranges::copy(data.row(row), std::back_inserter(part.cells));
      part.lines.push_back(line_of(data, row));
    }
    request.table = std::make_shared<const CaseTable>(std::move(part));
    try {
      EachLine ignored([](const Line&) {});
      answer(network, request, ignored);
    } catch (const Error& error) {
      std::ranges::copy(error.diagnostics(), std::back_inserter(diagnostics));
    }
  }
  const std::string more =
      firsts.size() > most_explained ? fmt::format("{} more are impossible too; ", firsts.size() - most_explained) : "";
  diagnostics.emplace_back(Severity::Note, Location{},
                           more + "nothing was learnt: mend the data, or allow it in the model");
  throw Error(Status::Impossible, std::move(diagnostics));
}

void warn_of_unseen_nodes(const Network& network, std::span<const NodeId> observed, Answers& answers) {
  if (network.is_dynamic()) return;
  const std::vector<bool> relevant = relevant_nodes(network, observed);
  std::vector<std::string> names;
  for (const NodeId id : network.all_nodes()) {
    if (!relevant[id] && !network.nodes[id].learnt.empty()) names.push_back(network.nodes[id].name);
  }
  if (!names.empty()) answers.warn({Severity::Warning, {}, fmt::format("the data says nothing of {}", listing(names))});
}

}  // namespace

std::vector<NodeId> observed_nodes(const CaseTable& data) {
  std::vector<NodeId> nodes;
  for (std::size_t column = 0; column < data.nodes.size(); ++column) {
    std::size_t row = 0;
    while (row < data.rows && data.row(row)[column] == unobserved) ++row;
    if (row < data.rows) nodes.push_back(data.nodes[column]);
  }
  return nodes;
}

Learner::Learner(LoadedModel model, bool refit)
    : parameters(open_parameters(model, refit)),
      source_(std::move(model.source)),
      loading_(std::move(model.loading)),
      refit_(refit) {
  if (parameters.rows().empty()) {
    fail({}, "there is nothing to learn: {}",
         refit ? "every row has only one possible state"
               : "the model has no '?' and no quasi node; --refit learns its written numbers again");
  }
}

std::shared_ptr<const CaseTable> Learner::read_data(const Request& request, bool is_part) const {
  if (!has_data(request)) wrong_call("fit needs --data");
  if (has_sequences(request) && !parameters.network.is_dynamic())
    wrong_call("--by is for dynamic networks, and this one has no time");
  check_request(request, parameters.network);
  std::shared_ptr<const CaseTable> data = request.table;
  if (!data) {
    Sequences sequences(parameters.network, request);
    CaseTable table{request.data, sequences.nodes()};
    CaseBlock all;
    while (sequences.next()) {
      if (has_sequences(request)) table.starts.push_back(all.rows);
      while (sequences.read(all, 1U << 12U)) all.kept.clear();
    }
    table.rows = all.rows;
    table.cells = std::move(all.cells);
    table.lines = std::move(all.lines);
    data = std::make_shared<const CaseTable>(std::move(table));
  }

  if (data->rows == 0 && !is_part) fail({}, "{} has no rows", data->name);
  return data;
}

learn::Expectation Learner::expectation(const std::shared_ptr<const CaseTable>& data, const Request& request,
                                        std::shared_ptr<exact::Kernels> kernels) const {
  const learn::Resources resources{request.engine, request.threads, memory_for(request),
                                   exact::kernels_for(request.engine, std::move(kernels))};
  return [this, data, request, count = learn::expect(parameters.network, parameters.cell_count(), data, resources),
          is_first = true]() mutable {
    learn::Counts counts = count();
    if (std::exchange(is_first, false) && !counts.impossible.empty())
      report_impossible(parameters.network, *data, counts.impossible, request);
    return counts;
  };
}

void Learner::fit(const learn::Expectation& expectation, std::span<const NodeId> observed,
                  const learn::Settings& settings, Answers& answers) {
  if (!(settings.prior >= 0 && settings.prior <= 1e12) || !(settings.tolerance >= 0) || settings.rounds < 1 ||
      settings.starts.value_or(1) < 1)
    wrong_call("prior and tolerance must be at least 0, and rounds and starts at least 1");
  const Network& network = parameters.network;
  warn_of_unseen_nodes(network, observed, answers);
  answers.begin(
      network,
      {"rounds", Heading::Body::Figures, {}, false, false, {"start", "round"}, {"log_likelihood", "objective"}});
  const Stopwatch watch;
  int passes = 0;
  const learn::Round best = learn::maximise_likelihood(
      parameters, [&] { return ++passes, expectation(); }, settings, learn::has_hidden_node(network, observed),
      [&](const learn::Round& round, double done) {
        answers.add_one(
            {.numbers = std::array{round.log_likelihood, round.objective},
             .labels = {static_cast<std::uint64_t>(round.start), static_cast<std::uint64_t>(round.number)}});
        answers.progress(done);
      });
  answers.statistic("passes", std::to_string(passes));
  answers.statistic("learning seconds", fmt::format("{:.6f}", watch.seconds()));
  answers.end();
  answers.begin(network, {.query = "fit", .numbers = {"log_likelihood", "parameters", "best_start"}});
  answers.add_one({.numbers = std::array{best.log_likelihood, static_cast<double>(parameters.freedom()),
                                         static_cast<double>(best.start)}});
  answers.end();
  if (!best.converged)
    answers.warn({Severity::Warning,
                  {},
                  fmt::format("the numbers were still moving after round {}; --rounds allows more", best.number)});
}

bool Learner::keeps_text(const std::string& path) const {
  const Source* main = parameters.network.manuscript.main;
  return source_ && main != nullptr && &format_of(path) == &format_of(main->name) && !fold_case(path).ends_with(".gz");
}

WrittenModel Learner::write(const std::string& path) const {
  if (!keeps_text(path)) return write_model(parameters.network, path);
  WrittenModel written{
      learn::fill_in(parameters, refit_, path, [&](const std::string& text) { return read(text, path).network; })};
  for (const std::string& definition : loading_.definitions) {
    if (is_for_import(definition))
      written.warnings.emplace_back(Severity::Warning, Location{},
                                    fmt::format("the fitted model needs -D '{}' too", definition));
  }
  return written;
}

// The text has taken the definitions of its own params, but not those of imported ones.
LoadedModel Learner::read(std::string text, const std::string& path) const {
  Loading loading = loading_;
  loading.reads_fitted_blocks = true;
  std::erase_if(loading.definitions, [&](const std::string& each) { return !is_for_import(each); });
  return parse_model(make_source(path, std::move(text)), loading);
}

bool Learner::is_for_import(std::string_view definition) const {
  const Manuscript& manuscript = parameters.network.manuscript;
  return std::ranges::any_of(manuscript.overrides, [&](const auto& each) {
    return each.written.source != manuscript.main && trim(definition.substr(0, definition.find('='))) == each.name;
  });
}

}  // namespace qbn
