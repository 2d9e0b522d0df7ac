#include "compiler/infer/sampling/driver.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/support/stopwatch.h"
#include "runtime/interrupt.h"
#include "runtime/parallel.h"
#include "runtime/random.h"

namespace qbn::sampling {
namespace {

enum Entry : std::uint8_t { Draw, Summarise, TakeTally };

struct Job {
  std::uint64_t index = 0;
  std::uint64_t attempts = 0;
  std::uint64_t quota = 0;  ///< It stops once it has kept this many.
  int lanes_in_use = 1;
  Workspace workspace;
  Workspace::Carried before;

  std::unique_ptr<Page> page;
  std::vector<State> listed;  ///< Kept samples, which are printed once it is sure that they count.
  std::vector<double> listed_weights;
  Tally tally;
  double seconds = 0;
};

class Driver {
 public:
  Driver(Sampler& sampler, const Run& run, Answers& answers)
      : sampler_(sampler),
        run_(run),
        answers_(answers),
        layout_(sampler.model, run.listing != nullptr ? std::span<const NodeId>{} : run.targets, sampler.weighted),
        code_(
            run.engine, [this](bool native) { return write_program(sampler_, layout_, native); },
            {"draw", "summarise", "tally"}, sampler.native_speedup),
        chain_lanes_(std::max(sampler.chain_lanes, 1)),
        jobs_(is_chain() ? (run.chains + chain_lanes_ - 1) / chain_lanes_ : runtime::Pipeline::slots_for(run.threads)) {
  }

  Estimates run() {
    const runtime::Pipeline pipeline{[&](std::size_t slot) { return prepare(jobs_[slot]); },
                                     [&](std::size_t slot) { work(jobs_[slot]); },
                                     [&](std::size_t slot) { finish(jobs_[slot]); }};
    const Stopwatch watch;
    const double compiling = code_.compile_seconds();
    pipeline.run(run_.threads, jobs_.size());
    answers_.statistic("engine", code_.is_native() ? "jit" : "interpreter");
    answers_.statistic("compile seconds", fmt::format("{:.6f}", code_.compile_seconds()));
    answers_.statistic("sampling seconds",
                       fmt::format("{:.6f}", watch.seconds() - code_.compile_seconds() + compiling));
    return estimate(sampler_.model, run_.targets, layout_, total_, segments_);
  }

 private:
  [[nodiscard]] bool is_chain() const { return sampler_.chain_lanes > 0; }

  [[nodiscard]] std::uint64_t batches_in_job(std::uint64_t index) const {
    constexpr std::uint64_t usual = 64;
    // Short jobs at first give `auto` an early measurement.
    if (!is_chain()) return index < 3 ? std::uint64_t{2} << (2 * index) : usual;
    if (index < jobs_.size()) return 1;
    // A chain's jobs are the segments whose spread gives its standard errors.
    constexpr std::uint64_t segments = 64;
    const std::uint64_t per_batch = static_cast<std::uint64_t>(batch_size / chain_lanes_) * run_.chains;
    return std::clamp<std::uint64_t>(std::min(run_.samples, run_.cycles) / segments / per_batch, 1, 16 * usual);
  }

  bool prepare(Job& job) {
    if (planned_ == run_.cycles || kept_ >= run_.samples) return false;
    job.index = next_job_++;
    job.quota = run_.samples - kept_;
    const auto group = static_cast<int>(job.index % jobs_.size());
    if (is_chain()) job.lanes_in_use = std::min(chain_lanes_, run_.chains - group * chain_lanes_);
    job.attempts =
        std::min(batches_in_job(job.index) * (batch_size / chain_lanes_) * job.lanes_in_use, run_.cycles - planned_);
    planned_ += job.attempts;
    return true;
  }

  void call(Job& job, Entry entry) const { sampler_.call(code_, entry, job.workspace, job.lanes_in_use); }

  void work(Job& job) const {
    const bool is_new = job.workspace.states.empty();
    if (is_new) sampler_.set_up(job.workspace);
    if (is_new || !is_chain()) {
      runtime::seed_streams(job.workspace.carried.random, runtime::derive_key(run_.seed, job.index));
      sampler_.start_chains(job.workspace.carried);
    }
    if (jobs_.size() > 1 && run_.samples != unbounded) job.before = job.workspace.carried;
    run_batches(job);
  }

  void run_batches(Job& job) const {
    const Stopwatch watch;
    Tally& tally = job.tally;
    tally.attempts = tally.kept = 0;
    tally.shift = minus_infinity;
    job.listed.clear();
    job.listed_weights.clear();
    job.workspace.sums.assign(layout_.cells * cell_size, 0);
    while (tally.attempts < job.attempts && tally.kept < job.quota) run_batch(job);
    tally.sums.resize(layout_.cells);
    tally.squares.resize(layout_.cells);
    for (std::size_t cell = 0; cell < layout_.cells; ++cell) {
      const double* lanes = &job.workspace.sums[cell * cell_size];
      tally.sums[cell] = std::accumulate(lanes, lanes + sum_lanes, 0.0);
      tally.squares[cell] =
          layout_.weighted ? std::accumulate(lanes + sum_lanes, lanes + cell_size, 0.0) : tally.sums[cell];
    }
    job.seconds = watch.seconds();
    if (run_.listing != nullptr) fill_page(job);
  }

