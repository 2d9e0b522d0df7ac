// The Learner's part that scores it on data that it has not seen.
#include <algorithm>
#include <limits>
#include <optional>

#include "compiler/driver/learner.h"
#include "compiler/driver/predictions.h"
#include "compiler/driver/question.h"
#include "compiler/driver/selection.h"
#include "compiler/learn/folds.h"

namespace qbn {

void Learner::cross_validate(const CaseTable& data, const Request& request, const learn::Settings& settings,
                             Answers& answers) const {
  const int count = settings.folds;
  learn::Parameters trained = parameters;
  Network& network = trained.network;
  const learn::Folds folds(data, network.is_dynamic(), count, settings.seed);
  std::optional<Predictions> predictions;
  const NodeId target =
      settings.target.empty() ? NodeId() : find_node(network, network.add_source("--target", settings.target));
  if (!settings.target.empty()) {
    if (std::ranges::max(learn::Labels(network, data).by_state(target)) == 0)
      fail({}, "{} never gives the state of {}, so predictions of it cannot be scored", data.name,
           network.nodes[target].name);
    predictions.emplace(network.nodes[target]);
  }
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
    std::vector<bool> scored;
    for (const std::size_t row : held_out.rows) scored.push_back(folds.fold_of(row) == fold);
    if (predictions) predictions->add(network, target, *held_out.table, scored, resources);
  }
  Heading heading{.query = "validation", .numbers = {"held_out_log_likelihood", "held_out_per_row"}};
  std::vector numbers{log_likelihood, log_likelihood / total_weight(data)};
  if (predictions) predictions->add_figures(heading, numbers);
  answers.begin(network, heading);
  answers.add_one({.numbers = numbers});
  answers.end();
  if (predictions) predictions->report_confusion(network, answers);
}

}  // namespace qbn
