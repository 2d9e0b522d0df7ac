#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/infer/bounds/runs.h"
#include "compiler/infer/sampling/audit.h"
#include "compiler/infer/temporal/noise.h"
#include "compiler/infer/temporal/stepwise.h"
#include "compiler/ir/dynamics.h"
#include "compiler/support/stopwatch.h"
#include "runtime/random.h"

namespace qbn::temporal {
namespace {

constexpr std::size_t islands = 16;
constexpr std::size_t fewest_on_island = 32;

class ParticleFilter final : public Stepwise {
 public:
  ParticleFilter(const Series& series, const ParticlePlan& plan)
      : network_(series.network),
        plan_(plan),
        targets_(series.targets),
        drawn_(network_.dynamics.front().interface()),
        width_(drawn_.size()) {
    const std::vector<NodeId> earlier = one_step_earlier(network_, drawn_);
    drawn_.insert(drawn_.end(), targets_.begin(), targets_.end());
    const auto kernels = elimination::kernels_for(plan.engine);
    for (std::size_t index = 0; index < slices_.size(); ++index) {
      Slice& slice = slices_.at(index);
      slice.network = copy_slice(network_, index);
      Solver::Options options{.seed = runtime::derive_key(plan.seed, index),
                              .memory = series.memory / 4,
                              .columns = series.columns,
                              .kernels = kernels};
      if (index > 0) cut_loose(slice.network, earlier);
      if (index > 0) options.columns.insert(options.columns.end(), earlier.begin(), earlier.end());
      slice.weigher = std::make_unique<Solver>(slice.network, options);
      std::tie(options.goal, options.targets) = std::pair(Goal::Samples, drawn_);
      slice.drawer = std::make_unique<Solver>(slice.network, options);
    }
    most_ =
        static_cast<std::size_t>(series.memory / 2 / islands / (2 * sizeof(State) * static_cast<double>(width_ + 4)));
    size_ = std::max<std::size_t>(plan.seconds ? 0 : (plan.samples + islands - 1) / islands, fewest_on_island);
    if (size_ > most_) exceed({}, most_ * islands, "particles, which --memory sets");
  }

  void restart() override { islands_.assign(islands, {}); }

  const Filtered& step(Row row) override {
    const Stopwatch watch;
    std::vector<std::vector<double>> shares;
    std::vector<double> gains;
    answer_.effective_samples = 0;
    for (Island& island : islands_) {
      const double before = island.log_evidence;
      std::vector<double> own = before == bounds::impossible ? std::vector<double>{} : advance(island, row);
      if (own.empty()) continue;
      shares.push_back(std::move(own));
      gains.push_back(island.log_evidence - before);
    }
    if (is_impossible_) return is_impossible_ = false, answer_ = {bounds::impossible};
    sampling::require_enough(shares.size() < islands / 2 ? 0 : answer_.effective_samples, size_ * islands);
    summarise(shares, gains);
    if (plan_.seconds) {
      const double growth = std::clamp(*plan_.seconds / watch.seconds(), 0.25, 4.0);
      size_ = std::clamp(static_cast<std::size_t>(static_cast<double>(size_) * growth), fewest_on_island,
                         std::max(most_, fewest_on_island));
    }
    return answer_;
  }

 private:
  struct Slice {
    Network network;
    std::unique_ptr<Solver> weigher;
    std::unique_ptr<Solver> drawer;
  };
  struct Island {
    std::size_t count = 0;      ///< None before the first step.
    std::vector<State> states;  ///< By particle, of the nodes that the next step depends on.
    double log_evidence = 0;
  };

  /// Gives the solver a row for each of the particles, a few thousand at a time.
  void for_each_row(Solver& solver, const Island& island, std::span<const std::uint32_t> particles, Row row,
                    const std::function<void(const Result&)>& take) {
    constexpr std::size_t at_once = 2048;
    const std::size_t width = island.count > 0 ? width_ : 0;
    std::vector<State> cells;
    for (std::size_t first = 0; first < particles.size(); first += at_once) {
      runtime::poll();
      const std::span some = particles.subspan(first, std::min(at_once, particles.size() - first));
      cells.clear();
      for (const std::uint32_t particle : some) {
        cells.insert(cells.end(), row.cells.begin(), row.cells.end());
        std::ranges::copy(std::span(island.states).subspan(particle * width, width), std::back_inserter(cells));
      }
      const auto rows_left = static_cast<double>(particles.size() * islands * (width > 0 ? 10 : 1));
      Batch batch{cells, some.size(), std::exchange(rows_, rows_ + some.size()), rows_left, {}, row.sets};
      solver.assign(batch, rows_left);
      solver.solve(batch, [&](std::size_t, const Result& result) { take(result); });
    }
  }

