// Marginals, evidence and samples by the sampling methods.
#include <algorithm>
#include <optional>

#include "compiler/driver/each_case.h"
#include "compiler/infer/elimination/kernels.h"
#include "compiler/infer/logic/sat_solver.h"
#include "compiler/infer/sampling/audit.h"
#include "compiler/infer/sampling/driver.h"
#include "compiler/infer/sampling/forward.h"
#include "compiler/infer/sampling/gibbs.h"
#include "compiler/infer/sampling/neural.h"
#include "compiler/infer/sampling/neural_proposal.h"
#include "runtime/random.h"

namespace qbn {
namespace {

using sampling::Estimates;

struct Figure {
  const char* name;
  double (*of)(const Estimates&);
};

std::vector<Figure> figures_of(Method method) {
  std::vector<Figure> figures;
  if (method != Method::Neural && method != Method::Gibbs) {
    figures.push_back({"log_evidence", [](const Estimates& e) { return e.log_evidence; }});
    figures.push_back({"log_evidence_error", [](const Estimates& e) { return e.log_evidence_error; }});
  }
  figures.push_back({"samples", [](const Estimates& e) { return static_cast<double>(e.kept); }});
  figures.push_back({"effective_samples", [](const Estimates& e) { return e.effective_samples; }});
  if (method == Method::Ancestral || method == Method::Neural) {
    figures.push_back({"acceptance", [](const Estimates& e) {
                         return static_cast<double>(e.kept) / static_cast<double>(e.attempts);
                       }});
  }
  if (method == Method::Gibbs) figures.push_back({"r_hat", [](const Estimates& e) { return e.r_hat; }});
  return figures;
}

std::span<const NodeId> targets_of(const Question& question) {
  return question.ask == Ask::Evidence ? std::span<const NodeId>{} : question.heading.nodes;
}

int chains_of(const Question& question) {
  return question.request.chains.value_or(question.method == Method::Gibbs ? elimination::vector_lanes : 1);
}

std::unique_ptr<sampling::Sampler> make_sampler(const Question& question, const sampling::Run& run) {
  const Request& request = question.request;
  if (question.method == Method::Neural)
    return sampling::make_neural_sampler(sampling::make_model(question.network, false), request.neural,
                                         chains_of(question));
  std::optional<sampling::Model> model =
      question.method == Method::NeuralWeighted
          ? sampling::make_neural_proposal(question.network, run, request.neural.epsilon)
          : sampling::make_model(question.network, true);
  if (!model) throw Error(Status::Impossible, {});
  return std::make_unique<sampling::ForwardSampler>(std::move(*model), targets_of(question),
                                                    question.method != Method::Ancestral);
}

void refuse_if_impossible(const Network& network) {
  // The search is bounded so that a hard model still gets sampled; if it gives up, the evidence counts as possible.
  constexpr int dead_ends = 200'000;
  if (network.observations.empty() && network.potentials.empty()) return;
  if (SatSolver(lower_for_search(network, Reading::Possibilities, relevant_nodes(network, {})))
          .is_possible(dead_ends) == false)
    throw Error(Status::Impossible, {});
}

void sample_case(Question& question, Line line) {
  const Request& request = question.request;
  constexpr std::uint64_t default_samples = 100'000;
  const bool lists = question.ask == Ask::Samples;
  sampling::Run run{.samples = request.samples.value_or(request.cycles ? sampling::unbounded
                                                        : lists        ? samples_to_list(request)
                                                                       : default_samples),
                    .cycles = request.cycles.value_or(sampling::unbounded),
                    .seed = line.labels[0] <= 1 ? request.seed : runtime::derive_key(request.seed, ~line.labels[0]),
                    .chains = chains_of(question),
                    .threads = request.threads,
                    .engine = request.engine,
                    .targets = targets_of(question),
                    .listing = lists ? &line : nullptr};
  // The neural sampler adds epsilon to every probability, so it cannot itself notice impossible evidence.
  if (question.method == Method::Neural) {
    refuse_if_impossible(question.network);
  } else {
    run.on_failures = [&] { refuse_if_impossible(question.network); };
  }
  const bool is_gibbs = question.method == Method::Gibbs;
  sampling::Audit audit{run.targets, memory_for(request), is_gibbs};
  run.on_burn_in = [&](Estimates estimates) { sampling::audit(question.network, audit, estimates); };
  std::vector<double> numbers(question.heading.numbers.size());
  line.numbers = numbers;
  std::optional<Estimates> found = is_gibbs
                                       ? sampling::run_gibbs(question.network, run, question.answers)
                                       : sampling::run_sampler(*make_sampler(question, run), run, question.answers);
  if (!found) throw Error(Status::Impossible, {});
  Estimates& estimates = *found;
  if (estimates.kept == 0) {
    exceed({}, estimates.attempts,
           "attempts that --cycles sets, with no sample kept: the evidence is too unlikely for so few");
  }
  if (lists) {
    // Weighted samples are not tallied, but enough of them say what the evidence is worth.
    constexpr std::uint64_t enough = 1000;
    audit.targets = {};
    estimates.marginals = estimates.errors = {};
    if (!line.numbers.empty() && estimates.kept >= enough) sampling::audit(question.network, audit, estimates);
    return;
  }
  question.method == Method::Neural ? sampling::limit_unseen(question.network, run.targets, estimates)
                                    : sampling::audit(question.network, audit, estimates);
  std::ranges::transform(figures_of(question.method), numbers.begin(),
                         [&](const Figure& figure) { return figure.of(estimates); });
  line.values = estimates.marginals;
  line.errors = estimates.errors;
  question.answers.add_one(line);
}

}  // namespace

void answer_by_sampling(Question& question) {
  const Method method = question.method;
  const bool is_chain = method == Method::Neural || method == Method::Gibbs;
  if (is_chain && question.ask == Ask::Evidence)
    wrong_call("a Markov chain cannot estimate the evidence; try --method weighted");
  if (method == Method::Gibbs && chains_of(question) < 2)
    wrong_call("gibbs needs at least 2 chains to tell whether they agree");
  Heading& heading = question.heading;
  heading.has_errors = question.ask == Ask::Marginals;
  if (question.ask != Ask::Samples) {
    for (const Figure& figure : figures_of(method)) heading.numbers.emplace_back(figure.name);
  } else if (method == Method::Weighted || method == Method::NeuralWeighted) {
    heading.numbers = {"log_weight"};
  }
  if (method == Method::Neural) heading.remark = neural_remark;
  Cases(question).for_each([&](const Line& line) {
    try {
      sample_case(question, line);
    } catch (const Error& error) {
      if (error.status() != Status::Impossible) throw;
      return false;
    }
    return true;
  });
}

runtime::Program sampling_program(const Question& question) {
  if (question.method == Method::Gibbs)
    return elimination::write_kernels(elimination::Arithmetic::Scaled, elimination::vector_lanes);
  const auto sampler = make_sampler(question, {.seed = question.request.seed, .targets = targets_of(question)});
  return sampling::write_program(*sampler, {sampler->model, targets_of(question), sampler->weighted},
                                 question.request.engine != Engine::Interpreter);
}

}  // namespace qbn
