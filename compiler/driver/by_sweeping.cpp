// Time series. One thread sweeps along the data while others turn its answers into text.
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "compiler/driver/by_stepping.h"
#include "compiler/infer/logic/conflict.h"
#include "compiler/infer/temporal/sweeper.h"
#include "compiler/ir/dynamics.h"
#include "compiler/support/stopwatch.h"
#include "runtime/parallel.h"
#include "runtime/random.h"

namespace qbn {
namespace {

using temporal::Job;

Job job_of(Ask ask) {
  return ask == Ask::Filter    ? Job::Filter
         : ask == Ask::Smooth  ? Job::Smooth
         : ask == Ask::Viterbi ? Job::Viterbi
         : ask == Ask::Samples ? Job::Samples
                               : Job::Evidence;
}

temporal::Series series_of(const Question& question, Job job, std::vector<NodeId> columns) {
  return {question.network, job, std::move(columns),
          job == Job::Evidence ? std::vector<NodeId>{} : question.heading.nodes, memory_for(question.request)};
}

class Sweep {
 public:
  Sweep(Question& question, Sequences& sequences, temporal::Sweeper& sweeper)
      : question_(question),
        job_(job_of(question.ask)),
        sequences_(sequences),
        sweeper_(sweeper),
        width_(sequences_.nodes().size()) {}

  void run() {
    Heading& heading = question_.heading;
    heading.many_cases = has_sequences(question_.request);
    heading.kept = sequences_.kept_names();
    if (job_ == Job::Samples) heading.labels = {"sample"};
    if (job_ != Job::Evidence) heading.labels.emplace_back("step");
    if (!looks_ahead(job_)) heading.numbers = {"log_evidence"};
    if (question_.request.time) heading.numbers.emplace_back(exact_flag);
    question_.answers.begin(question_.network, heading);

    const Stopwatch watch;
    const int threads = question_.request.data == "-" || job_ == Job::Evidence ? 1 : question_.request.threads;
    std::vector<Piece> pieces(runtime::Pipeline::slots_for(threads));
    runtime::Pipeline{[&](std::size_t slot) { return prepare(pieces[slot]); },
                      [&](std::size_t slot) { fill(pieces[slot]); },
                      [&](std::size_t slot) { pieces[slot].page->commit(); }}
        .run(threads, pieces.size());
    question_.answers.statistic("engine", sweeper_.code().is_native() ? "jit" : "interpreter");
    question_.answers.statistic("compile seconds", fmt::format("{:.6f}", sweeper_.code().compile_seconds()));
    question_.answers.statistic("inference seconds", fmt::format("{:.6f}", watch.seconds()));
    if (impossible_) std::rethrow_exception(impossible_);
  }

 private:
  struct Piece {
    temporal::Stretch stretch;
    std::vector<std::string> kept;
    std::uint64_t sample = 0;
    std::uint64_t first_step = 0;
    std::optional<std::size_t> impossible;  ///< The first row whose evidence cannot hold.
    std::unique_ptr<Page> page;
  };

  bool prepare(Piece& piece) {
    piece.impossible.reset();
    question_.answers.progress(looks_ahead(job_) ? static_cast<double>(done_) / static_cast<double>(steps_.rows + 1) *
                                                       sequences_.share_read()
                                                 : sequences_.share_read());
    return looks_ahead(job_) ? prepare_from_whole(piece) : prepare_as_read(piece);
  }

  bool begin_sequence() {
    done_ = 0;
    steps_ = {};
    sweeper_.restart();
    return in_sequence_ = sequences_.next();
  }

  void advance(Piece& piece, std::size_t first, std::size_t rows) {
    sweeper_.steps_left = sequences_.rows_left() + static_cast<double>((steps_.rows - first) * (samples_left_ + 1));
    sweeper_.sets = steps_.sets.get();
    sweeper_.advance(std::span(steps_.cells).subspan(first * width_, rows * width_), rows, piece.stretch);
    const std::size_t kept = question_.heading.kept.size();
    piece.kept.assign(steps_.kept.begin() + static_cast<std::ptrdiff_t>(first * kept),
                      steps_.kept.begin() + static_cast<std::ptrdiff_t>((first + rows) * kept));
    piece.first_step = std::exchange(done_, done_ + rows);
  }

  /// For `evidence`, a piece is the last stretch of a sequence.
  bool prepare_as_read(Piece& piece) {
    bool has_piece = false;
    while (in_sequence_ || begin_sequence()) {
      steps_ = {};
      in_sequence_ = sequences_.read(steps_, sweeper_.stretch_rows());
      if (!in_sequence_ && has_piece) return true;
      if (!in_sequence_) continue;
      advance(piece, 0, steps_.rows);
      has_piece = true;
      piece.impossible = first_impossible(piece.stretch, sweeper_.value_size());
      if (piece.impossible) {
        note_impossible(piece.first_step + *piece.impossible, steps_.lines[*piece.impossible]);
        while (sequences_.read(steps_ = {}, sweeper_.stretch_rows())) {
        }
        in_sequence_ = false;
      }
      if (piece.impossible || job_ == Job::Filter) return true;
    }
    return false;
  }

  bool prepare_from_whole(Piece& piece) {
    if (done_ == steps_.rows && samples_left_ == 0) {
      if (!begin_sequence()) return false;
      while (sequences_.read(steps_, sweeper_.stretch_rows())) {
        constexpr std::uint64_t most_steps = 500'000'000;
        if (steps_.rows + sequences_.forecast_left() > most_steps)
          exceed({}, most_steps, "steps in a sequence that is held in memory");
      }
      sweeper_.steps_left = sequences_.rows_left();
      sweeper_.sets = steps_.sets.get();
      if (!sweeper_.look_ahead(steps_.cells, steps_.rows)) return find_impossible_step(piece);
      samples_left_ = job_ == Job::Samples ? samples_to_list(question_.request) : 1;
      done_ = steps_.rows;
      sample_ = 0;
    }
    if (done_ == steps_.rows) {
      sweeper_.restart(runtime::derive_key(question_.request.seed, runs_++));
      --samples_left_;
      ++sample_;
      done_ = 0;
    }
    piece.sample = sample_;
    advance(piece, done_, std::min<std::size_t>(sweeper_.stretch_rows(), steps_.rows - done_));
    return true;
  }

