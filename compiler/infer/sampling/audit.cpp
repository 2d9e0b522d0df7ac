#include "compiler/infer/sampling/audit.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/infer/bounds/estimate.h"
#include "compiler/infer/elimination/case_solver.h"

namespace qbn::sampling {
namespace {

using bounds::Estimated;

// With fewer, the errors themselves are guesses.
constexpr double fewest_effective = 30;
// An estimate may be off by so many errors, and by this much more.
constexpr double most_errors = 5;
constexpr double slack = 0.005;

/// Calls `visit(node, first place among the marginals)` for each target.
template <class Visit>
void for_each_target(const Network& network, std::span<const NodeId> targets, const Visit& visit) {
  for (std::size_t first = 0; const NodeId node : targets)
    visit(node, std::exchange(first, first + network.nodes[node].states()));
}

/// What is unseen in n draws is below 3 / n, nineteen times in twenty.
void limit_unseen(const Network& network, std::span<const NodeId> targets, const Propagator& state,
                  Estimates& estimates) {
  const double limit = std::min(3 / estimates.effective_samples, 1.0);
  for_each_target(network, targets, [&](NodeId node, std::size_t first) {
    if (state.size(static_cast<Variable>(node)) < 2) return;
    for (State own = 0; own < network.nodes[node].states(); ++own) {
      if (estimates.errors[first + own] == 0 && state.has(static_cast<Variable>(node), own))
        estimates.errors[first + own] = limit;
    }
  });
}

class Auditor {
 public:
  Auditor(const Network& network, const Audit& job, Estimates& estimates)
      : network_(network),
        job_(job),
        estimates_(estimates),
        task_(lower_to_factors(network, Reading::Probabilities), Goal::Marginals,
              {job.targets.begin(), job.targets.end()}),
        base_(task_.graph),
        kernels_(Engine::Auto) {
    task_.memory = job.memory;
    const double a_draw = job.is_chain ? 10e-9 : 0.5e-9;
    seconds_ = std::clamp(a_draw * static_cast<double>(estimates.attempts * network.nodes.size()), 0.05, 5.0);
  }

  void run() {
    limit_unseen(network_, job_.targets, base_, estimates_);
    // With no evidence, each sample is an exact one.
    const bool has_evidence = !std::ranges::all_of(task_.graph.factors, &Factor::conditional);
    if (!has_evidence && unseen().empty()) return;
    const std::optional<Estimated> opinion = ask({}, seconds_);
    if (!opinion) return;
    if (has_evidence) check_marginals(*opinion);
    if (has_evidence && !job_.is_chain) check_evidence(*opinion);
    if (has_evidence && opinion->result.bounds) check_best_world(opinion->best, opinion->result.bounds->upper);
    force_unseen(*opinion);
  }

 private:
  struct Place {
    NodeId node;
    State state;
    std::size_t index;
  };

  /// Nothing if the network is too wide to eliminate, and has functions too wide to spell out.
  std::optional<Estimated> ask(Row findings, double seconds) {
    elimination::CaseSolver solver(task_, kernels_, base_);
    bool is_costly = false;
    solver.rival = [&](Row, const Draws&, Estimate estimate, Result&) {
      // A better order may yet save this much.
      constexpr double doubt = 30;
      return is_costly = estimate.seconds > seconds * (estimate.is_final ? 1 : doubt);
    };
    Estimated exact;
    solver.solve(findings, {}, 1, exact.result);
    exact.errors.resize(exact.result.values.size());
    if (!is_costly) return exact;
    constexpr std::size_t most_spelt_out = 20'000'000;
    if (task_.graph.cells_of_functions() > most_spelt_out) return std::nullopt;
    const std::optional<elimination::Problem> problem = solver.problem_for(findings);
    if (!problem) return Estimated{};
    return bounds::estimate(task_, *problem, solver.last_order, {}, {seconds});
  }

  [[nodiscard]] std::string name_of(NodeId node, State state) const {
    return describe(network_, {&node, 1}, {&state, 1});
  }

  [[noreturn]] static void refuse(const std::string& cause) {
    throw Error(
        Status::Limit, {},
        fmt::format("the samples have missed a likely region, which is past the limit of this method: {}; leave "
                    "out --method, and give --time SECONDS if that is too slow",
                    cause));
  }

  void check_marginals(const Estimated& opinion) const {
    if (opinion.result.impossible()) throw Error(Status::Impossible, {});
    if (!opinion.has_worlds) return;
    std::optional<Place> worst;
    double most_missed = -1;
    for_each_target(network_, job_.targets, [&](NodeId node, std::size_t first) {
      for (State state = 0; state < network_.nodes[node].states(); ++state) {
        const std::size_t i = first + state;
        // The second opinion's errors come from only a few runs.
        const double error = std::hypot(estimates_.errors[i], 2 * opinion.errors[i]);
        const double missed = opinion.result.values[i] - estimates_.marginals[i];
        if (std::abs(missed) > most_errors * error + (opinion.result.bounds ? 2 : 1) * slack && missed > most_missed)
          std::tie(most_missed, worst) = std::pair(missed, Place{node, state, i});
      }
    });
    if (!worst) return;
    refuse(fmt::format(
        "they give {} a probability of {:.4g} ± {:.2g}, but {} {:.4g}", name_of(worst->node, worst->state),
        estimates_.marginals[worst->index], estimates_.errors[worst->index],
        opinion.result.bounds ? "a search guided by bounds gives" : "it is", opinion.result.values[worst->index]));
  }

