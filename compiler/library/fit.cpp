#include "compiler/library/fit.h"

#include <algorithm>
#include <functional>

#include "compiler/api/fit.h"
#include "compiler/library/collector.h"
#include "compiler/library/model_data.h"

namespace qbn {
namespace {

/// A model that has a text keeps it, with the numbers filled in.
Model model_of(Learner& learner, const Model& model) {
  const LoadedModel& old = ModelData::of(model).loaded;
  if (old.source && learner.keeps_text(old.source->name))
    return ModelData::wrap(learner.read(learner.write(old.source->name).text, old.source->name));
  Network network = std::move(learner.parameters.network);
  for (Network* slice : slices_of(network)) {
    for (Node& node : slice->nodes) node.learnt.clear();
  }
  return ModelData::wrap({std::move(network)});
}

Fit result_of(Learner& learner, const Model& model) {
  learn::Numbers parameters = learner.parameters.current();
  return {model_of(learner, model), {}, std::move(parameters)};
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
  learner.fit(learner.expectation(data, request, ModelData::of(model).kernels), observed_nodes(*data), settings,
              answers);
  if (options.folds > 0) learner.cross_validate(*data, request, settings, answers);
  return result_of(learner, model);
}

Fit fit(const Model& model, const Request& request, const FitOptions& options) {
  return collect_fit(request, [&](Answers& answers) { return fit_model(model, request, options, answers); });
}

Model with_parameters(const Model& model, std::span<const double> parameters, const FitOptions& options) {
  Learner learner = learner_at(model, parameters, options);
  return model_of(learner, model);
}

// After the counts come a 1 for each node that the part observes, and the log-likelihood.
std::vector<double> expected_counts(const Model& model, std::span<const double> parameters, const Request& part,
                                    const FitOptions& options) {
  return watched(part.progress, [&] {
    const Learner learner = learner_at(model, parameters, options);
    const auto data = learner.read_data(part, true);
    auto [numbers, log_likelihood, impossible] = learner.expectation(data, part, ModelData::of(model).kernels)();
    const std::size_t cells = numbers.size();
    numbers.resize(cells + model.size());
    for (const NodeId node : observed_nodes(*data)) numbers[cells + node] = 1;
    numbers.push_back(log_likelihood);
    return std::move(numbers);
  });
}

Fit fit(const Model& model, const CountSum& sum, const Request& request, const FitOptions& options) {
  if (options.folds != 0 || !options.target.empty()) wrong_call("cross-validation needs the data in one place");
  return collect_fit(request, [&](Answers& answers) {
    Learner learner(ModelData::of(model).loaded, options.refit);
    const std::size_t cells = learner.parameters.cell_count();
    std::vector<NodeId> observed;
    const auto expectation = [&] {
      std::vector<double> numbers = sum(learner.parameters.current());
      if (numbers.size() != cells + model.size() + 1) wrong_call("this is not a sum of what expected_counts gives");
      observed.clear();
      std::ranges::copy_if(network_of(model).all_nodes(), std::back_inserter(observed),
                           [&](NodeId node) { return numbers[cells + node] > 0; });
      return learn::Counts{{numbers.begin(), numbers.begin() + static_cast<std::ptrdiff_t>(cells)}, numbers.back()};
    };
    expectation();
    learner.fit(expectation, std::vector(observed), {options, request.seed}, answers);
    return result_of(learner, model);
  });
}

}  // namespace qbn
