// Runs the step Programs along a sequence, a stretch of rows at a time.
//
// Filtering goes forwards in constant memory. The other jobs first go backwards, and then forwards so
// that answers come in order. If the backward messages are too many to keep, one is kept for each
// stretch and the rest are worked out again. Between stretches messages are logarithms, and a stretch
// in which a product could underflow is redone in logarithms throughout.
#pragma once

#include <array>
#include <optional>

#include "compiler/codegen/engine.h"
#include "compiler/infer/temporal/step_program.h"
#include "compiler/ir/findings.h"

namespace qbn::temporal {

struct Stretch {
  std::size_t rows = 0;
  /// For each row the log evidence so far, which only filtering gives, and then the marginals.
  runtime::UninitialisedVector<double> values;
  /// Every node's state at the step before the stretch, and then at each row.
  runtime::UninitialisedVector<State> states;
};

class Sweeper {
 public:
  Sweeper(Series series, Engine engine);

  [[nodiscard]] std::size_t stretch_rows() const { return stretch_rows_; }
  [[nodiscard]] std::size_t value_size() const { return main_->step.value_size; }
  /// A row's share of Stretch::states.
  [[nodiscard]] std::size_t slice_size() const { return series_.network.nodes.size(); }
  [[nodiscard]] const runtime::Program& program() const { return main_->step.program; }
  [[nodiscard]] Code& code() { return main_->code; }

  /// Before any forward pass over a sequence. `key` seeds its samples.
  void restart(std::uint64_t key = 0);
  /// Takes the whole sequence, a row of cells for each step; false if it is impossible.
  bool look_ahead(std::span<const State> cells, std::size_t rows);
  /// The next rows: any number up to `stretch_rows` when filtering, and otherwise that many or the rest.
  void advance(std::span<const State> cells, std::size_t rows, Stretch& out);

  /// For Job::Counts: adds a whole sequence's, and returns its log evidence, which is minus infinity if it is
  /// impossible.
  double add_counts(std::span<const State> cells, std::size_t rows, std::span<double> counts);
  /// After the network's numbers have changed. The code is kept if it would be the same.
  void read_numbers_again();

  /// Steps expected after those in hand, which helps `auto`.
  double steps_left = 0;
  /// Those of the cells in hand.
  const StateSets* sets = nullptr;

 private:
  struct Compiled {
    Compiled(StepProgram written, Engine engine);

    StepProgram step;
    Code code;
    runtime::Caller caller;
    runtime::AlignedVector<double> work;
  };

  Compiled& in_logarithms();
  [[nodiscard]] bool is_scaled(const Compiled& compiled) const {
    return &compiled == main_.get() && arithmetic_of(series_.job) == Arithmetic::Scaled;
  }
  /// The program that it took.
  const Compiled& go_forward(std::span<const State> cells, std::size_t rows, Stretch& out);
  void run(Compiled& compiled, bool backward, std::span<const State> cells, std::size_t rows, std::size_t first_step,
           Stretch* out);
  /// The cells as the Program takes them: with the switches, and with each set spelt out among the constants.
  std::span<const State> encode(Compiled& compiled, std::span<const State> cells, std::size_t rows,
                                std::size_t first_step);
  bool is_safe(const Compiled& compiled, double forward, double backward) const;
  /// Returns the least positive cell, or 0 if one is too small to hold.
  double load(const Compiled& compiled, std::span<const double> logs, double* message) const;
  void save(const Compiled& compiled, const double* message, std::span<double> logs) const;
  void find_messages(std::size_t stretch);
  double go_back(Compiled& compiled, std::span<const State> cells, std::size_t stretch, std::size_t rows);

  std::size_t width_;                         ///< Of the rows that are given.
  std::unique_ptr<const Switched> switched_;  ///< If there is evidence on single steps.
  Series series_;
  std::vector<State> encoded_;
  Engine engine_;
  std::unique_ptr<Compiled> main_;
  std::unique_ptr<Compiled> logarithmic_;  ///< Made if `main_` is scaled and ever underflows.
  std::size_t stretch_rows_;
  std::vector<double> belief_;
  double log_evidence_ = 0;
  double whole_log_evidence_ = 0;  ///< From looking ahead, for Job::Counts.
  Stretch sums_;
  std::size_t steps_done_ = 0;
  std::vector<std::vector<double>> checkpoints_;  ///< The message at the last row of each stretch.
  runtime::UninitialisedVector<double> messages_;
  /// For each stretch whose messages are kept as `main_` wrote them, their least positive cell.
  std::vector<std::optional<double>> kept_;
  double* stretch_messages_ = nullptr;
  std::vector<State> last_states_;
  std::array<std::int32_t, 4> random_{};
  double interpreted_seconds_ = 0;
};

}  // namespace qbn::temporal