  void check_evidence(const Estimated& opinion) const {
    const double own = estimates_.log_evidence;
    const double margin = most_errors * estimates_.log_evidence_error + slack;
    const auto complain = [&](std::string_view words, double other) {
      refuse(fmt::format("they give a log evidence of {:.6g} ± {:.2g}, but {} {:.6g}", own,
                         estimates_.log_evidence_error, words, other));
    };
    const Result& result = opinion.result;
    if (result.bounds && own + margin < result.bounds->lower) complain("it is at least", result.bounds->lower);
    if (result.bounds && own - margin > result.bounds->upper) complain("it is at most", result.bounds->upper);
    // The second opinion can miss a region too, so an estimate above it is no fault.
    const double missed = result.bounds ? result.log_evidence - own : std::abs(result.log_evidence - own);
    if (opinion.has_worlds && missed > margin + 2 * most_errors * opinion.log_evidence_error)
      complain(result.bounds ? "a search guided by bounds gives" : "it is", result.log_evidence);
  }

  /// No state can be less likely than one world that has it.
  void check_best_world(const Result& best, double upper_bound) const {
    if (best.impossible()) return;
    const double at_most =
        job_.is_chain ? upper_bound : estimates_.log_evidence + most_errors * estimates_.log_evidence_error + slack;
    if (best.log_evidence > at_most + slack)
      refuse(fmt::format("they give a log evidence of {:.6g}, but one world alone has {:.6g}", estimates_.log_evidence,
                         best.log_evidence));
    const double share = std::exp(best.log_evidence - at_most);
    auto state = best.assignments.begin();
    for_each_target(network_, job_.targets, [&](NodeId node, std::size_t first) {
      const std::size_t i = first + *state++;
      if (estimates_.marginals[i] + most_errors * estimates_.errors[i] + slack < share)
        refuse(fmt::format("they give {} a probability of {:.4g}, but one world alone gives it {:.4g}",
                           name_of(node, state[-1]), estimates_.marginals[i], share));
    });
  }

  [[nodiscard]] std::vector<Place> unseen() const {
    std::vector<Place> places;
    for_each_target(network_, job_.targets, [&](NodeId node, std::size_t first) {
      for (State state = 0; state < network_.nodes[node].states(); ++state) {
        if (estimates_.marginals[first + state] == 0 && estimates_.errors[first + state] > 0)
          places.push_back({node, state, first + state});
      }
    });
    return places;
  }

  void force_unseen(const Estimated& opinion) {
    std::vector<Place> places = unseen();
    // An exact answer has them all. Otherwise the last few get a run each, since top events are declared last.
    constexpr std::ptrdiff_t most_forced = 4;
    const bool is_exact = !opinion.result.bounds;
    if (!is_exact)
      places.erase(places.begin(), places.end() - std::min(opinion.has_worlds ? most_forced : 0, std::ssize(places)));
    for (const auto& [node, state, index] : places) {
      double p = opinion.result.values[index];
      // Even an exact number has been rounded.
      double error = 1e-12 * p;
      if (!is_exact) {
        const std::optional<Estimated> forced = ask({{&node, 1}, {&state, 1}}, seconds_ / most_forced);
        if (!forced || !forced->has_worlds) continue;
        p = std::exp(forced->result.log_evidence - opinion.result.log_evidence);
        error = p * (2 * std::hypot(forced->log_evidence_error, opinion.log_evidence_error) + slack);
      }
      // The limit stays if it says more, or if the probability is too small for a double to tell from none.
      if (error > estimates_.errors[index] || (p == 0 && !is_exact)) continue;
      const std::span own = std::span(estimates_.marginals).subspan(index - state, network_.nodes[node].states());
      for (double& other : own) other *= 1 - p;
      std::tie(own[state], estimates_.errors[index]) = std::pair(p, error);
    }
  }

  const Network& network_;
  const Audit& job_;
  Estimates& estimates_;
  Task task_;
  Propagator base_;
  elimination::Kernels kernels_;
  double seconds_;
};

}  // namespace

void require_enough(double effective, std::uint64_t samples) {
  if (effective >= fewest_effective) return;
  throw Error(
      Status::Limit, {},
      fmt::format("the {} samples are worth only {:.3g} independent ones, short of the limit of {} for an answer; "
                  "give more --samples, or in place of --method more --time",
                  samples, effective, fewest_effective));
}

bool is_refuted(double estimate, double error, double truth) {
  return std::abs(estimate - truth) > most_errors * error + slack;
}

void audit(const Network& network, const Audit& job, Estimates& estimates) {
  require_enough(estimates.effective_samples, estimates.kept);
  Auditor(network, job, estimates).run();
}

void limit_unseen(const Network& network, std::span<const NodeId> targets, Estimates& estimates) {
  limit_unseen(network, targets, Propagator(lower_to_factors(network, Reading::Possibilities)), estimates);
}

}  // namespace qbn::sampling
