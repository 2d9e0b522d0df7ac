// The Learner's part that scores it on data that it has not seen.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "compiler/driver/learner.h"
#include "compiler/driver/question.h"
#include "compiler/driver/selection.h"
#include "compiler/learn/folds.h"

namespace qbn {
namespace {

/// How well one node is predicted from the other columns.
class Predictions {
 public:
  Predictions(Network& network, const CaseTable& data, const std::string& target)
      : network_(network),
        data_(data),
        id_(find_node(network, network.add_source("--target", target))),
        states_(network.nodes[id_].states()),
        column_(std::ranges::find(data.nodes, id_) - data.nodes.begin()) {
    if (std::ranges::max(learn::Labels(network, data).by_state(id_)) == 0)
      fail({}, "{} never gives the state of {}, so predictions of it cannot be scored", data.name,
           network.nodes[id_].name);
    constexpr std::size_t most_states = 3000;
    if (states_ > most_states) exceed({}, most_states, "states in a confusion matrix");
    confusion_.resize(states_ * states_);
  }

  /// It blanks the target in `test`.
  void add(const learn::Folds& folds, int fold, const learn::Folds::Part& test, const learn::Resources& given) {
    for (std::size_t r = 0; r < test.rows.size(); ++r) {
      if (folds.fold_of(test.rows[r]) == fold) test.table->cells[r * data_.nodes.size() + column_] = unobserved;
    }
    const std::vector<std::size_t> edges = edges_of(*test.table);
    std::size_t next = 0;
    EachLine scorer([&](const Line& line) {
      // An impossible sequence has only one line.
      const std::size_t end =
          line.impossible && network_.is_dynamic() ? *std::ranges::upper_bound(edges, next) : next + 1;
      for (; next < end; ++next) {
        if (folds.fold_of(test.rows[next]) == fold) score(data_.row(test.rows[next])[column_], line.values);
      }
    });
    Network network = network_;
    network.queries = {{network.is_dynamic() ? "smooth" : "marginals", {id_}}};
    try {
      answer(std::move(network), {.table = test.table, .memory = given.memory, .engine = given.engine}, scorer,
             given.kernels);
    } catch (const Error& error) {
      if (error.status() != Status::Impossible) throw;
    }
  }

  [[nodiscard]] double log_loss() const { return loss_ / cases_; }
  [[nodiscard]] double accuracy() const {
    double right = 0;
    for (std::size_t state = 0; state < states_; ++state) right += confusion_[state * (states_ + 1)];
    return right / cases_;
  }

  void report_confusion(Answers& answers) const {
    const Node& node = network_.nodes[id_];
    Heading heading{.query = "confusion", .body = Heading::Body::Figures, .texts = {"actual"}};
    for (const std::string& state : node.domain->names()) heading.numbers.push_back("predicted=" + state);
    answers.begin(network_, heading);
    for (State state = 0; state < node.states(); ++state)
      answers.add_one({.numbers = std::span(confusion_).subspan(state * states_, states_),
                       .texts = {&node.domain->name(state), 1}});
    answers.end();
  }

 private:
  /// With no prior, the other cells may have become impossible, and there are no probabilities.
  void score(State actual, std::span<const double> probabilities) {
    if (actual < 0) return;  // A blank, or a set of states.
    ++cases_;
    loss_ -= std::log(probabilities.empty() ? 0 : probabilities[actual]);
    if (!probabilities.empty())
      ++confusion_[actual * states_ + (std::ranges::max_element(probabilities) - probabilities.begin())];
  }

  const Network& network_;
  const CaseTable& data_;
  NodeId id_;
  std::size_t states_;
  std::size_t column_;
  std::vector<double> confusion_;
  double loss_ = 0;
  double cases_ = 0;
};

}  // namespace

void Learner::cross_validate(const CaseTable& data, const Request& request, const learn::Settings& settings,
                             Answers& answers) const {
  const int count = settings.folds;
  learn::Parameters trained = parameters;
  Network& network = trained.network;
  const learn::Folds folds(data, network.is_dynamic(), count, settings.seed);
  std::optional<Predictions> predictions;
  if (!settings.target.empty()) predictions.emplace(network, data, settings.target);
  const learn::Resources resources{request.engine, request.threads, memory_for(request),
                                   elimination::kernels_for(request.engine)};
  const auto expectation_of = [&](const learn::Folds::Part& part) { return expect(trained, part.table, resources); };
  double log_likelihood = 0;
  for (int fold = 0; fold < count; ++fold) {
    const learn::Folds::Part training = folds.training(fold);
    learn::maximise_likelihood(trained, expectation_of(training), settings, learn::Labels(network, *training.table),
                               [&](const learn::Round&, double done) { answers.progress((fold + done) / count); });
    const learn::Folds::Part held_out = folds.test(fold);
    const learn::Counts test = expectation_of(held_out)();
    log_likelihood += test.impossible.empty()
                          ? test.log_likelihood - expectation_of(folds.context(fold))().log_likelihood
                          : -std::numeric_limits<double>::infinity();
    if (predictions) predictions->add(folds, fold, held_out, resources);
  }
  Heading heading{.query = "validation", .numbers = {"held_out_log_likelihood", "held_out_per_row"}};
  std::vector numbers{log_likelihood, log_likelihood / static_cast<double>(data.rows)};
  if (predictions) {
    heading.numbers.insert(heading.numbers.end(), {"log_loss", "accuracy"});
    numbers.insert(numbers.end(), {predictions->log_loss(), predictions->accuracy()});
  }
  answers.begin(network, heading);
  answers.add_one({.numbers = numbers});
  answers.end();
  if (predictions) predictions->report_confusion(answers);
}

}  // namespace qbn
