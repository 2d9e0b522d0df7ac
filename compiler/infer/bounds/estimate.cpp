#include "compiler/infer/bounds/estimate.h"

#include <algorithm>
#include <deque>

#include "compiler/infer/bounds/best_search.h"
#include "compiler/infer/bounds/particles.h"
#include "compiler/infer/bounds/possible_world.h"
#include "compiler/infer/bounds/runs.h"
#include "runtime/memory.h"
#include "runtime/parallel.h"
#include "runtime/random.h"

namespace qbn::bounds {
namespace {

constexpr double a_pass = 3 * MiniBuckets::seconds_per_cell;
constexpr std::size_t block = Particles::block;

/// The network with its hubs in one combination of states.
struct Part {
  LogNetwork network;
  std::vector<State> fixed;  ///< By variable of the Problem; 0 for the others.
  double upper = -impossible;
  double lower = impossible;
  bool is_exact = false;
  std::vector<double> beliefs;  ///< By variable and then state.
  std::optional<Particles> particles;
  std::vector<State> guide;  ///< The best world, if it lies in this part.
};

/// A hub has many times the neighbours that is usual.
void split_on_hubs(LogNetwork network, double most_parts, std::deque<Part>& parts) {
  network.shrink(0);
  if (network.constant == impossible) return;
  double links = 0;
  Variable hub = 0;
  for (Variable v = 0; v < network.size(); ++v) {
    links += static_cast<double>(network.links(v).size());
    if (network.links(v).size() > network.links(hub).size()) hub = v;
  }
  if (network.size() == 0 || network.sizes[hub] > most_parts ||
      static_cast<double>(network.links(hub).size()) < 16 + 6 * links / network.size())
    return parts.push_back({std::move(network)});
  for (const State state : network.axes[hub].states) {
    LogNetwork part = network;
    part.decide(network.axes[hub].variable, state, true);
    split_on_hubs(std::move(part), most_parts / network.sizes[hub], parts);
  }
}

class Estimator {
 public:
  Estimator(const Task& task, const elimination::Problem& problem, std::span<const Variable> order, const Draws& draws,
            Effort effort)
      : task_(task),
        problem_(problem),
        draws_(draws),
        effort_(effort),
        order_(order.begin(), order.end()),
        first_value_(problem.sizes.size(), -1) {
    for (std::ptrdiff_t next = 0; const NodeId target : task.targets)
      first_value_[target] = std::exchange(next, next + task.graph.sizes[target]);
    if (order_.empty()) order_ = order_for_bounds(problem, left() / 30);
    LogNetwork whole(problem, task.roles, order_);
    spent_ = 2 * a_pass * whole.cells();
    constexpr double most_parts = 16;
    constexpr double fewest_parts = 4;
    const double affordable = std::min(task.memory / 4 / sizeof(double) / whole.cells(),
                                       std::max(left() / 50 / a_pass / whole.cells(), fewest_parts));
    split_on_hubs(std::move(whole), std::min(most_parts, affordable), parts_);
  }

  Estimated run() {
    // The mini-buckets get this share of the time, and the particles the rest.
    constexpr double share = 0.25;
    const double seconds = share * left() / static_cast<double>(parts_.size());
    for (Part& part : parts_) prepare(part, seconds);
    Estimated out;
    Finding guess = blank();
    for (const Part& part : parts_) {
      Finding own = blank();
      own.log_evidence = part.upper;
      add_marginals(part, part.beliefs, 1, own.values);
      guess.add(own, 0);
    }
    const bool is_exact = std::ranges::all_of(parts_, &Part::is_exact);
    out.result = {guess.log_evidence, guess.values};
    out.errors.resize(guess.values.size());
    if (out.result.impossible() || (is_exact && (task_.goal == Goal::Evidence || task_.goal == Goal::Marginals)))
      return out;

    find_best_world(out.best);
    sample();
    out.has_worlds = runs_.pooled().log_evidence != impossible;
    if (!out.has_worlds && !find_any_world()) return {};
    Result::Bounds bounds{impossible, impossible};
    for (const Part& part : parts_) bounds = {log_sum(bounds.lower, part.lower), log_sum(bounds.upper, part.upper)};
    constexpr double rounding = 1e-10;
    out.result.bounds = {bounds.lower - rounding * (1 + std::abs(bounds.lower)),
                         bounds.upper + rounding * (1 + std::abs(bounds.upper))};
    if (out.has_worlds) read(out);
    out.result.log_evidence = std::min(std::max(out.result.log_evidence, bounds.lower), bounds.upper);
    return out;
  }

 private:
  [[nodiscard]] double left() const { return std::min(effort_.seconds - spent_, effort_.deadline.left()); }
  [[nodiscard]] Finding blank() const {
    return {impossible, std::vector<double>(task_.value_count()), task_.targets.size()};
  }

