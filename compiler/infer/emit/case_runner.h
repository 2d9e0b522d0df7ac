// Runs a CaseProgram in this process.
#pragma once

#include "compiler/codegen/engine.h"
#include "compiler/infer/emit/case_program.h"

namespace qbn::emitter {

class CaseRunner {
 public:
  CaseRunner(CaseProgram written, Engine engine);

  /// One thread's, or one stream's.
  struct Room {
    runtime::AlignedVector<double> workspace;
    std::vector<double> memory;
    runtime::Caller caller;
    double log_evidence = 0;  ///< Of the last row.
  };

  [[nodiscard]] Room make_room() const;
  Status run(const State* inputs, double* outputs, Room& room);
  [[nodiscard]] std::size_t output_size() const { return written_.output_size; }

 private:
  CaseProgram written_;
  Code code_;
  std::atomic<double> interpreted_seconds_ = 0;
};

}  // namespace qbn::emitter
