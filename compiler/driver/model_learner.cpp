#include "compiler/driver/model_learner.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "compiler/driver/model_data.h"
#include "compiler/driver/predictions.h"
#include "compiler/driver/question.h"
#include "compiler/front/formats/qbn_writer.h"
#include "compiler/learn/folds.h"
#include "compiler/learn/structure/classifier.h"
#include "compiler/learn/structure/graph.h"
#include "compiler/support/text.h"
#include "runtime/parallel.h"
#include "runtime/random.h"

namespace qbn {
namespace {

Network starting_model(const std::string& path) {
  if (path.empty()) return {};
  Network network = take_network(Model::load(path));
  if (network.is_dynamic()) wrong_call("--from takes a static model, and {} has time", path);
  return network;
}

bool has_arc(const learn::Dag& dag, NodeId from, NodeId to) { return std::ranges::count(dag[to], from) > 0; }

/// More digits would be noise to a reader. The greatest of each row takes up what the others lose.
void round_tables(Network& network) {
  const auto rounded = [](double p, int digits) { return parse_number(fmt::format("{:.{}g}", p, digits)).value_or(p); };
  for (Node& node : network.nodes) {
    for (std::span rest = std::get<Table>(node.distribution).probabilities; !rest.empty();
         rest = rest.subspan(node.states())) {
      const std::span row = rest.first(node.states());
      for (double& p : row) p = rounded(p, 4);
      double& greatest = *std::ranges::max_element(row);
      const double exact = 1 - (std::accumulate(row.begin(), row.end(), 0.0) - greatest);
      // A 1 would say that the state is certain.
      greatest = rounded(exact, rounded(exact, 5) < 1 ? 5 : 15);
    }
  }
}

}  // namespace

ModelLearner::ModelLearner(const RawTable& table, const Request& request, const FitOptions& options,
                           const StructureOptions& structure, Answers& answers)
    : ModelLearner(table, request, options, structure, answers, starting_model(structure.from)) {}

ModelLearner::ModelLearner(const RawTable& table, const Request& request, const FitOptions& options,
                           const StructureOptions& structure, Answers& answers, const Network& start)
    : table_(table),
      request_(request),
      options_(options),
      structure_(structure),
      answers_(answers),
      deadline_(request.time ? runtime::Deadline(*request.time) : runtime::Deadline()),
      resources_{request.engine, request.threads, memory_for(request), elimination::kernels_for(request.engine)},
      schema_(table, options, structure.ignore, start),
      constraints_{learn::Dag(schema_.size()), learn::Dag(schema_.size()), learn::Dag(schema_.size())},
      all_(table.rows()) {
  if (structure.bootstrap > 0 && schema_.target)
    wrong_call("--bootstrap is about the arcs of a whole network, and not for --target");
  if (std::cmp_greater(options.folds, table.rows()))
    wrong_call("{} folds need as many rows, and {} has {}", options.folds, table.name, table.rows());
  std::iota(all_.begin(), all_.end(), 0);
  read_arcs(structure.require, "--require", constraints_.required);
  read_arcs(structure.forbid, "--forbid", constraints_.forbidden);
  for (const Node& node : start.nodes) {
    for (const NodeId parent : node.parents)
      constraints_.start[schema_.node(node.name, "--from")].push_back(schema_.node(start.nodes[parent].name, "--from"));
  }
  if (structure.require.empty()) return;
  const Network required = learn::network_of(schema_.sample(all_, 2), constraints_.required);
  for (const NodeId to : required.all_nodes()) {
    for (const NodeId from : required.nodes[to].parents) {
      if (has_arc(constraints_.forbidden, from, to))
        wrong_call("the arc {}->{} is both required and forbidden", required.nodes[from].name, required.nodes[to].name);
    }
  }
}

void ModelLearner::read_arcs(std::span<const std::string> lists, std::string_view option, learn::Dag& dag) const {
  for (const std::string& list : lists) {
    for (const std::string_view arc : split_outside_brackets(list, ',')) {
      const std::size_t arrow = arc.find("->");
      if (arrow == std::string_view::npos)
        wrong_call("{} takes arcs such as 'a->b', in quotes, and not '{}'", option, arc);
      const NodeId from = schema_.node(trim(arc.substr(0, arrow)), option);
      const NodeId to = schema_.node(trim(arc.substr(arrow + 2)), option);
      if (!has_arc(dag, from, to)) dag[to].push_back(from);
    }
  }
}

learn::Search ModelLearner::search_for(double share) const {
  return {request_.seed, request_.threads, deadline_.after(share)};
}

ModelLearner::Candidate ModelLearner::train(const Rows& rows, bool as_classifier, double share) const {
  const auto cases = static_cast<double>(rows.size());
  Candidate made{
      schema_.sample(rows, as_classifier ? learn::bins_for_classifier(cases) : learn::bins_for_structure(cases)),
      {},
      as_classifier};
  const learn::Sample part = rows.size() < table_.rows() ? made.sample.select(rows) : learn::Sample{};
  const learn::Sample& training = part.columns.empty() ? made.sample : part;
  learn::Search search = search_for(share);
  if (!schema_.target && options_.folds == 0 && structure_.bootstrap == 0)
    search.progress = [&](double done) { answers_.progress(done); };
  made.network = as_classifier && schema_.target
                     ? learn::train_classifier(training, *schema_.target, constraints_.forbidden, request_.seed)
                     : learn::estimate_tables(training, learn::search_orders(training, constraints_, search),
                                              options_.prior, resources_);
  return made;
}

void ModelLearner::for_each_fold(const Rows& rows, int folds, int used,
                                 const std::function<void(const Rows&, const Rows&)>& use) const {
  const CaseTable cases{.name = table_.name, .rows = rows.size()};
  const learn::Folds split(cases, false, folds, request_.seed);
  for (int fold = 0; fold < used; ++fold) {
    Rows outside;
    Rows inside;
    for (std::size_t i = 0; i < rows.size(); ++i) (split.fold_of(i) == fold ? inside : outside).push_back(rows[i]);
    use(outside, inside);
  }
}

// The classifier weighs many columns well, but only a searched network can have them act together. That one is taken
// if it predicts held-out rows better by more than a standard error.
ModelLearner::Candidate ModelLearner::train_best(const Rows& rows, double share) const {
  if (!schema_.target || !structure_.require.empty() || !structure_.from.empty()) return train(rows, false, share);
  constexpr int folds = 3;
  constexpr std::size_t too_few = 30;
  constexpr std::size_t plenty = 6000;
  if (rows.size() < too_few) return train(rows, true, share);
  const NodeId target = *schema_.target;
  double gain = 0;
  double squares = 0;
  for_each_fold(rows, folds, rows.size() < plenty ? folds : 1, [&](const Rows& training, const Rows& test) {
    std::array<std::vector<double>, 2> losses;
    std::vector<double> weights;
    for (const bool as_classifier : {false, true}) {
      const Candidate made = train(training, as_classifier, share / (folds + 1));
      const std::shared_ptr<CaseTable> cases = made.sample.select(test).cases();
      weights = cases->weights;
      losses.at(as_classifier ? 1 : 0) =
          Predictions(made.network.nodes[target])
              .add(made.network, target, *cases, std::vector(test.size(), true), resources_);
    }
    for (std::size_t i = 0; i < test.size(); ++i) {
      const double each = losses[1][i] - losses[0][i];
      gain += (weights.empty() ? 1 : weights[i]) * each;
      squares += (weights.empty() ? 1 : weights[i]) * each * each;
    }
  });
  return train(rows, !(gain > std::sqrt(squares)), share / 2);
}

std::string ModelLearner::learn() {
  const int rounds = (structure_.bootstrap + request_.threads - 1) / request_.threads;
  model_ = train_best(all_, 1.0 / (1 + options_.folds + rounds));
  round_tables(model_.network);
  list_arcs();
  if (structure_.bootstrap > 0) bootstrap();
  return text();
}

void ModelLearner::list_arcs() {
  const std::vector<std::vector<bool>> compelled = learn::compelled_arcs(model_.network);
  for (const NodeId to : model_.network.order) {
    for (std::size_t i = 0; const NodeId from : model_.network.nodes[to].parents)
      arcs_.push_back({from, to, compelled[to][i++]});
  }
}

void ModelLearner::bootstrap() {
  const int count = structure_.bootstrap;
  std::vector<learn::Dag> graphs(count);
  const runtime::Deadline deadline = deadline_.after(static_cast<double>(count) / (count + options_.folds));
  std::atomic<int> started = 0;
  runtime::parallel_for(request_.threads, graphs.size(), [&](std::size_t i) {
    const std::uint64_t seed = runtime::derive_key(request_.seed, i);
    const double left = count - started++;
    answers_.progress(1 - left / count);
    graphs[i] = learn::search_orders(model_.sample.resample(seed), constraints_,
                                     {seed, 1, deadline.after(std::min(1.0, request_.threads / left))});
  });
  for (Arc& arc : arcs_) {
    const auto links = [&](const learn::Dag& dag) {
      return has_arc(dag, arc.from, arc.to) || has_arc(dag, arc.to, arc.from);
    };
    arc.strength = static_cast<double>(std::ranges::count_if(graphs, links)) / count;
  }
}

std::string ModelLearner::text() const {
  Network network = model_.network;
  for (const learn::Schema::Aside& aside : schema_.aside) {
    if (!aside.column.empty()) network.captions.push_back({aside.column});
  }
  std::vector<std::string> remarks(network.nodes.size(), "\n");
  for (const Arc& arc : model_.is_classifier ? std::span<const Arc>() : arcs_) {
    const std::string name = printable(network.nodes[arc.from].name);
    if (has_arc(constraints_.required, arc.from, arc.to)) {
      remarks[arc.to] += fmt::format("# The arc from {} was required.\n", name);
      continue;
    }
    if (!arc.is_oriented) remarks[arc.to] += fmt::format("# The data cannot orient the arc from {}.\n", name);
    if (structure_.bootstrap > 0)
      remarks[arc.to] += fmt::format("# The link with {} is in {:.0f}% of the resamples.\n", name, 100 * arc.strength);
  }
  std::string text = fmt::format(
      "# Learnt from {} rows. An arc is a dependence in the data, and need not be a cause.\n", table_.rows());
  if (model_.is_classifier && schema_.target)
    text += fmt::format("# The tables are chosen to predict {} together, so they are not the data's frequencies.\n",
                        printable(network.nodes[*schema_.target].name));
  return text + write_with_remarks(network, remarks);
}

void ModelLearner::report() {
  const Network& network = model_.network;
  double parameters = 0;
  for (const Node& node : network.nodes)
    parameters += static_cast<double>(std::get<Table>(node.distribution).rows.size()) * (node.states() - 1);
  const double fit = learn::log_likelihood(network, model_.sample, resources_);
  const auto count = [](auto number) { return static_cast<double>(number); };
  answers_.begin(network, {.query = "learn",
                           .numbers = {"rows", "nodes", "arcs", "unoriented", "parameters", "log_likelihood", "bic"}});
  answers_.add_one({.numbers = std::array{count(table_.rows()), count(network.nodes.size()), count(arcs_.size()),
                                          count(std::ranges::count(arcs_, false, &Arc::is_oriented)), parameters, fit,
                                          learn::bic(fit, parameters, model_.sample.total_weight())}});
  answers_.end();
  if (!schema_.aside.empty()) {
    answers_.begin(network, {.query = "set aside", .body = Heading::Body::Figures, .texts = {"column", "reason"}});
    for (const auto& [column, reason] : schema_.aside) answers_.add_one({.texts = std::array{column, reason}});
    answers_.end();
  }
  if (lists_arcs || structure_.bootstrap > 0) {
    Heading heading{.query = "arcs", .body = Heading::Body::Figures, .texts = {"parent", "node", "direction"}};
    if (structure_.bootstrap > 0) heading.numbers = {"strength"};
    answers_.begin(network, heading);
    for (const Arc& arc : arcs_) {
      const std::array<std::string, 3> texts{network.nodes[arc.from].name, network.nodes[arc.to].name,
                                             arc.is_oriented ? "oriented" : "either"};
      answers_.add_one({.numbers = {&arc.strength, heading.numbers.size()}, .texts = texts});
    }
    answers_.end();
  }
  if (options_.folds > 0) cross_validate();
}

void ModelLearner::cross_validate() {
  const NodeId target = schema_.target.value_or(NodeId());
  Predictions predictions(model_.network.nodes[target]);
  double log_likelihood = 0;
  int done = 0;
  for_each_fold(all_, options_.folds, options_.folds, [&](const Rows& training, const Rows& test) {
    const Candidate made = train_best(training, 1.0 / (options_.folds - done));
    const learn::Sample held_out = made.sample.select(test);
    if (schema_.target)
      predictions.add(made.network, target, *held_out.cases(), std::vector(test.size(), true), resources_);
    else
      log_likelihood += learn::log_likelihood(made.network, held_out, resources_);
    answers_.progress(static_cast<double>(++done) / options_.folds);
  });
  Heading heading{.query = "validation"};
  std::vector<double> numbers;
  if (schema_.target) {
    predictions.add_figures(heading, numbers);
  } else {
    heading.numbers = {"held_out_log_likelihood", "held_out_per_row"};
    numbers = {log_likelihood, log_likelihood / model_.sample.total_weight()};
  }
  answers_.begin(model_.network, heading);
  answers_.add_one({.numbers = numbers});
  answers_.end();
  if (schema_.target) predictions.report_confusion(model_.network, answers_);
}

}  // namespace qbn