  void prepare(Part& part, double seconds) {
    const LogNetwork& network = part.network;
    part.fixed.resize(problem_.sizes.size());
    for (const Trail* trail = network.trail.get(); trail != nullptr; trail = trail->earlier.get()) {
      for (const Trail::Record& record : trail->records) part.fixed[record.axes[0].variable] = record.axes[0].states[0];
    }
    constexpr int passes = 4;
    const double room = 0.7 * task_.memory / MiniBuckets::bytes_per_cell / static_cast<double>(parts_.size());
    // Exact tables need only one pass.
    MiniBuckets whole(network, -impossible);
    MiniBuckets buckets = whole.cells() < std::min(room, 2 * seconds / a_pass)
                              ? std::move(whole)
                              : MiniBuckets::within(network, std::min(room, seconds / a_pass / passes));
    part.is_exact = buckets.is_exact();
    const runtime::Deadline due(effort_.deadline.is_set() ? 1.3 * seconds : -impossible);
    double total = 0;
    for (int pass = 0; pass < (part.is_exact ? 1 : passes) && total != impossible; ++pass) {
      total = buckets.forward();
      part.upper = std::min(part.upper, total);
      if (total != impossible) buckets.backward();
      spent_ += a_pass * (buckets.cells() + network.cells());
      if (due.has_passed()) break;
    }
    if (total == impossible) return void(part.is_exact = true);
    for (Variable v = 0; v < network.size(); ++v) {
      for (const double belief : buckets.belief(v)) part.beliefs.push_back(std::exp(belief));
    }
    if (part.is_exact) part.lower = part.upper;
    table_bytes_ += sizeof(double) * buckets.cells();
    part.particles.emplace(network, buckets, total);
  }

  void find_best_world(Result& best) {
    Task all({task_.graph.sizes, task_.graph.declared}, Goal::Best, task_.targets);
    std::ranges::fill(all.roles, Role::Maximised);
    all.memory = task_.memory / 4;
    BestSearch search(all, problem_, order_, {});
    const double seconds = left() / 50;
    search.run(seconds);
    spent_ += seconds;
    const Incumbents::World* world = search.best();
    if (world == nullptr) return;
    search.read(best);
    for (Part& part : parts_) {
      std::vector<State> seen = part.fixed;
      for (const auto& [variable, states] : part.network.axes) {
        const auto found = std::ranges::find(states, (*world)[variable]);
        part.guide.push_back(static_cast<State>(found - states.begin()));
        seen[variable] = found != states.end() ? *found : unobserved;
      }
      if (seen != *world) part.guide.clear();
      if (seen == *world) part.lower = std::max(part.lower, best.log_evidence);
    }
  }

  /// From the part's own variables and states to those of the answer.
  void add_marginals(const Part& part, std::span<const double> tally, double worlds,
                     std::vector<double>& values) const {
    if (task_.goal != Goal::Marginals || !part.particles) return;
    std::vector<std::uint8_t> is_free(problem_.sizes.size());
    for (const double* next = tally.data(); const auto& [variable, states] : part.network.axes) {
      is_free[variable] = 1;
      for (const State state : states) {
        if (first_value_[variable] >= 0)
          values[first_value_[variable] + problem_.original(variable, state)] = *next / worlds;
        ++next;
      }
    }
    for (const NodeId target : task_.targets) {
      if (is_free[target] == 0)
        values[first_value_[target] + problem_.original(static_cast<Variable>(target), part.fixed[target])] = 1;
    }
  }

  Finding run_part(const Part& part, std::size_t width, std::uint64_t key, Particles::Graph& graph,
                   double& lower) const {
    Finding own = blank();
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): only a part with particles is run.
    part.particles->run(width, part.guide, runtime::derive_key(key, 0), graph);
    own.log_evidence = graph.log_estimate;
    if (own.log_evidence == impossible) return own;
    const LogNetwork& network = part.network;
    std::vector<State> states(network.sizes.size() * block);
    std::vector<double> tally(part.beliefs.size());
    std::vector<State> world = part.fixed;
    const std::uint64_t wanted = task_.goal == Goal::Evidence ? 1 : task_.goal == Goal::Samples ? draws_.count : width;
    const std::size_t worlds = runtime::round_up(wanted, block);
    for (std::size_t first = 0; first < worlds; first += block) {
      part.particles->draw(graph, runtime::derive_key(key, 1 + first), states, tally);
      for (std::size_t i = 0; i < block && (task_.goal == Goal::Joint || first + i < draws_.count); ++i) {
        for (Variable v = 0; v < network.size(); ++v)
          world[network.axes[v].variable] = network.axes[v].states[states[v * block + i]];
        std::size_t cell = 0;
        for (const NodeId target : task_.targets) {
          const State state = problem_.original(static_cast<Variable>(target), world[target]);
          if (task_.goal == Goal::Samples) own.samples.push_back(state);
          if (task_.goal == Goal::Joint) cell = cell * task_.graph.sizes[target] + state;
        }
        if (task_.goal == Goal::Joint) own.values[cell] += 1 / static_cast<double>(worlds);
      }
    }
    add_marginals(part, tally, static_cast<double>(worlds), own.values);
    // In a very large network the true weights underflow beside the estimate, and any one world must serve.
    for (Variable v = 0; v < network.size(); ++v) states[v] = states[v * block];
    lower = std::max(graph.log_found, network.log_weight(states));
    return own;
  }