  static std::optional<std::size_t> first_impossible(const temporal::Stretch& stretch, std::size_t value_size) {
    for (std::size_t row = 0; row < stretch.rows; ++row) {
      if (!std::isfinite(stretch.values[row * value_size])) return row;
    }
    return std::nullopt;
  }

  bool find_impossible_step(Piece& piece) {
    if (!filter_) filter_.emplace(series_of(question_, Job::Evidence, sequences_.nodes()), Engine::Auto);
    filter_->restart();
    filter_->sets = steps_.sets.get();
    std::optional<std::size_t> found;
    for (done_ = 0; !found && done_ < steps_.rows; done_ += found.value_or(piece.stretch.rows)) {
      const std::size_t rows = std::min<std::size_t>(filter_->stretch_rows(), steps_.rows - done_);
      filter_->advance(std::span(steps_.cells).subspan(done_ * width_, rows * width_), rows, piece.stretch);
      found = first_impossible(piece.stretch, 1);
    }
    const std::size_t step = std::min<std::size_t>(done_, steps_.rows - 1);
    note_impossible(step, steps_.lines[step]);
    piece.kept.assign(steps_.kept_in(step).begin(), steps_.kept_in(step).end());
    piece.first_step = step;
    piece.impossible = 0;
    done_ = steps_.rows;
    return true;
  }

  void note_impossible(std::uint64_t step, std::size_t line) {
    const Source place{sequences_.path(), {}, line};
    if (impossible_) return;
    const Location location = line > 0 ? whole(place) : Location{};
    const std::string what = fmt::format("the evidence up to step {} is impossible", step + 1);
    // A conflict is sought in an unrolled network, so in a long sequence only among the last steps.
    constexpr std::uint64_t most_explained = 200;
    try {
      // A filter has kept only its latest rows. A conflict among those is a conflict of the whole sequence too.
      const std::uint64_t first_held = looks_ahead(job_) ? 0 : done_ - steps_.rows;
      const std::uint64_t first = std::max(first_held, step < most_explained ? 0 : step - most_explained / 4);
      throw_impossible(
          unroll_with_evidence(
              question_.network, step + 1 - first,
              {sequences_.nodes(), std::span(steps_.cells).subspan((first - first_held) * width_), steps_.sets.get()},
              first),
          location, what);
    } catch (const Error& error) {
      impossible_ = error.status() == Status::Impossible
                        ? std::current_exception()
                        : std::make_exception_ptr(Error(Status::Impossible, location, what));
    }
  }

  void fill(Piece& piece) const {
    if (!piece.page) piece.page = question_.answers.page();
    const std::vector<NodeId>& targets = question_.heading.nodes;
    const std::size_t kept = question_.heading.kept.size();
    const std::size_t size = sweeper_.value_size();
    const std::size_t end = piece.impossible ? *piece.impossible + 1 : piece.stretch.rows;
    std::vector<State> states(job_ >= Job::Viterbi ? targets.size() : 0);
    Line line{.states = states};
    for (std::size_t row = job_ == Job::Evidence ? end - 1 : 0; row < end; ++row) {
      line.labels = {piece.first_step + row + 1};
      if (job_ == Job::Samples) line.labels = {piece.sample, line.labels[0]};
      line.kept = std::span(piece.kept).subspan(row * kept, kept);
      line.impossible = row == piece.impossible;
      if (line.impossible) return question_.heading.many_cases ? piece.page->add(line) : void();
      const std::span values = std::span(piece.stretch.values).subspan(row * size, size);
      line.values = values.subspan(1);
      const std::array<double, 2> figures{values[0], 1};
      line.numbers = std::span(figures).first(question_.heading.numbers.size());
      for (std::size_t i = 0; i < states.size(); ++i)
        states[i] = piece.stretch.states[(row + 1) * sweeper_.slice_size() + targets[i]];
      piece.page->add(line);
    }
  }

  Question& question_;
  Job job_;
  Sequences& sequences_;
  temporal::Sweeper& sweeper_;
  std::optional<temporal::Sweeper> filter_;
  std::size_t width_;
  CaseBlock steps_;  ///< The whole sequence, or when filtering the latest stretch of it.
  bool in_sequence_ = false;
  std::uint64_t done_ = 0;
  std::uint64_t sample_ = 0;
  std::uint64_t samples_left_ = 0;
  std::uint64_t runs_ = 0;
  std::exception_ptr impossible_;
};

}  // namespace

void answer_by_sweeping(Question& question) {
  Sequences sequences(question.network, question.request);
  const temporal::Series series = series_of(question, job_of(question.ask), sequences.nodes());
  std::optional<temporal::Sweeper> sweeper;
  if (!looks_ahead(series.job) && answer_by_stepping(question, sequences, series, sweeper)) return;
  Sweep(question, sequences, sweeper ? *sweeper : sweeper.emplace(series, question.request.engine)).run();
}

runtime::Program sweeping_program(const Question& question) {
  const Job job = job_of(question.ask);
  const std::vector<NodeId> columns =
      !has_data(question.request) ? std::vector<NodeId>{} : Sequences(question.network, question.request).nodes();
  return temporal::Sweeper(series_of(question, job, columns), Engine::Interpreter).program();
}

}  // namespace qbn
