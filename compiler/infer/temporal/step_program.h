// The Programs for one time step of a dynamic network, over its factored slice.
//
// A message is a table over the nodes that the next step depends on. Parts of the network that never
// meet each have their own, one after another. Forwards it is the belief; backwards it says how
// well each state explains the rest of the data.
#pragma once

#include "compiler/infer/emit/case_program.h"

namespace qbn::temporal {

using elimination::Arithmetic;
using elimination::Scope;
using emitter::WorkSlot;
using enum emitter::WorkSlot;
using emitter::TableCode;
using emitter::View;
using runtime::Buffer;
using runtime::Value;

enum class Job : std::uint8_t { Filter, Evidence, Smooth, Counts, Viterbi, Samples };

constexpr bool looks_ahead(Job job) { return job >= Job::Smooth; }

/// The memory that a cell of a step takes. Each pass has its own tables and its own copy of the constants.
constexpr double bytes_per_cell = 100;

struct Series {
  const Network& network;
  Job job;
  std::vector<NodeId> columns;
  std::vector<NodeId> targets;
  double memory;
  std::size_t widest = 64;  ///< Lanes. Fewer make less code, and 1 the least.
};

/// Buffers: words, reals, work, cells, values, messages, states, random. Row r of a stretch has its
/// evidence at row r of `cells` and its backward message at r + 1 of `messages`. It leaves the log
/// evidence and any marginals at row r of `values`, or its nodes at row r + 1 of `states`.
///
/// A cell below `unobserved`, by some distance, has a weight for each state at that place in `reals`,
/// after the constants.
///
/// Counts are added to cells of `values` that all rows share, and their log evidence comes from going backwards.
///
/// `forward` and `backward` take a range of rows of later slices, and `first_forward` and
/// `first_backward` do row 0 as the first slice.
struct StepProgram : emitter::CaseCode {
  /// The cell of `values`, times the weight, belongs to the count at that place.
  struct Count {
    std::size_t cell;
    std::int32_t place;
    double weight;
  };
  std::vector<Count> counts;
};

/// The one that it is done in unless it underflows.
constexpr Arithmetic arithmetic_of(Job job) {
  return job == Job::Viterbi ? Arithmetic::Logarithms : Arithmetic::Scaled;
}

StepProgram write_step_program(const Series& series, Arithmetic arithmetic);

/// For Job::Filter, a step at a time.
emitter::CaseProgram write_filter_program(const Series& series);

}  // namespace qbn::temporal
