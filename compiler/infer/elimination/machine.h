// Runs Plans, and reads one row's answers out of the memory that they ran in.
#pragma once

#include <array>
#include <limits>
#include <optional>

#include "compiler/codegen/engine.h"
#include "compiler/infer/elimination/plan.h"
#include "runtime/parallel.h"

namespace qbn::elimination {

/// The kernels for each kind of plan, made when first needed. Threads share them.
class Kernels {
 public:
  explicit Kernels(Engine engine) : engine_(engine) {}

  /// `runs_left` is how many more plans of this size are expected on one thread, this one included.
  const Code& for_plan(const Plan& plan, double runs_left);
  [[nodiscard]] Engine engine() const { return engine_; }
  [[nodiscard]] bool any_native() const;
  [[nodiscard]] double compile_seconds() const;

 private:
  struct Slot {
    std::once_flag made;
    std::unique_ptr<Code> code;
    std::atomic<double> interpreted_seconds = 0;
  };

  Engine engine_;
  std::array<Slot, 4> slots_;
};

/// The `offered` ones, which may have been compiled already, if they are for that engine.
std::shared_ptr<Kernels> kernels_for(Engine engine, std::shared_ptr<Kernels> offered = {});

/// One thread's memory.
class Machine {
 public:
  /// A batch's evidence words, by column and then row; see SharedPlan.
  runtime::AlignedVector<std::int32_t> evidence;

  /// The threads share large steps, which changes no result.
  void run(const Plan& plan, const Code& code, int threads = 1);

  [[nodiscard]] bool underflowed(const Plan& plan, int row) const {
    return !(answers_[LeastProduct * plan.rows + row] >= least_safe_product);
  }
  [[nodiscard]] double log_evidence(const Plan& plan, int row) const {
    return answers_[row] + plan.problem.log_constant;
  }
  /// The row's first normalised result; the next is `plan.rows` further on.
  [[nodiscard]] const double* results(const Plan& plan, int row) const {
    return answers_.data() + AnswerSlots * plan.rows + row;
  }
  /// A table's stored number, which is a logarithm or lacks the table's scale.
  [[nodiscard]] double cell(const Plan& plan, TableId table, std::int32_t cell, int row) const {
    const Placement& placement = plan.placements[table];
    const std::int32_t place = placement.place_of(cell);
    if (place < 0) return plan.arithmetic == Arithmetic::Scaled ? 0 : -std::numeric_limits<double>::infinity();
    return placement.constant ? plan.constants[placement.offset + place]
                              : work_[placement.offset + static_cast<std::size_t>(place) * plan.rows + row];
  }

 private:
  void call(const Plan& plan, const Code& code, std::size_t first, std::size_t end);
  void share_step(const Plan& plan, const Code& code, std::size_t first, runtime::Team& team);

  runtime::UninitialisedVector<double> work_;
  runtime::AlignedVector<double> answers_;
  std::array<runtime::Caller, 4> callers_;
};

}  // namespace qbn::elimination
