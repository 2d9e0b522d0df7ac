// `fit`, on data in one place or in several.
#include <algorithm>
#include <functional>

#include "compiler/driver/collector.h"
#include "compiler/driver/commands.h"
#include "compiler/driver/destination.h"
#include "compiler/driver/learner.h"
#include "compiler/driver/selection.h"
#include "compiler/driver/writers/writer.h"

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

/// Learns from the request's data, calls `when_learnt`, and then cross-validates if that is asked for.
void learn_from_data(Learner& learner, const Request& request, const FitOptions& options, WatchedAnswers& answers,
                     const std::shared_ptr<elimination::Kernels>& kernels, const std::function<void()>& when_learnt) {
  const auto work = [&] {
    const Network& network = learner.parameters.network;
    // A misspelt target is refused before the work.
    if (!options.target.empty()) find_node(network, whole({"--target", options.target}));
    const learn::Settings settings{options, request.seed};
    const auto data = learner.read_data(request, options.weight);
    learner.fit(learner.expectation(data, request, kernels), {network, *data}, settings, answers);
    when_learnt();
    if (options.folds > 0) learner.cross_validate(*data, request, settings, answers);
  };
  watched(request.progress, work, answers.share);
}

Fit fit_to_data(const Model& model, const Request& request, const FitOptions& options, WatchedAnswers& answers) {
  check_options({request, options}, Command::Fit);
  return watched(
      request.progress,
      [&] {
        Learner learner(ModelData::of(model).loaded, options.refit);
        learn_from_data(learner, request, options, answers, ModelData::of(model).kernels, [] {});
        return result_of(learner);
      },
      answers.share);
}

Fit with_report(const std::function<Fit(WatchedAnswers&)>& work) {
  std::vector<Answer> report;
  Collector collector([&](Answer& piece) { append(piece, report); });
  Fit fit = work(collector);
  collector.end();
  fit.report = std::move(report);
  return fit;
}

}  // namespace

Fit fit(const Model& model, const Request& request, const FitOptions& options) {
  return with_report([&](WatchedAnswers& answers) { return fit_to_data(model, request, options, answers); });
}

Fit fit(const Model& model, const Request& request, const FitOptions& options, const Output& output) {
  Writer writer(output);
  return fit_to_data(model, request, options, writer);
}

void fit_command(Model model, const Options& options, const Output& output) {
  Learner learner(ModelData::take(std::move(model)), options.learning.refit);
  const Network& network = learner.parameters.network;
  const Destination destination(options, output);
  const std::string name = options.output.empty() ? "" : destination.name_for(network);
  // What cannot be written is refused before the work. Only the first source may be replaced: that is the model's
  // main file, unless -D has changed the model.
  destination.check(Product::Model, std::span(network.sources).subspan(network.sources.empty() ? 0 : 1));
  if (!name.empty() && !learner.keeps_text(name)) write_model(network, name);

  // If the report cannot be written, as when its reader has left, the failure waits until the model is safe.
  bool is_delivered = false;
  std::exception_ptr failure;
  Output report = output;
  report.write = [&](std::string_view text) {
    try {
      if (!failure) output.write(text);
    } catch (const Error&) {
      if (is_delivered) throw;
      failure = std::current_exception();
    }
  };
  Writer writer(report);
  learner.lists_rounds = options.statistics || output.style != Style::Text;
  learn_from_data(learner, options.request, options.learning, writer, {}, [&] {
    if (!name.empty()) destination.deliver(learner.write(name));
    is_delivered = true;
    if (failure) std::rethrow_exception(failure);
  });
}

Model with_parameters(const Model& model, std::span<const double> parameters, const FitOptions& options) {
  Learner learner = learner_at(model, parameters, options);
  return ModelData::wrap(learner.take_model());
}

// In order: the expected count of each cell; the same given only the model's own evidence, if it has some; the Labels;
// and the log-likelihood.
std::vector<double> expected_counts(const Model& model, std::span<const double> parameters, const Request& part,
                                    const FitOptions& options) {
  check_options({part, options}, Command::Fit);
  return watched(part.progress, [&] {
    const Learner learner = learner_at(model, parameters, options);
    const auto data = learner.read_data(part, options.weight, true);
    auto [numbers, log_likelihood, impossible, given] = learner.expectation(data, part, ModelData::of(model).kernels)();
    std::ranges::copy(given, std::back_inserter(numbers));
    std::ranges::copy(learn::Labels(learner.parameters.network, *data).counts, std::back_inserter(numbers));
    numbers.push_back(log_likelihood);
    return std::move(numbers);
  });
}

Fit fit(const Model& model, const CountSum& sum, const Request& request, const FitOptions& options) {
  if (options.folds != 0 || !options.target.empty()) wrong_call("cross-validation needs the data in one place");
  check_options({request, options}, Command::Fit);
  const auto work = [&](Answers& answers) {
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
    expectation();  // The first sum fills in the labels, which learning needs before it starts.
    learner.fit(expectation, labels, {options, request.seed}, answers);
    return result_of(learner);
  };
  return with_report(
      [&](WatchedAnswers& answers) { return watched(request.progress, [&] { return work(answers); }, answers.share); });
}

}  // namespace qbn
