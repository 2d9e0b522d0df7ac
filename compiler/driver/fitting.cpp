#include "compiler/driver/fitting.h"

#include <algorithm>
#include <functional>

#include "compiler/driver/collector.h"
#include "compiler/driver/learner.h"
#include "compiler/driver/model_data.h"

namespace qbn {
namespace {

Fit result_of(Learner& learner) {
  learn::Numbers parameters = learner.parameters.current();
  return {ModelData::wrap(learner.take_model()), {}, std::move(parameters)};
}

Learner learner_at(const Model& model, std::span<const double> parameters, const FitOptions& options) {
  Learner learner(ModelData::of(model).loaded, options.refit);
  if (parameters.size() != learner.parameters.size() ||
      !std::ranges::all_of(parameters, [](double p) { return p >= 0 && p <= 1; }))
    wrong_call("these are not the parameters that fit gave");
  learner.parameters.set({parameters.begin(), parameters.end()});
  return learner;
}

Fit collect_fit(const Request& request, const std::function<Fit(Answers&)>& work) {
  std::vector<Answer> report;
  Collector collector([&](Answer& piece) { append(piece, report); });
  Fit fit = watched(request.progress, [&] { return work(collector); }, collector.share);
  collector.end();
  fit.report = std::move(report);
  return fit;
}

}  // namespace

Fit fit_model(const Model& model, const Request& request, const FitOptions& options, Answers& answers) {
  if (options.folds < 0 || options.folds == 1 || (options.folds == 0 && !options.target.empty()))
    wrong_call("cross-validation, and a target, need at least 2 folds");
  const learn::Settings settings{options, request.seed};
  Learner learner(ModelData::of(model).loaded, options.refit);
  const auto data = learner.read_data(request);
  learner.fit(learner.expectation(data, request, ModelData::of(model).kernels), {learner.parameters.network, *data},
              settings, answers);
  if (options.folds > 0) learner.cross_validate(*data, request, settings, answers);
  return result_of(learner);
}

Fit fit(const Model& model, const Request& request, const FitOptions& options) {
  return collect_fit(request, [&](Answers& answers) { return fit_model(model, request, options, answers); });
}

Model with_parameters(const Model& model, std::span<const double> parameters, const FitOptions& options) {
  Learner learner = learner_at(model, parameters, options);
  return ModelData::wrap(learner.take_model());
}

// The parts are the counts of the cells, any on the model's own evidence, the Labels, and the log-likelihood.
std::vector<double> expected_counts(const Model& model, std::span<const double> parameters, const Request& part,
                                    const FitOptions& options) {
  return watched(part.progress, [&] {
    const Learner learner = learner_at(model, parameters, options);
    const auto data = learner.read_data(part, true);
    auto [numbers, log_likelihood, impossible, given] = learner.expectation(data, part, ModelData::of(model).kernels)();
    std::ranges::copy(given, std::back_inserter(numbers));
    std::ranges::copy(learn::Labels(learner.parameters.network, *data).counts, std::back_inserter(numbers));
    numbers.push_back(log_likelihood);
    return std::move(numbers);
  });
}

Fit fit(const Model& model, const CountSum& sum, const Request& request, const FitOptions& options) {
  if (options.folds != 0 || !options.target.empty()) wrong_call("cross-validation needs the data in one place");
  return collect_fit(request, [&](Answers& answers) {
    Learner learner(ModelData::of(model).loaded, options.refit);
    const Network& network = learner.parameters.network;
    const std::size_t cells = learner.parameters.cell_count();
    learn::Labels labels(network);
    const auto expectation = [&] {
      const std::vector<double> numbers = sum(learner.parameters.current());
      learn::Counts counts{.cells = std::vector<double>(cells),
                           .given = std::vector<double>(learn::has_own_evidence(network) ? cells : 0)};
      if (numbers.size() != cells + counts.given.size() + labels.counts.size() + 1)
        wrong_call("this is not a sum of what expected_counts gives");
      auto next = numbers.begin();
      for (std::vector<double>* part : {&counts.cells, &counts.given, &labels.counts})
        next = std::ranges::copy_n(next, std::ssize(*part), part->begin()).in;
      counts.log_likelihood = *next;
      return counts;
    };
    expectation();
    learner.fit(expectation, labels, {options, request.seed}, answers);
    return result_of(learner);
  });
}

}  // namespace qbn
