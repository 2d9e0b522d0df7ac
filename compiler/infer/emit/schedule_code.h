// Straight code for a Schedule, with each contraction written for its own shapes. Walking lists would cost more than
// the arithmetic of a small network or of a time step. A derived class says where states come from and answers go.
#pragma once

#include "compiler/infer/elimination/schedule.h"
#include "compiler/infer/emit/table_code.h"

namespace qbn::emitter {

using elimination::Problem;
using elimination::Schedule;
using elimination::TableId;

/// Makes every weight at most 1 and converts it to the arithmetic. Returns the least product that is not zero.
double prepare_values(Problem& problem, Arithmetic arithmetic);

class ScheduleCode {
 public:
  ScheduleCode(TableCode& tables, const Problem& problem, const Schedule& schedule, Value row)
      : b(tables.builder()), code(tables), problem(problem), schedule(schedule), row(row) {}
  ScheduleCode(const ScheduleCode&) = delete;
  ScheduleCode& operator=(const ScheduleCode&) = delete;
  virtual ~ScheduleCode() = default;

 protected:
  /// Writes the contractions that the results and the tables in `wanted` need. Those stay within reach of `view`.
  void write_contractions(std::span<const TableId> wanted, bool may_cut_into_pieces);
  View& view(TableId table);
  /// The state in one of the Problem's columns.
  Value column(std::size_t position);
  /// The state of a variable that is not eliminated.
  Value known_state(Variable variable);
  void write_certain_marginal(Variable variable);

  virtual Value load_column(std::size_t position) = 0;
  virtual std::pair<Buffer, Value> place_of_marginal(Variable variable) = 0;
  virtual View input(const Schedule::Table& table);
  /// Where an indicator starts in `reals`, given where it would among the constants.
  virtual Value indicator_start(Value /*state*/, Value usual) { return usual; }
  /// The order of a result's variables, if it matters.
  virtual const Scope* layout_of(TableId /*table*/) { return nullptr; }
  /// Writes the contraction that gives the result at this position.
  virtual void write_result(const Schedule::Contraction& step, std::size_t position);
  /// Values do not last from one function to the next.
  virtual void end_piece() {}

  runtime::Builder& b;
  TableCode& code;
  const Problem& problem;
  const Schedule& schedule;
  Value row;
  bool is_in_pieces = false;

 private:
  void contract(const Schedule::Contraction& step);
  void write_step(const Schedule::Contraction& step);
  void write_in_pieces(std::span<const TableId> wanted);

  std::vector<View> views_ = std::vector<View>(schedule.tables.size());
  std::vector<bool> needed_ = std::vector<bool>(views_.size());
  std::size_t results_done_ = 0;
  // These belong to the function that is being written.
  std::vector<bool> in_hand_ = std::vector<bool>(views_.size());
  std::vector<Value> columns_ = std::vector<Value>(problem.columns.size());
};

}  // namespace qbn::emitter
