// The code for one part of one slice, in one direction.
#pragma once

#include <map>

#include "compiler/infer/temporal/slice_plan.h"

namespace qbn::temporal {

/// What all the code of a StepProgram shares.
struct StepCode {
  StepCode(const Series& series, Arithmetic arithmetic, StepProgram& out)
      : series(series), arithmetic(arithmetic), out(out), tables(b, arithmetic, out.constants, series.widest) {}

  const Series& series;
  Arithmetic arithmetic;
  StepProgram& out;
  runtime::Builder b;
  TableCode tables;
  Buffer cells = b.buffer("cells", runtime::Element::I32);
  Buffer values = b.buffer("values", runtime::Element::F64);
  Buffer messages = b.buffer("messages", runtime::Element::F64);
  Buffer states = b.buffer("states", runtime::Element::I32);
  Buffer random = b.buffer("random", runtime::Element::I32);
  std::map<std::uint32_t, std::size_t> value_places;
  std::map<std::size_t, std::vector<Value>> registers;  ///< By a part's place, inside a loop over rows.

  [[nodiscard]] bool scaled() const { return arithmetic == Arithmetic::Scaled; }
  Value cell(Value row, std::size_t column) { return b.load(cells, row * series.columns.size(), column); }
  /// Where a part's message is before a row is done.
  [[nodiscard]] std::pair<Buffer, Value> message_before(bool backward, Value row, std::size_t place) {
    if (backward) return {messages, (row + 1) * out.message_size + place};
    return {tables.work, tables.integer(static_cast<std::int64_t>(BeliefSlot + place))};
  }
};

/// `place` is the part's in the messages.
void write_part(StepCode& step, const Part& part, const SlicePlan& plan, Pass pass, Value row, std::size_t place);

}  // namespace qbn::temporal
