// The Programs for one time step of a dynamic network, over its factored slice.
//
// A message is a table over the nodes that the next step depends on. Parts of the network that never
// meet each have their own, one after another. Forwards it is the belief; backwards it says how
// well each state explains the rest of the data.
#pragma once

#include <limits>

#include "compiler/infer/emit/table_code.h"

namespace qbn::temporal {

using elimination::Arithmetic;
using elimination::Scope;
using emitter::Constants;
using emitter::TableCode;
using emitter::View;
using runtime::Buffer;
using runtime::Value;

enum class Job : std::uint8_t { Filter, Evidence, Smooth, Counts, Viterbi, Samples };

constexpr bool looks_ahead(Job job) { return job >= Job::Smooth; }

struct Series {
  const Network& network;
  Job job;
  std::vector<NodeId> columns;
  std::vector<NodeId> targets;
  double memory;
  std::size_t widest = 64;  ///< Lanes. Fewer make less code, and 1 the least.
};

/// The first cells of the `work` buffer. The least positive cells of the messages have eight lanes.
enum WorkSlot : std::uint8_t { LogEvidence = 0, LeastForward = 8, LeastBackward = 16, BeliefSlot = 24 };

/// Buffers: words, reals, work, cells, messages, values, states, random. Row r of a stretch has its
/// evidence at row r of `cells` and its backward message at r + 1 of `messages`. It leaves the log
/// evidence and any marginals at row r of `values`, or its nodes at row r + 1 of `states`.
///
/// A cell below `unobserved`, by some distance, has a weight for each state at that place in `reals`,
/// after the constants.
///
/// Counts are added to cells of `values` that all rows share, and their log evidence comes from going backwards.
///
/// `forward` and `backward` take a range of rows of later slices, and `first_forward` and
/// `first_backward` do row 0 as the first slice. A static network has only `first_forward`.
struct StepProgram {
  runtime::Program program;
  Constants constants;
  std::size_t message_size = 0;
  std::vector<std::pair<std::size_t, std::size_t>> parts;  ///< Each one's place in a message, and its cells.
  std::size_t value_size = 0;
  /// The cell of `values`, times the weight, belongs to the count at that place.
  struct Count {
    std::size_t cell;
    std::int32_t place;
    double weight;
  };
  std::vector<Count> counts;
  /// No product of a slice's numbers is smaller, unless it is zero.
  double least_product = 1;
  /// What the first slice adds to its log evidence from outside the arithmetic.
  double log_constant = -std::numeric_limits<double>::infinity();
};

/// The one that it is done in unless it underflows.
constexpr Arithmetic arithmetic_of(Job job) {
  return job == Job::Viterbi ? Arithmetic::Logarithms : Arithmetic::Scaled;
}

StepProgram write_step_program(const Series& series, Arithmetic arithmetic);

}  // namespace qbn::temporal