  void run_batch(Job& job) const {
    Tally& tally = job.tally;
    auto& weights = job.workspace.weights;
    call(job, Draw);
    call(job, Summarise);
    std::uint64_t attempts = static_cast<std::uint64_t>(batch_size / chain_lanes_) * job.lanes_in_use;
    if (attempts > job.attempts - tally.attempts ||
        static_cast<std::uint64_t>(weights[KeptCount]) >= job.quota - tally.kept) {
      attempts = cut_short(job);
      call(job, Summarise);
    }
    tally.attempts += attempts;
    tally.kept += static_cast<std::uint64_t>(weights[KeptCount]);
    if (weights[KeptCount] == 0) return;
    // Squares of weights up to e^100 are far from overflowing, so the shift seldom has to move.
    constexpr double headroom = 100;
    if (weights[LargestLogWeight] > tally.shift + headroom) {
      const double scale = std::exp(tally.shift - weights[LargestLogWeight]);
      auto& sums = job.workspace.sums;
      for (std::size_t i = 0; i < sums.size() && tally.shift > minus_infinity; ++i)
        sums[i] *= i % cell_size < sum_lanes ? scale : scale * scale;
      tally.shift = weights[Shift] = weights[LargestLogWeight];
    }
    call(job, TakeTally);
    for (int i = 0; i < batch_size && run_.listing != nullptr; ++i) {
      if (weights[LogWeights + i] == minus_infinity) continue;
      for (const NodeId target : run_.targets) job.listed.push_back(job.workspace.states[column_of(target) + i]);
      job.listed_weights.push_back(weights[LogWeights + i] + sampler_.model.log_scale);
    }
  }

  /// Drops what lies past either bound, and returns the attempts that are left.
  std::uint64_t cut_short(Job& job) const {
    std::uint64_t attempts = 0;
    std::uint64_t kept = job.tally.kept;
    for (int i = 0; i < batch_size; ++i) {
      double& log_weight = job.workspace.weights[LogWeights + i];
      if (job.tally.attempts + attempts == job.attempts || kept == job.quota) {
        log_weight = minus_infinity;
      } else if (i % chain_lanes_ < job.lanes_in_use) {
        ++attempts;
        kept += log_weight > minus_infinity ? 1 : 0;
      }
    }
    return attempts;
  }

  void fill_page(Job& job) const {
    job.page = answers_.page();
    Line line = *run_.listing;
    for (std::size_t i = 0; i < job.listed_weights.size(); ++i) {
      line.states = std::span(job.listed).subspan(i * run_.targets.size(), run_.targets.size());
      line.numbers = std::span(job.listed_weights).subspan(i, line.numbers.size());
      job.page->add(line);
    }
  }

  void finish(Job& job) {
    const std::uint64_t quota = run_.samples - total_.kept;
    if (quota == 0) return;
    // The job began before it was known how few samples were still wanted.
    if (job.tally.kept >= quota && job.quota != quota) {
      job.workspace.carried = job.before;
      job.quota = quota;
      run_batches(job);
    }
    total_.add(job.tally);
    kept_ = total_.kept;
    if (is_chain()) segments_.add(job.tally);
    if (job.page) job.page->commit();
    foresee_failure(job);

    const auto attempts = static_cast<double>(total_.attempts);
    const double done = std::max(attempts / static_cast<double>(run_.cycles),
                                 std::max(static_cast<double>(total_.kept), 1.0) / static_cast<double>(run_.samples));
    answers_.progress(done);
    runtime::poll();
    const auto threads = static_cast<double>(std::min<std::size_t>(run_.threads, jobs_.size()));
    const double attempts_left =
        total_.kept == 0 ? std::min(attempts / done, 10 * attempts) : attempts / done - attempts;
    code_.foresee(job.seconds / static_cast<double>(job.tally.attempts) * attempts_left / threads);
  }

  void foresee_failure(const Job& job) const {
    if (job.index == 0 && total_.kept == 0 && run_.on_failures) run_.on_failures();
    // Counted and not timed, so that the outcome is the same everywhere.
    const double an_attempt = (is_chain() ? 5e-9 : 0.5e-9) * static_cast<double>(sampler_.model.fixed.size() + 16);
    const double seconds = an_attempt * static_cast<double>(total_.attempts);
    if (run_.cycles != unbounded || seconds < 1) return;
    constexpr double patience = 10;
    if (total_.kept == 0 && seconds > patience) {
      exceed({}, static_cast<std::uint64_t>(patience / an_attempt),
             "attempts without a sample: the evidence is too unlikely for this method; "
             "use --method exact, or give --cycles to try for longer");
    }
    require_reasonable(
        seconds * static_cast<double>(run_.samples) / static_cast<double>(total_.kept + 1),
        fmt::format("{} attempts have given {} of {} samples", total_.attempts, total_.kept, run_.samples));
  }

  Sampler& sampler_;
  const Run& run_;
  Answers& answers_;
  TallyLayout layout_;
  Code code_;
  int chain_lanes_;
  std::vector<Job> jobs_;
  std::uint64_t next_job_ = 0;
  std::uint64_t planned_ = 0;
  std::atomic<std::uint64_t> kept_ = 0;
  Tally total_;
  Segments segments_;
};

}  // namespace

void require_reasonable(double seconds, std::string_view cause) {
  constexpr double most_seconds = 1000;
  if (seconds <= most_seconds) return;
  throw Error(
      Status::Limit, {},
      fmt::format("{}, so the run would take about {:.2g} hours, past the limit of a quarter of one; ask for fewer "
                  "--samples, give --cycles to go on regardless, or give --time SECONDS in place of --method",
                  cause, seconds / 3600));
}

runtime::Program write_program(Sampler& sampler, const TallyLayout& layout, bool native) {
  const int lanes = lanes_for(native);
  Builder b;
  const Buffers buffers(b);
  sampler.write_draw(b, buffers, lanes);
  write_tally(b, buffers, sampler.tables, layout, lanes);
  return b.finish();
}

Estimates run_sampler(Sampler& sampler, const Run& run, Answers& answers) {
  return Driver(sampler, run, answers).run();
}

}  // namespace qbn::sampling
