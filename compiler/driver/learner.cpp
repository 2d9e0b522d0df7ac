#include "compiler/driver/learner.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "compiler/driver/sequences.h"
#include "compiler/driver/table.h"
#include "compiler/front/formats/formats.h"
#include "compiler/learn/fill_in.h"
#include "compiler/learn/undetermined.h"
#include "compiler/support/stopwatch.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

learn::Parameters open_parameters(LoadedModel& model, bool refit) {
  for (const Dynamics& dynamics : model.network.dynamics) {
    if (!dynamics.findings.empty())
      fail(dynamics.findings[0].location, "fit takes the evidence of single steps from --data");
  }
  if (!refit) return learn::Parameters(std::move(model.network));
  const Network known = std::move(model.network);
  if (!model.source || known.source_map.main == nullptr) return learn::Parameters(known, &known);
  std::set<Unlearnable> pinned;
  Loading loading = model.loading;
  loading.refit = &pinned;
  for (;;) {
    try {
      return learn::Parameters(parse_model(model.source, loading).network, &known);
    } catch (const Unlearnable& constant) {
      if (!pinned.insert(constant).second) throw std::logic_error("a pinned constant was opened");
    }
  }
}

[[noreturn]] void report_impossible(const Network& network, const learn::Corpus* corpus, const CaseTable& data,
                                    std::span<const std::size_t> firsts, Request request) {
  constexpr std::size_t most_explained = 10;
  const std::vector<std::size_t> edges = edges_of(data);
  std::vector<Diagnostic> diagnostics;
  request = {.queries = {"evidence"}, .memory = request.memory, .engine = request.engine};
  for (const std::size_t first : firsts.first(std::min(firsts.size(), most_explained))) {
    const std::size_t end = network.is_dynamic() ? *std::ranges::upper_bound(edges, first) : first + 1;
    CaseTable part{data.name, data.nodes, end - first};
    part.sets = data.sets;
    for (std::size_t row = first; row < end; ++row) {
      std::ranges::copy(data.row(row), std::back_inserter(part.cells));
      part.lines.push_back(line_of(data, row));
    }
    const learn::Corpus::Group group =
        corpus != nullptr ? corpus->groups_of(part).begin()->second
                          : learn::Corpus::Group{&network, std::make_shared<CaseTable>(std::move(part))};
    request.table = group.table;
    try {
      EachLine ignored([](const Line&) {});
      answer(*group.network, request, ignored);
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

}  // namespace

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

std::shared_ptr<const CaseTable> Learner::read_data(const Request& request, const std::string& weight,
                                                    bool is_part) const {
  if (!has_data(request)) wrong_call("fit needs --data");
  if (has_sequences(request) && !parameters.network.is_dynamic())
    wrong_call("--by is for dynamic networks, and this one has no time");
  check_request(request, parameters.network);
  if (parameters.network.is_dynamic() && (!weight.empty() || (request.table && !request.table->weights.empty())))
    wrong_call("--weight is for separate cases, and not for a time series");
  if (request.table && !weight.empty()) wrong_call("--weight names a column of a file; a table has weights of its own");
  corpus_ = nullptr;
  std::shared_ptr<const CaseTable> data = request.table;
  if (!data && !parameters.network.is_dynamic()) data = std::make_shared<const CaseTable>(read_cases(request, weight));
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
    if (all.sets) table.sets = *all.sets;
    data = std::make_shared<const CaseTable>(std::move(table));
  }

  if (data->rows == 0 && !is_part) fail({}, "{} has no rows", data->name);
  if (total_weight(*data) == 0 && !is_part) fail({}, "the weights in {} are all 0", data->name);
  return data;
}

learn::Expectation Learner::expect(const learn::Parameters& numbers, const std::shared_ptr<const CaseTable>& data,
                                   const learn::Resources& resources) const {
  return corpus_ ? corpus_->expect(numbers, *data, resources)
                 : learn::expect(numbers.network, numbers.cell_count(), data, resources);
}

learn::Expectation Learner::expectation(const std::shared_ptr<const CaseTable>& data, const Request& request,
                                        std::shared_ptr<elimination::Kernels> kernels) const {
  const learn::Resources resources{request.engine, request.threads, memory_for(request),
                                   elimination::kernels_for(request.engine, std::move(kernels))};
  return
      [this, data, request, corpus = corpus_, count = expect(parameters, data, resources), is_first = true]() mutable {
        learn::Counts counts = count();
        if (std::exchange(is_first, false) && !counts.impossible.empty())
          report_impossible(parameters.network, corpus.get(), *data, counts.impossible, request);
        return counts;
      };
}

void Learner::fit(const learn::Expectation& expectation, const learn::Labels& labels, const learn::Settings& settings,
                  Answers& answers) {
  const Network& network = parameters.network;
  if (lists_rounds)
    answers.begin(
        network,
        {"rounds", Heading::Body::Figures, {}, false, false, {"start", "round"}, {"log_likelihood", "objective"}});
  const Stopwatch watch;
  int passes = 0;
  const learn::Round best = learn::maximise_likelihood(
      parameters, [&] { return ++passes, expectation(); }, settings, labels,
      [&](const learn::Round& round, double done) {
        if (lists_rounds)
          answers.add_one(
              {.numbers = std::array{round.log_likelihood, round.objective},
               .labels = {static_cast<std::uint64_t>(round.start), static_cast<std::uint64_t>(round.number)}});
        answers.progress(done);
      });
  answers.statistic("passes", std::to_string(passes));
  answers.statistic("learning seconds", fmt::format("{:.6f}", watch.seconds()));
  if (lists_rounds) answers.end();
  note_undetermined(labels);
  Heading heading{.query = "fit", .numbers = {"log_likelihood", "parameters", "best_start", "bic"}};
  const std::array names{fmt::format("{}", fmt::join(undetermined_, ", "))};
  if (!undetermined_.empty()) heading.texts = {"undetermined"};
  answers.begin(network, heading);
  answers.add_one(
      {.numbers =
           std::array{best.log_likelihood, static_cast<double>(parameters.freedom()), static_cast<double>(best.start),
                      learn::bic(best.log_likelihood, static_cast<double>(parameters.freedom()), labels.rows())},
       .texts = std::span(names).first(heading.texts.size())});
  answers.end();
  if (!undetermined_.empty()) {
    answers.warn({Severity::Warning,
                  {},
                  fmt::format("the data cannot determine the numbers of {}: others would fit it as well",
                              listing(undetermined_))});
  }
  if (!best.converged)
    answers.warn({Severity::Warning,
                  {},
                  fmt::format("the numbers were still moving after round {}; --rounds allows more", best.number)});
}

// Formats that are written afresh take the comment from the notes of each node.
void Learner::note_undetermined(const learn::Labels& labels) {
  const std::string remark = fmt::format("{}this node.", learn::undetermined_remark);
  Network& network = parameters.network;
  for (Notes& notes : refit_ ? network.notes : std::span<Notes>()) {
    if (notes.comment.ends_with(remark))
      notes.comment =
          std::string(trim(std::string_view(notes.comment).substr(0, notes.comment.size() - remark.size())));
  }
  undetermined_.clear();
  // The test looks at one network, where a corpus has many.
  if (corpus_) return;
  for (const NodeId id : learn::undetermined_nodes(parameters, labels)) {
    undetermined_.push_back(network.nodes[id].name);
    network.notes.resize(network.nodes.size());
    std::string& comment = network.notes[id].comment;
    comment += (comment.empty() ? "" : " ") + remark;
  }
}

bool Learner::keeps_text(const std::string& path) const {
  const Source* main = parameters.network.source_map.main;
  return source_ && main != nullptr && &format_of(path) == &format_of(main->name) && !fold_case(path).ends_with(".gz");
}

WrittenModel Learner::write(const std::string& path) const {
  if (!keeps_text(path)) return write_model(parameters.network, path);
  LoadedModel model = fill_in(path);
  const bool has_block = !model.network.source_map.fitted_blocks.empty();
  model.network = {};
  WrittenModel written{model.source->text};
  if (corpus_ && has_block) {
    written.warnings.emplace_back(Severity::Warning, Location{},
                                  "the fitted block serves lists of one length only; to use the numbers with any "
                                  "length, write each '?' by itself in the model's own file");
  }
  for (const std::string& definition : loading_.definitions) {
    if (!is_for_import(definition)) continue;
    written.warnings.emplace_back(
        Severity::Warning, Location{},
        model.loading.definitions.empty()
            ? fmt::format("the fitted model has learnt numbers in place of -D '{}'", definition)
            : fmt::format("the fitted model needs -D '{}' too", definition));
  }
  return written;
}

LoadedModel Learner::take_model() {
  if (source_ && keeps_text(source_->name)) return fill_in(source_->name);
  Network network = std::move(parameters.network);
  for (Network* slice : slices_of(network)) {
    for (Node& node : slice->nodes) node.learnt.clear();
  }
  return {std::move(network)};
}

LoadedModel Learner::fill_in(const std::string& path) const {
  const std::string remark =
      undetermined_.empty() ? "" : fmt::format("{}{}.", learn::undetermined_remark, fmt::join(undetermined_, ", "));
  LoadedModel model;
  learn::fill_in(parameters, refit_, path, remark, [&](const SourcePtr& text) -> const Network& {
    model = {};
    return (model = read(text)).network;
  });
  return model;
}

// The text has taken the definitions of its own params, but not those of imported ones. If a refit has
// replaced the numbers that those gave, the text refuses them and must do without.
LoadedModel Learner::read(const SourcePtr& text) const {
  Loading loading = loading_;
  loading.fitted_blocks_must_fit = true;
  std::erase_if(loading.definitions, [&](const std::string& each) { return !is_for_import(each); });
  try {
    return parse_model(text, loading);
  } catch (const Error& error) {
    if (!refit_ || loading.definitions.empty() || error.status() != Status::Fault) throw;
  }
  loading.definitions.clear();
  return parse_model(text, loading);
}

bool Learner::is_for_import(std::string_view definition) const {
  const SourceMap& source_map = parameters.network.source_map;
  return std::ranges::any_of(source_map.overrides, [&](const auto& each) {
    return each.written.source != source_map.main && trim(definition.substr(0, definition.find('='))) == each.name;
  });
}

}  // namespace qbn
