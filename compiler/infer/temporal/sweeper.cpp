#include "compiler/infer/temporal/sweeper.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "compiler/support/stopwatch.h"
#include "compiler/support/text.h"
#include "runtime/interrupt.h"
#include "runtime/random.h"

namespace qbn::temporal {
namespace {

enum Entry : std::uint8_t { FirstForward, Forward, FirstBackward, Backward };

std::span<double> lanes_at(runtime::AlignedVector<double>& work, WorkSlot slot) {
  return std::span(work).subspan(slot, 8);
}

Series with_switch_columns(Series series, const Switched* switched) {
  if (switched == nullptr) return series;
  for (std::size_t i = 0; i < switched->settings.size(); ++i)
    series.columns.emplace_back(series.network.nodes.size() + i);
  return {switched->network, series.job, series.columns, series.targets, series.memory, series.widest};
}

}  // namespace

Sweeper::Compiled::Compiled(StepProgram written, Engine engine)
    : step(std::move(written)),
      code(
          engine, [this](bool) { return step.program; }, {"first_forward", "forward", "first_backward", "backward"},
          10),
      work(step.constants.work_size + 8) {}

Sweeper::Sweeper(Series series, Engine engine)
    : width_(series.columns.size()),
      switched_(series.network.dynamics.front().findings.empty()
                    ? nullptr
                    : std::make_unique<Switched>(with_switches(series.network))),
      series_(with_switch_columns(std::move(series), switched_.get())),
      engine_(engine),
      main_(std::make_unique<Compiled>(write_step_program(series_, arithmetic_of(series_.job)), engine)) {
  // A stretch stays in the cache, unless messages are so large that the kept ones would fill memory.
  const std::size_t cells = main_->step.message_size + (series_.job == Job::Counts ? 0 : main_->step.value_size) +
                            series_.network.nodes.size();
  stretch_rows_ = std::clamp<std::size_t>((1U << 15U) / cells, cells < 1U << 16U ? 256 : 32, 2048);
}

Sweeper::Compiled& Sweeper::in_logarithms() {
  if (!logarithmic_)
    logarithmic_ = std::make_unique<Compiled>(write_step_program(series_, Arithmetic::Logarithms), engine_);
  return *logarithmic_;
}

bool Sweeper::is_safe(const Compiled& compiled, double forward, double backward) const {
  return !is_scaled(compiled) || forward * backward * compiled.step.least_product > least_safe_product;
}

double Sweeper::load(const Compiled& compiled, std::span<const double> logs, double* message) const {
  const bool scaled = is_scaled(compiled);
  double least = 1;
  for (const auto& [first, cells] : compiled.step.parts) {
    // Messages are not always normalised step by step, so here they are.
    const double largest = std::ranges::max(logs.subspan(first, cells));
    const double shift = looks_ahead(series_.job) && std::isfinite(largest) ? largest : 0;
    for (std::size_t i = first; i < first + cells; ++i) {
      message[i] = scaled ? std::exp(logs[i] - shift) : logs[i] - shift;
      if (scaled && std::isfinite(logs[i])) least = std::min(least, message[i]);
    }
  }
  return least;
}

void Sweeper::save(const Compiled& compiled, const double* message, std::span<double> logs) const {
  const bool scaled = is_scaled(compiled);
  std::transform(message, message + logs.size(), logs.begin(),
                 [&](double value) { return scaled ? std::log(value) : value; });
}

std::span<const State> Sweeper::encode(Compiled& compiled, std::span<const State> cells, std::size_t rows,
                                       std::size_t first_step) {
  if (!switched_ && (sets == nullptr || sets->empty())) return cells;
  auto& reals = compiled.step.constants.reals;
  const double one = is_scaled(compiled) ? 1 : 0;
  const double zero = is_scaled(compiled) ? 0 : -std::numeric_limits<double>::infinity();
  encoded_.clear();
  for (std::size_t row = 0; row < rows; ++row) {
    const Row given{std::span(series_.columns).first(width_), cells.subspan(row * width_, width_), sets};
    for (std::size_t c = 0; c < width_; ++c) {
      encoded_.push_back(is_set(given.cells[c]) ? unobserved - static_cast<State>(reals.size()) : given.cells[c]);
      for (State state = 0; is_set(given.cells[c]) && state < series_.network.nodes[given.nodes[c]].states(); ++state)
        reals.push_back(given.allows(c, state) ? one : zero);
    }
    for (std::size_t i = 0; i < series_.columns.size() - width_; ++i) {
      const auto setting = switched_->settings[i].find(first_step + row);
      encoded_.push_back(setting == switched_->settings[i].end() ? 0 : setting->second);
    }
  }
  reals.resize(reals.size() + series_.widest);
  return encoded_;
}

void Sweeper::run(Compiled& compiled, bool backward, std::span<const State> cells, std::size_t rows,
                  std::size_t first_step, Stretch* out) {
  runtime::poll();
  const bool has_first = first_step == 0;
  const std::size_t constants = compiled.step.constants.reals.size();
  cells = encode(compiled, cells, rows, first_step);
  const Stopwatch watch;
  const auto call = [&](Entry entry, std::int64_t begin, std::int64_t end) {
    compiled.code.call(compiled.caller, entry,
                       {compiled.step.constants.words.data(), compiled.step.constants.reals.data(),
                        compiled.work.data(), cells.data(), out != nullptr ? out->values.data() : nullptr,
                        stretch_messages_, out != nullptr ? out->states.data() : nullptr, random_.data()},
                       {begin, end});
  };
  if (has_first && !backward) call(FirstForward, 0, 0);
  call(backward ? Backward : Forward, has_first ? 1 : 0, static_cast<std::int64_t>(rows));
  if (has_first && backward) call(FirstBackward, 0, 0);
  compiled.step.constants.reals.resize(constants);
  if (!compiled.code.undecided()) return;
  // Where the length is not known, the time so far is the best guess at what is left.
  interpreted_seconds_ += watch.seconds();
  const double passes = looks_ahead(series_.job) ? 3 : 1;
  compiled.code.foresee(std::max(interpreted_seconds_,
                                 rows < 100 ? 0 : watch.seconds() / static_cast<double>(rows) * steps_left * passes));
}

void Sweeper::find_messages(std::size_t stretch) {
  const std::size_t room = runtime::round_up((stretch_rows_ + 1) * main_->step.message_size + 8, 8);
  messages_.resize(std::max(messages_.size(), room * (kept_.size() + 1)));
  stretch_messages_ = &messages_[room * std::min(stretch, kept_.size())];
}

double Sweeper::go_back(Compiled& compiled, std::span<const State> cells, std::size_t stretch, std::size_t rows) {
  find_messages(stretch);
  std::optional<double> unkept;
  std::optional<double>& kept = stretch < kept_.size() ? kept_[stretch] : unkept;
  if (kept && &compiled == main_.get()) return *kept;
  const std::span least = lanes_at(compiled.work, LeastBackward);
  std::ranges::fill(least,
                    load(compiled, checkpoints_[stretch], stretch_messages_ + rows * compiled.step.message_size));
  compiled.work[StepEvidence] = 0;
  if (is_safe(compiled, 1, least[0])) run(compiled, true, cells, rows, stretch * stretch_rows_, nullptr);
  kept = &compiled == main_.get() ? std::optional(std::ranges::min(least)) : std::nullopt;
  return std::ranges::min(least);
}

bool Sweeper::look_ahead(std::span<const State> cells, std::size_t rows) {
  const std::size_t size = main_->step.message_size;
  const std::size_t stretches = (rows + stretch_rows_ - 1) / stretch_rows_;
  if (const auto bytes = static_cast<double>(sizeof(double) * stretches * size); bytes > series_.memory)
    throw Error(Status::Limit, {},
                fmt::format("a sequence this long needs {}, past the limit that --memory sets; 'filter' needs none",
                            bytes_text(bytes)));
  checkpoints_.assign(stretches, std::vector<double>(size));
  std::vector<double> start(size);
  constexpr double most_kept_bytes = 4e8;
  const auto affordable =
      static_cast<std::size_t>(std::min(most_kept_bytes, series_.memory / 2) / sizeof(double)) / (stretch_rows_ * size);
  kept_.assign(std::min(checkpoints_.size(), affordable), std::nullopt);
  const auto sum_of_largest = [&](std::span<const double> logs) {
    double sum = 0;
    for (const auto& [first, count] : main_->step.parts) sum += std::ranges::max(logs.subspan(first, count));
    return sum;
  };
  whole_log_evidence_ = 0;
  const double later = std::exchange(steps_left, steps_left + static_cast<double>(rows));
  for (std::size_t stretch = checkpoints_.size(); stretch-- > 0;) {
    const std::size_t count = std::min(stretch_rows_, rows - stretch * stretch_rows_);
    const auto own = cells.subspan(stretch * stretch_rows_ * width_, count * width_);
    Compiled* used = main_.get();
    if (!is_safe(*used, 1, go_back(*used, own, stretch, count)))
      go_back(*(used = &in_logarithms()), own, stretch, count);
    whole_log_evidence_ += sum_of_largest(checkpoints_[stretch]) + used->work[StepEvidence];
    save(*used, stretch_messages_, stretch == 0 ? start : checkpoints_[stretch - 1]);
  }
  steps_left = later;
  for (const auto& [first, count] : main_->step.parts) whole_log_evidence_ += start[first];
  return std::ranges::all_of(main_->step.parts, [&](const auto& part) { return std::isfinite(start[part.first]); });
}

void Sweeper::restart(std::uint64_t key) {
  belief_.assign(main_->step.message_size, 0);
  last_states_.assign(series_.network.nodes.size(), 0);
  log_evidence_ = 0;
  steps_done_ = 0;
  runtime::seed_streams(random_, key);
}

const Sweeper::Compiled& Sweeper::go_forward(std::span<const State> cells, std::size_t rows, Stretch& out) {
  const auto attempt = [&](Compiled& compiled) {
    if (series_.job == Job::Counts) out.values.assign(compiled.step.value_size, 0);
    const double backward = looks_ahead(series_.job) ? go_back(compiled, cells, steps_done_ / stretch_rows_, rows) : 1;
    const std::span least = lanes_at(compiled.work, LeastForward);
    std::ranges::fill(least, load(compiled, belief_, &compiled.work[BeliefSlot]));
    compiled.work[StepEvidence] = 0;
    if (is_safe(compiled, least[0], backward)) run(compiled, false, cells, rows, steps_done_, &out);
    if (!is_safe(compiled, std::ranges::min(least), backward)) return false;
    if (series_.job < Job::Viterbi) save(compiled, &compiled.work[BeliefSlot], belief_);
    return true;
  };
  Compiled* used = main_.get();
  if (!attempt(*used)) attempt(*(used = &in_logarithms()));
  steps_done_ += rows;
  return *used;
}

double Sweeper::add_counts(std::span<const State> cells, std::size_t rows, std::span<double> counts) {
  restart();
  if (!look_ahead(cells, rows)) return -std::numeric_limits<double>::infinity();
  while (steps_done_ < rows) {
    const std::size_t count = std::min(stretch_rows_, rows - steps_done_);
    const Compiled& used = go_forward(cells.subspan(steps_done_ * width_, count * width_), count, sums_);
    for (const auto& [cell, place, weight] : used.step.counts) counts[place] += sums_.values[cell] * weight;
  }
  return whole_log_evidence_;
}

void Sweeper::read_numbers_again() {
  for (std::unique_ptr<Compiled>* compiled : {&main_, &logarithmic_}) {
    if (!*compiled) continue;
    StepProgram step = write_step_program(series_, is_scaled(**compiled) ? Arithmetic::Scaled : Arithmetic::Logarithms);
    if (step.program.functions == (*compiled)->step.program.functions &&
        step.constants.work_size == (*compiled)->step.constants.work_size) {
      (*compiled)->step = std::move(step);
    } else {
      *compiled = std::make_unique<Compiled>(std::move(step), engine_);
    }
  }
}

void Sweeper::advance(std::span<const State> cells, std::size_t rows, Stretch& out) {
  const bool decodes = series_.job >= Job::Viterbi;
  out.rows = rows;
  out.values.resize(rows * value_size());
  out.states.resize(decodes ? (rows + 1) * last_states_.size() : 0);
  if (decodes) std::ranges::copy(last_states_, out.states.begin());
  go_forward(cells, rows, out);
  if (decodes) std::ranges::copy(std::span(out.states).last(last_states_.size()), last_states_.begin());
  if (looks_ahead(series_.job)) return;
  for (std::size_t row = 0; row < rows; ++row) out.values[row * value_size()] += log_evidence_;
  log_evidence_ = out.values[(rows - 1) * value_size()];
}

}  // namespace qbn::temporal
