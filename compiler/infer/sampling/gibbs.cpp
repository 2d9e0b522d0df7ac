#include "compiler/infer/sampling/gibbs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "compiler/infer/logic/sat_solver.h"
#include "compiler/infer/sampling/blocks.h"
#include "runtime/interrupt.h"
#include "runtime/parallel.h"
#include "runtime/random.h"

namespace qbn::sampling {
namespace {

using elimination::vector_lanes;

// Gelman and Rubin's figure must fall below the first to end the burn-in, and stay below the second.
constexpr double converged = 1.02;
constexpr double acceptable = 1.1;
constexpr std::uint64_t shortest_window = 200;

struct Chain {
  std::uint64_t key = 0;
  std::uint64_t draws = 0;
  std::vector<State> world;  ///< With room for helpers.
  std::vector<State> boundary;
  std::vector<std::uint64_t> counts;  ///< By watched node and state.
  std::uint64_t length = 0;
  std::vector<State> listed;
};

/// Up to sixteen chains, which share a thread and a vector.
struct Group {
  std::span<Chain> chains;
  elimination::Machine machine;
  Result result;
};

class Gibbs {
 public:
  Gibbs(const Network& network, const sampling::Run& run, Ties ties, std::vector<Chain> chains)
      : run_(run),
        graph_(lower_to_factors(network, Reading::Probabilities)),
        chains_(std::move(chains)),
        blocks_(make_blocks(network, graph_, ties, chains_[0].world)),
        kernels_(run.engine),
        watched_(run.targets.begin(), run.targets.end()),
        wanted_(std::min(run.samples, run.cycles)) {
    const std::vector<bool> relevant = relevant_nodes(network, run.targets);
    for (const Factor& factor : graph_.factors) {
      const bool is_node = factor.origin.kind == Origin::Kind::Node;
      if (is_node && ties.parts[factor.origin.index] == Ties::Part::Barren && relevant[factor.origin.index])
        barren_.push_back(&factor);
    }
    // A stuck node can bias a target without showing in it, so every drawn node is watched.
    for (const auto& unit : ties.units) watched_.insert(watched_.end(), unit.begin(), unit.end());
    remove_repeats(watched_);
    for (const NodeId node : watched_) cells_ += graph_.sizes[node];
    for (Chain& chain : chains_) chain.world.resize(graph_.sizes.size());
    for (std::size_t first = 0; first < chains_.size(); first += vector_lanes) {
      groups_.emplace_back().chains =
          std::span(chains_).subspan(first, std::min<std::size_t>(vector_lanes, chains_.size() - first));
    }
  }

  sampling::Estimates run(Answers& answers) {
    const std::uint64_t sweeps = (wanted_ + chains_.size() - 1) / chains_.size();
    // One block is redrawn exactly, whatever came before.
    const bool is_exact = blocks_.size() <= 1;
    constexpr double a_table = 20e-9;
    const double seconds = a_table * static_cast<double>(wanted_) * static_cast<double>(graph_.factors.size());
    if (run_.cycles == unbounded)
      require_reasonable(seconds, fmt::format("each of {} samples visits {} tables", wanted_, graph_.factors.size()));
    // Listed samples cannot be taken back, and a long run should not have to end before it is refused.
    constexpr double long_run = 0.3;
    double r_hat = is_exact ? 1 : burn_in(sweeps, run_.listing != nullptr || seconds > long_run);
    forget();
    const auto page = answers.page();
    constexpr std::uint64_t round = 256;
    for (std::uint64_t done = 0; done < wanted_; done += round * chains_.size()) {
      sweep_all(std::min(round * chains_.size(), wanted_ - done), static_cast<double>(wanted_ - done) / vector_lanes,
                run_.listing != nullptr);
      if (run_.listing != nullptr) list_samples(*page);
      answers.progress(static_cast<double>(done) / static_cast<double>(wanted_));
      runtime::poll();
    }
    if (sweeps >= shortest_window) r_hat = disagreement();
    if (!is_exact) require_agreement(r_hat);
    answers.statistic("engine", kernels_.any_native() ? "jit" : "interpreter");
    answers.statistic("blocks", std::to_string(blocks_.size()));
    return estimates(r_hat);
  }

