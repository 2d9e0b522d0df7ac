// The code that walks a circuit. It is the same for every circuit, which is data to it.
#pragma once

#include <map>
#include <optional>

#include "compiler/codegen/engine.h"
#include "runtime/builder.h"

namespace qbn::circuit {

enum class Semiring : std::uint8_t {
  Possible,  ///< Bits.
  Count,     ///< 64-bit integers, for a circuit whose count without evidence fits in them.
  Sum,       ///< Logarithms of probabilities.
  Best,      ///< Likewise, with outer ORs taking the largest.
};

/// Where the Circuit's vectors are, and each gate's lanes. A gate's flow says whether some solution passes
/// through it, or how probable that is.
struct WalkArrays {
  struct Array {
    runtime::Buffer buffer;
    std::size_t start = 0;
  };
  Array kinds;
  Array starts;
  Array children;
  Array values;
  Array flows;
};

/// Defines `forward`, which finds the values from those of the leaves, and then `backward`, which passes the
/// flows down. Each takes the number of gates. Returns the position of the first.
std::size_t define_walk(runtime::Builder& b, Semiring semiring, int lanes, const WalkArrays& arrays);

/// With a buffer for each array.
runtime::Program write_walk(Semiring semiring, int lanes);

/// Their code, each made when first needed. Threads share it.
class Walks {
 public:
  explicit Walks(Engine engine) : engine_(engine) {}

  Code& code_for(Semiring semiring, int lanes);
  [[nodiscard]] bool any_native() const;
  [[nodiscard]] double compile_seconds() const;
  /// One that has been asked for, if any has.
  [[nodiscard]] std::optional<runtime::Program> program() const;

 private:
  Engine engine_;
  std::mutex mutex_;
  std::map<std::pair<Semiring, int>, Code> codes_;
};

}  // namespace qbn::circuit
