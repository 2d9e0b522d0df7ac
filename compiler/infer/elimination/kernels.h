// The Program of exact inference. It is the same for every network: a plan is data that it walks,
// so compiling takes a few milliseconds once, and a row with a plan of its own still runs native.
//
// A contraction is three lists of offsets:
//
//     for each repeat:            (out, a, b)
//       for each group:           (out, a, b, first term, end of terms)
//         out = sum over terms:   (a, b)
//
// Dense tables share one list of terms among their groups; sparse ones list only what is not zero.
#pragma once

#include "compiler/support/underflow.h"
#include "runtime/program.h"

namespace qbn::elimination {

enum class Arithmetic : std::uint8_t {
  Scaled,      ///< Doubles, each table with a power of two of its own. It notices underflow.
  Logarithms,  ///< Slower to sum, but it cannot underflow, and maximising costs nothing extra.
};

/// Rows of a batch or, for a single case, neighbouring cells of the result.
constexpr int vector_lanes = 16;

/// How a step reads its operands.
enum class Kernel : std::uint8_t {
  Scalar,     ///< One cell at a time.
  Both,       ///< Each operand is a vector.
  Spread,     ///< `a` is a vector and `b` one number from the constants.
  Gathered,   ///< A group points to each lane's offset into either operand.
  Picked,     ///< As Gathered for `a`, and as Spread for `b`.
  Sliced,     ///< As Spread, but `a` is a constant, of which each row's evidence picks a slice.
  Normalise,  ///< Copies `b` cells of `a` to the answers.
  Finish,     ///< Writes the logarithm of `a` to the answers.
};
/// Added to a Kernel that takes the largest term and not the sum.
constexpr int maximising = 8;

/// The words of a step. Its lists follow each other, and a Sliced one ends with (column, stride) pairs.
/// A thread's part of a step has only some of the repeats, and puts the result's header elsewhere.
enum StepWord : std::uint8_t {
  KernelWord,
  Out,
  HeaderBefore,
  A,
  B,
  Repeats,
  RepeatsEnd,
  Groups,
  Slices,
  SlicesEnd,
  StepWords
};
constexpr int repeat_words = 3;
constexpr int group_words = 5;
constexpr int term_words = 2;

/// These precede each table. Its true values are those stored times Scale times 2^Exponent.
enum Header : std::uint8_t { Scale, Exponent, LeastPositive, HeaderCells };

/// The answers have a lane for each row, and the normalised results follow these.
enum AnswerSlot : std::uint8_t { LogEvidence, LeastProduct, AnswerSlots };

/// Buffers: steps, lists, constants, work, evidence, answers. `run` takes the first step's word and
/// the end. `rows` is 1 or `vector_lanes`; with 1, constants and work are the same buffer.
runtime::Program write_kernels(Arithmetic arithmetic, int rows);

}  // namespace qbn::elimination