 private:
  double burn_in(std::uint64_t sweeps, bool checks) {
    for (std::uint64_t window = shortest_window;; window *= 2) {
      forget();
      sweep_all(window * chains_.size(), static_cast<double>(window + sweeps), false);
      const double r_hat = disagreement();
      if (r_hat <= acceptable && run_.on_burn_in && std::exchange(checks, false)) run_.on_burn_in(estimates(r_hat));
      if (r_hat < converged) return r_hat;
      if (window >= std::max(16 * shortest_window, sweeps)) return require_agreement(r_hat);
    }
  }

  static double require_agreement(double r_hat) {
    if (r_hat <= acceptable) return r_hat;
    throw Error(Status::Limit, {},
                fmt::format("the Gibbs chains do not agree: R-hat is {:.3g}, past the limit of {}; give more "
                            "--samples, or try --method neural-weighted",
                            r_hat, acceptable));
  }

  void forget() {
    for (Chain& chain : chains_) {
      chain.counts.assign(cells_, 0);
      chain.length = 0;
    }
  }

  /// Takes so many samples, from the chains in turn.
  void sweep_all(std::uint64_t samples, double sweeps_left, bool lists) {
    runtime::parallel_for(run_.threads, groups_.size(), [&](std::size_t g) {
      Group& group = groups_[g];
      for (std::uint64_t next = g * vector_lanes; next < samples; next += chains_.size()) {
        runtime::poll();
        for (const Block& block : blocks_) redraw(group, block, sweeps_left * static_cast<double>(blocks_.size()));
        for (std::size_t c = 0; c < group.chains.size() && next + c < samples; ++c) record(group.chains[c], lists);
      }
    });
  }

  void redraw(Group& group, const Block& block, double runs_left) {
    std::array<const State*, vector_lanes> rows{};
    for (Chain& chain : group.chains) {
      chain.boundary.clear();
      for (const NodeId node : block.boundary()) chain.boundary.push_back(chain.world[node]);
    }
    for (std::size_t lane = 0; lane < vector_lanes; ++lane)
      rows[lane] = group.chains[lane % group.chains.size()].boundary.data();
    const auto run = [&](elimination::Arithmetic arithmetic) {
      const elimination::SharedPlan& shared = block.plan(arithmetic);
      shared.load(rows, group.machine);
      group.machine.run(shared.plan, kernels_.for_plan(shared.plan, runs_left));
      return &shared;
    };
    const elimination::SharedPlan* shared = run(elimination::Arithmetic::Scaled);
    for (int lane = 0; lane < vector_lanes; ++lane) {
      if (group.machine.underflowed(shared->plan, lane)) shared = run(elimination::Arithmetic::Logarithms);
    }
    for (int lane = 0; lane < std::ssize(group.chains); ++lane) {
      Chain& chain = group.chains[lane];
      shared->reader.read(group.machine, lane, chain.boundary, {1, runtime::derive_key(chain.key, chain.draws++), {}},
                          group.result);
      for (std::size_t i = 0; i < block.members().size(); ++i)
        chain.world[block.members()[i]] = group.result.assignments.at(i);
    }
  }

  void record(Chain& chain, bool lists) const {
    for (const Factor* factor : barren_) {
      std::size_t row = 0;
      for (const Variable parent : std::span(factor->scope).first(factor->scope.size() - 1))
        row = row * graph_.sizes[parent] + chain.world[parent];
      const std::size_t states = graph_.sizes[factor->scope.back()];
      chain.world[factor->scope.back()] =
          !factor->function.empty()
              ? factor->function[row]
              : static_cast<State>(runtime::pick(std::span(factor->weights).subspan(row * states, states),
                                                 runtime::uniform_at(chain.key, chain.draws++)));
    }
    std::size_t first = 0;
    for (const NodeId node : watched_)
      ++chain.counts[std::exchange(first, first + graph_.sizes[node]) + chain.world[node]];
    ++chain.length;
    for (std::size_t i = 0; i < run_.targets.size() && lists; ++i) chain.listed.push_back(chain.world[run_.targets[i]]);
  }