  /// Returns the marginals, or nothing if no particle can explain the step.
  std::vector<double> advance(Island& island, Row row) {
    const Slice& slice = slices_.at(island.count > 0 ? 1 : 0);
    std::vector<std::uint32_t> particles(std::max<std::size_t>(island.count, 1));
    std::iota(particles.begin(), particles.end(), 0);
    std::vector<double> weights;
    for_each_row(*slice.weigher, island, particles, row,
                 [&](const Result& result) { weights.push_back(result.log_evidence); });
    const double total = bounds::power_sum(weights, 1);
    island.log_evidence += total - std::log(static_cast<double>(weights.size()));
    is_impossible_ = total == bounds::impossible && island.count == 0;
    if (total == bounds::impossible) return {};

    particles.clear();
    double squares = 0;
    double due = runtime::uniform_at(plan_.seed, rows_);
    for (std::uint32_t particle = 0; particle < weights.size(); ++particle) {
      const double share = std::exp(weights[particle] - total);
      squares += share * share;
      for (due -= share * static_cast<double>(size_); due < 0; ++due) particles.push_back(particle);
    }
    answer_.effective_samples += std::min(island.count > 0 ? 1 / squares : HUGE_VAL, static_cast<double>(size_));

    std::vector<double> marginals(1);
    for (const NodeId target : targets_) marginals.resize(marginals.size() + network_.nodes[target].states());
    std::vector<State> next;
    for_each_row(*slice.drawer, island, particles, row, [&](const Result& result) {
      std::copy_n(result.assignments.begin(), width_, std::back_inserter(next));
      for (std::size_t i = 0, first = 0; i < targets_.size(); first += network_.nodes[targets_[i++]].states())
        ++marginals[first + result.assignments[width_ + i]];
    });
    for (double& count : marginals) count /= static_cast<double>(particles.size());
    island.states = std::move(next);
    island.count = particles.size();
    return marginals;
  }

  /// Islands count alike. Each is a little biased, by about what it would change to weigh them by this step's evidence.
  void summarise(const std::vector<std::vector<double>>& shares, const std::vector<double>& gains) {
    const auto count = static_cast<double>(shares.size());
    const double all_gains = bounds::power_sum(gains, 1);
    answer_.marginals.clear();
    answer_.errors.clear();
    for (std::size_t i = 0; i + 1 < shares[0].size(); ++i) {
      double sum = 0;
      double squares = 0;
      double weighed = 0;
      for (std::size_t k = 0; k < shares.size(); ++k) {
        sum += shares[k][i];
        squares += shares[k][i] * shares[k][i];
        weighed += std::exp(gains[k] - all_gains) * shares[k][i];
      }
      const double p = answer_.marginals.emplace_back(sum / count);
      const double spread = std::sqrt(std::max(squares / count - p * p, 0.0) / (count - 1));
      answer_.errors.push_back(p == 0 || p == 1 ? 3 / answer_.effective_samples : std::hypot(spread, weighed - p));
    }
    bounds::Runs runs;
    for (const Island& island : islands_) runs.add({island.log_evidence}, 0);
    answer_.log_evidence = runs.pooled().log_evidence - std::log(runs.count());
    // Over a long series one island comes to have nearly all the evidence, and then their logarithms tell the error.
    double squares = 0;
    for (const Island& island : islands_) {
      if (island.log_evidence != bounds::impossible) squares += std::pow(island.log_evidence - answer_.log_evidence, 2);
    }
    answer_.log_evidence_error =
        std::max(runs.log_evidence_error(), std::sqrt(squares) / count * (runs.effective() < 2 ? 2 : 1));
  }

  const Network& network_;
  ParticlePlan plan_;
  std::vector<NodeId> targets_;
  std::vector<NodeId> drawn_;  ///< Those that the next step depends on, and then the targets.
  std::size_t width_;          ///< How many the former are.
  std::array<Slice, 2> slices_;
  std::size_t size_ = 0;  ///< The particles of each island after the next step.
  std::size_t most_ = 0;
  std::vector<Island> islands_;
  std::uint64_t rows_ = 0;  ///< So far, which seeds their draws.
  bool is_impossible_ = false;
  Filtered answer_;
};

}  // namespace

std::unique_ptr<Stepwise> make_particle_filter(const Series& series, const ParticlePlan& plan) {
  return std::make_unique<ParticleFilter>(series, plan);
}

}  // namespace qbn::temporal
