#include "compiler/infer/emit/case_runner.h"

#include <optional>

#include "compiler/support/stopwatch.h"

namespace qbn::emitter {

CaseRunner::CaseRunner(CaseProgram written, Engine engine)
    : written_(std::move(written)), code_(engine, [this](bool) { return written_.program; }, {"rows"}, 10) {}

CaseRunner::Room CaseRunner::make_room() const {
  return {runtime::AlignedVector<double>(written_.workspace_size), std::vector<double>(written_.memory_size)};
}

Status CaseRunner::run(const State* inputs, double* outputs, Room& room) {
  const std::optional<Stopwatch> watch = code_.undecided() ? std::optional(Stopwatch()) : std::nullopt;
  const auto part = [&](BufferId buffer) { return &room.workspace[written_.offsets.at(buffer - Work)]; };
  const auto constant = [&](BufferId buffer) { return written_.constant(buffer).data(); };
  std::int32_t status = 0;
  code_.call(room.caller, 0,
             {inputs, outputs, &status, room.memory.data(), &status, part(Work), part(Values), part(Cells),
              constant(ScaledWords), constant(ScaledReals), constant(LogWords), constant(LogReals)},
             {1, 0});
  room.log_evidence = *part(Values);
  if (watch) code_.foresee(interpreted_seconds_ += watch->seconds());
  return static_cast<Status>(status);
}

}  // namespace qbn::emitter
