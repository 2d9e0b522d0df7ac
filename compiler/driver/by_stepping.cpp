#include "compiler/driver/by_stepping.h"

#include <cmath>

#include "compiler/driver/table.h"
#include "compiler/infer/sampling/audit.h"
#include "compiler/infer/temporal/parts.h"
#include "compiler/infer/temporal/stationary.h"
#include "compiler/infer/temporal/stepwise.h"

namespace qbn {
namespace {

using temporal::Filtered;

/// Makes the Sweeper if a step takes no longer than that.
void try_sweeper(const temporal::Series& series, double seconds, Engine engine,
                 std::optional<temporal::Sweeper>& sweeper) {
  temporal::Series limited = series;
  limited.memory = std::min(series.memory, temporal::bytes_per_cell * seconds / elimination::cell_alone);
  try {
    sweeper.emplace(std::move(limited), engine);
  } catch (const Error& error) {
    if (error.status() != Status::Limit) throw;
  }
}

class Stepping {
 public:
  /// `exact` is there to check the particles, if it is set.
  Stepping(Question& question, Sequences& sequences, const Switched& switched, const temporal::Series& series,
           temporal::Sweeper* exact)
      : question_(question), sequences_(sequences), switched_(switched), series_(series), exact_(exact) {}

  void run(temporal::Stepwise& filter, bool estimates) {
    Heading& heading = question_.heading;
    heading.many_cases = has_sequences(question_.request);
    heading.kept = sequences_.kept_names();
    if (question_.ask == Ask::Filter) heading.labels = {"step"};
    heading.has_errors = estimates;
    heading.numbers = {"log_evidence"};
    if (estimates) heading.numbers.insert(heading.numbers.end(), {"log_evidence_error", "effective_samples"});
    if (question_.request.time) heading.numbers.emplace_back(exact_flag);
    question_.answers.begin(question_.network, heading);
    question_.answers.statistic("solved by", estimates ? "particles" : "elimination at each step");
    page_ = question_.answers.page();
    while (sequences_.next()) run_sequence(filter);
    if (impossible_) throw Error(*impossible_);
  }

 private:
  void run_sequence(temporal::Stepwise& filter) {
    filter.restart();
    if (exact_ != nullptr) exact_->restart();
    const Filtered* answer = nullptr;
    std::vector<std::string> kept;
    std::uint64_t step = 0;
    const auto has_failed = [&] { return answer != nullptr && std::isinf(answer->log_evidence); };
    for (CaseBlock block; sequences_.read(block = {}, 1);) {
      if (has_failed()) continue;
      std::vector<State> cells = block.cells;
      for (const auto& settings : switched_.settings) cells.push_back(settings.contains(step) ? settings.at(step) : 0);
      ++step;
      kept = block.kept;
      const std::optional<temporal::Stretch> truth = exact_step(block);
      answer =
          truth && std::isinf(truth->values[0]) ? &refuted_ : &filter.step({series_.columns, cells, block.sets.get()});
      if (truth && !has_failed()) check(*answer, *truth, step);
      if (has_failed() && !impossible_) {
        const Source place{sequences_.path(), {}, block.lines[0]};
        impossible_.emplace(Status::Impossible, block.lines[0] > 0 ? whole(place) : Location{},
                            fmt::format("the evidence up to step {} is impossible", step));
      }
      if (question_.ask == Ask::Filter) write(*answer, step, kept);
      ++done_;
      question_.answers.progress(done_ / (done_ + sequences_.rows_left()));
    }
    if (question_.ask == Ask::Evidence && answer != nullptr) write(*answer, step, kept);
  }

  std::optional<temporal::Stretch> exact_step(const CaseBlock& block) {
    if (exact_ == nullptr) return std::nullopt;
    temporal::Stretch truth;
    exact_->sets = block.sets.get();
    exact_->advance(block.cells, 1, truth);
    return truth;
  }