  void sample() {
    struct Job {
      std::uint64_t key;
      std::vector<std::size_t> widths;  ///< By part.
      std::vector<double> lowers;
      Finding finding;
    };
    double seconds = 0;
    double bytes = 0;
    for (const Part& part : parts_) {
      if (!part.particles) continue;
      seconds = std::max(seconds, part.particles->seconds());
      bytes = std::max(bytes, part.particles->bytes());
    }
    // Wide runs merge more, and it takes several to tell their spread.
    constexpr double wanted_runs = 12;
    constexpr double narrowest = 16;
    const double widest = std::min({(task_.memory - table_bytes_) / task_.threads / bytes, 4e9 / bytes, 1e5});
    const double width = std::max(std::min(left() / wanted_runs / seconds, widest), narrowest);
    std::vector<Job> jobs(task_.threads);
    runtime::Pool<Particles::Graph> graphs([] { return std::make_unique<Particles::Graph>(); });
    std::uint64_t started = 0;
    const double at_start = left();
    const auto prepare = [&](std::size_t slot) {
      const double each = (at_start - left()) / std::max(runs_.count(), 1.0);
      if (started >= 2 && left() <= each) return false;
      Job& job = jobs[slot] = {runtime::derive_key(draws_.key ^ task_.seed, started++)};
      double found = impossible;
      for (const Part& part : parts_) found = log_sum(found, part.lower);
      // A part that cannot matter gets no run.
      constexpr double negligible = -25;
      const auto matters = [&](const Part& part) { return part.particles && part.upper > found + negligible; };
      const auto own = std::max(width / static_cast<double>(std::ranges::count_if(parts_, matters)), narrowest);
      for (const Part& part : parts_) job.widths.push_back(matters(part) ? static_cast<std::size_t>(own) : 0);
      spent_ += seconds * std::max(width, block / 4.0);
      return true;
    };
    const auto work = [&](std::size_t slot) {
      Job& job = jobs[slot];
      job.finding = blank();
      job.lowers.assign(parts_.size(), impossible);
      const auto graph = graphs.borrow();
      for (std::size_t p = 0; p < parts_.size(); ++p) {
        const std::uint64_t key = runtime::derive_key(job.key, p);
        if (job.widths[p] > 0) job.finding.add(run_part(parts_[p], job.widths[p], key, *graph, job.lowers[p]), ~key);
      }
    };
    const auto finish = [&](std::size_t slot) {
      Job& job = jobs[slot];
      for (std::size_t p = 0; p < parts_.size(); ++p) parts_[p].lower = std::max(parts_[p].lower, job.lowers[p]);
      runs_.add(job.finding, ~job.key);
      if (task_.progress && effort_.deadline.is_set()) task_.progress(1 - left() / at_start);
    };
    runtime::Pipeline{prepare, work, finish, false}.run(task_.threads, jobs.size());
    width_ = width;
  }

  void read(Estimated& out) const {
    const Finding& all = runs_.pooled();
    out.result.log_evidence = all.log_evidence - std::log(runs_.count());
    out.log_evidence_error = runs_.log_evidence_error();
    // The beliefs count as one more world, so that a state that was never drawn is not called impossible.
    const double prior = task_.goal == Goal::Marginals ? 1 / (runs_.effective() * width_ + 1) : 0;
    for (std::size_t i = 0; i < all.values.size(); ++i) {
      out.errors[i] = runs_.error(i);
      out.result.values[i] = all.values[i] + prior * (out.result.values[i] - all.values[i]);
    }
    out.result.assignments = all.samples;
  }

  /// False if there is none.
  bool find_any_world() {
    for (Part& part : parts_) {
      if (!part.particles) continue;
      const auto [is_refuted, states] =
          find_possible_world(part.network, spent_ / 4 / static_cast<double>(parts_.size()));
      if (is_refuted) part.upper = impossible;
      if (states) part.lower = part.network.log_weight(*states);
    }
    return std::ranges::any_of(parts_, [](const Part& part) { return part.upper != impossible; });
  }

  const Task& task_;
  const elimination::Problem& problem_;
  const Draws& draws_;
  Effort effort_;
  std::vector<Variable> order_;
  double spent_ = 0;
  std::vector<std::ptrdiff_t> first_value_;  ///< By variable: the place of its marginal, or -1.
  std::deque<Part> parts_;
  double table_bytes_ = 0;
  double width_ = 0;  ///< The particles of each run.
  Runs runs_;
};

}  // namespace

Estimated estimate(const Task& task, const elimination::Problem& problem, std::span<const Variable> order,
                   const Draws& draws, Effort effort) {
  return Estimator(task, problem, order, draws, effort).run();
}

}  // namespace qbn::bounds