  void list_samples(Page& page) {
    Line line = *run_.listing;
    const std::size_t width = run_.targets.size();
    for (std::size_t first = 0; first < chains_[0].listed.size(); first += width) {
      for (const Chain& chain : chains_) {
        if (first >= chain.listed.size()) break;
        line.states = std::span(chain.listed).subspan(first, width);
        page.add(line);
      }
    }
    for (Chain& chain : chains_) chain.listed.clear();
    page.commit();
  }

  struct Spread {
    double mean = 0;
    double within = 0;   ///< The variance of one sample in a chain.
    double between = 0;  ///< The variance of the chains' means.
    double chains = 0;
  };

  [[nodiscard]] Spread spread_of(std::size_t cell) const {
    Spread spread;
    double length = 0;
    for (const Chain& chain : chains_) {
      spread.mean += static_cast<double>(chain.counts[cell]);
      length += static_cast<double>(chain.length);
      spread.chains += chain.length > 0 ? 1 : 0;
    }
    spread.mean /= length;
    for (const Chain& chain : chains_) {
      if (chain.length == 0) continue;
      const double own = static_cast<double>(chain.counts[cell]) / static_cast<double>(chain.length);
      spread.within += own * (1 - own) / spread.chains;
      spread.between += (own - spread.mean) * (own - spread.mean) / std::max(spread.chains - 1, 1.0);
    }
    return spread;
  }

  [[nodiscard]] double disagreement() const {
    double worst = 1;
    for (std::size_t cell = 0; cell < cells_; ++cell) {
      const Spread spread = spread_of(cell);
      if (spread.between > 0) worst = std::max(worst, std::sqrt(1 + spread.between / spread.within));
    }
    return worst;
  }

  [[nodiscard]] sampling::Estimates estimates(double r_hat) const {
    std::uint64_t length = 0;
    for (const Chain& chain : chains_) length += chain.length;
    sampling::Estimates result{.attempts = length, .kept = length, .r_hat = r_hat};
    const auto count = static_cast<double>(length);
    double independent = 0;
    double actual = 0;
    for (const NodeId target : run_.targets) {
      for (State state = 0; state < graph_.sizes[target]; ++state) {
        const Spread spread = spread_of(result.marginals.size());
        const double least = spread.mean * (1 - spread.mean) / count;
        const double variance = blocks_.size() <= 1 ? least : std::max(least, spread.between / spread.chains);
        independent += least;
        actual += variance;
        result.marginals.push_back(spread.mean);
        result.errors.push_back(std::sqrt(variance));
      }
    }
    result.effective_samples = actual > 0 ? count * independent / actual : count;
    return result;
  }

  const sampling::Run& run_;
  FactorGraph graph_;
  std::vector<Chain> chains_;
  std::deque<Block> blocks_;
  elimination::Kernels kernels_;
  std::vector<NodeId> watched_;  ///< The targets first.
  std::uint64_t wanted_;
  std::size_t cells_ = 0;
  std::vector<const Factor*> barren_;
  std::deque<Group> groups_;
};

}  // namespace

std::optional<sampling::Estimates> run_gibbs(const Network& network, const sampling::Run& run, Answers& answers) {
  const FactorGraph possibilities = lower_to_factors(network, Reading::Possibilities);
  const Propagator state(possibilities);
  SatSolver solver(possibilities);
  std::vector<Chain> chains(run.chains);
  for (std::size_t c = 0; c < chains.size(); ++c) {
    const std::uint64_t key = runtime::derive_key(run.seed, c);
    auto start = solver.random_solution(runtime::derive_key(key, 0));
    if (!start) return std::nullopt;
    chains[c] = {key, 1, std::move(*start)};
  }
  return Gibbs(network, run, find_ties(network, possibilities, state), std::move(chains)).run(answers);
}

}  // namespace qbn::sampling