  void check(const Filtered& answer, const temporal::Stretch& truth, std::uint64_t step) const {
    const auto require = [&](const std::string& what, double estimate, double error, double exact) {
      if (!sampling::is_refuted(estimate, error, exact)) return;
      throw Error(
          Status::Limit, {},
          fmt::format(
              "the particles have missed a likely region, which is past the limit of this method: at step {} they give "
              "{} as {:.4g} ± {:.2g}, but it is {:.4g}; leave out --method",
              step, what, estimate, error, exact));
    };
    std::size_t i = 0;
    for (const NodeId node : series_.targets) {
      for (State state = 0; state < series_.network.nodes[node].states(); ++state, ++i)
        require(describe(series_.network, {&node, 1}, {&state, 1}), answer.marginals[i], answer.errors[i],
                truth.values[1 + i]);
    }
    require("the log evidence", answer.log_evidence, answer.log_evidence_error, truth.values[0]);
  }

  void write(const Filtered& answer, std::uint64_t step, std::span<const std::string> kept) {
    const Heading& heading = question_.heading;
    std::vector<double> numbers{answer.log_evidence};
    if (heading.has_errors) numbers.insert(numbers.end(), {answer.log_evidence_error, answer.effective_samples});
    if (question_.request.time) numbers.push_back(heading.has_errors ? 0 : 1);
    const bool is_impossible = std::isinf(answer.log_evidence);
    if (is_impossible && !heading.many_cases) return;
    page_->add({.values = answer.marginals,
                .errors = answer.errors,
                .numbers = numbers,
                .kept = kept,
                .labels = {step},
                .impossible = is_impossible});
    page_->commit();
  }

  Question& question_;
  Sequences& sequences_;
  const Switched& switched_;
  const temporal::Series& series_;
  temporal::Sweeper* exact_;
  std::unique_ptr<Page> page_;
  const Filtered refuted_{-HUGE_VAL};
  std::optional<Error> impossible_;
  double done_ = 0;
};

}  // namespace

bool answer_by_stepping(Question& question, Sequences& sequences, const temporal::Series& given,
                        std::optional<temporal::Sweeper>& sweeper) {
  const Request& request = question.request;
  const bool samples = question.method != Method::Exact;
  if (question.method == Method::Gibbs || question.method == Method::Neural)
    wrong_call("--method {} cannot filter; try --method weighted, or --query marginals", name_of(question.method));
  // Findings on single steps become further columns, and may tie groups together.
  const bool has_switches = !given.network.dynamics.front().findings.empty();
  const Switched switched = has_switches ? with_switches(given.network) : Switched{};
  temporal::Series series{has_switches ? switched.network : given.network, given.job, given.columns, given.targets,
                          given.memory};
  for (std::size_t i = 0; i < switched.settings.size(); ++i)
    series.columns.emplace_back(given.network.nodes.size() + i);

  if (!samples && temporal::GroupFilter::suits(series)) {
    temporal::GroupFilter filter(series, temporal::independent_groups(series.network, series.columns), request.engine);
    Stepping(question, sequences, switched, series, nullptr).run(filter, false);
    return true;
  }
  if (!samples && !request.time) return false;
  constexpr std::uint64_t default_particles = 10'000;
  temporal::ParticlePlan plan{
      std::min(request.samples.value_or(request.cycles.value_or(default_particles)), request.cycles.value_or(~0ULL)),
      {},
      request.seed,
      request.engine};
  // Rows from a pipe cannot be counted, so there the time is for each.
  const double steps = sequences.rows_left() + static_cast<double>(request.steps.value_or(0));
  if (request.time) plan.seconds = *request.time / std::max(steps, 1.0);
  constexpr double for_a_check = 0.01;
  try_sweeper(given, plan.seconds.value_or(for_a_check), request.engine, sweeper);
  if (!samples && sweeper) return false;
  Stepping(question, sequences, switched, series, sweeper ? &*sweeper : nullptr)
      .run(*temporal::make_particle_filter(series, plan), true);
  return true;
}

void answer_stationary(Question& question) {
  const Network& network = question.network;
  const Network& later = slice_of(network, 1);
  if (has_data(question.request) || !later.observations.empty() || !later.potentials.empty() ||
      !network.dynamics.front().findings.empty())
    wrong_call(
        "stationary is about the model left to itself, with no data or evidence, and no --do at a single step; try "
        "filter with --steps N");
  const std::vector<double> marginals = temporal::stationary_marginals(
      {network, temporal::Job::Filter, {}, question.heading.nodes, memory_for(question.request)},
      question.request.engine);
  question.answers.begin(network, question.heading);
  question.answers.add_one({.values = marginals});
}

}  // namespace qbn
