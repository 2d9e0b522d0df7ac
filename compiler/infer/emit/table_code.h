// Code for operations on tables whose shapes are known. A step of a time series is too short to
// walk lists as infer/elimination/kernels.h does: here small tables live in registers, large ones get loops with
// constant strides, and each constant is laid out anew for the loop that reads it.
#pragma once

#include <array>
#include <functional>
#include <map>

#include "compiler/infer/elimination/problem.h"
#include "compiler/infer/elimination/semiring.h"
#include "runtime/memory.h"

namespace qbn::emitter {

using elimination::Arithmetic;
using elimination::Scope;
using runtime::Buffer;
using runtime::Value;

/// What the code reads besides its arguments, and how much room it needs.
struct Constants {
  runtime::AlignedVector<std::int32_t> words;
  runtime::AlignedVector<double> reals;
  std::size_t work_size = 0;
};

struct View {
  Scope scope;
  std::vector<std::int64_t> strides;
  Buffer buffer;
  Value base;                ///< Not valid while the table is only in `cells`.
  std::vector<Value> cells;  ///< A small table in registers.
  std::int64_t offset = 0;   ///< The base, if it has been given room in the work buffer.

  /// For a constant: all its numbers, and the variables whose states pick a slice of them.
  struct Slice {
    Value state;
    State size;
    std::int64_t stride;
  };
  std::span<const double> constant;
  std::vector<Slice> slices;

  [[nodiscard]] std::int64_t stride(Variable variable) const;
};

class TableCode {
 public:
  TableCode(runtime::Builder& builder, Arithmetic arithmetic, Constants& constants, std::size_t widest);

  [[nodiscard]] runtime::Builder& builder() const { return b_; }
  [[nodiscard]] bool scaled() const { return arithmetic_ == Arithmetic::Scaled; }

  /// Each variable's number of states, from now on.
  void use_sizes(std::span<const State> sizes) { sizes_ = sizes; }

  /// A table in memory with its last variable fastest, and room after it to fill a vector.
  [[nodiscard]] View at(Scope scope, Buffer buffer, Value base) const;
  /// Gives a table a place in memory if it has none.
  void store(View& view);

  /// Where a result is merged into what is there, instead of becoming a table of its own.
  struct Sink {
    Buffer buffer;
    Value base;
    std::function<Value(Value old, Value cell)> merge;
  };

  /// With a `layout`, the result's variables are in that order.
  View contract(View& a, View& b, const Scope& eliminated, bool maximises, const Scope* layout = nullptr,
                const Sink* sink = nullptr);
  Value cell(View& view, std::int64_t offset);

  /// Copies a result of `contract` and returns what it was divided by, a logarithm if the table
  /// holds those. With `exponentiate`, logarithms become probabilities.
  Value normalise(View& table, Buffer to, Value base, bool exponentiate = false);
  void copy(View& table, Buffer to, Value base);
  /// Normalises a table of probabilities in place, but only once it has grown faint. That keeps a
  /// division out of the chain of operations that each step waits for.
  void refresh(View& table, const std::function<void(Value divisor)>& on_rescaling);
  /// At most 1, in as many lanes as is quickest.
  Value least_positive(View& table);

  /// Chooses states for `eliminated`, given those of the other variables: the best ones, or with a
  /// valid `uniform` a random draw.
  void choose(View& a, View& b, const Scope& eliminated, Value uniform, std::map<Variable, Value>& states);

  Value integer(std::int64_t value) { return b_.constant(value, {runtime::Element::I64, 1}); }
  template <class T>
  std::size_t add_constants(const std::vector<T>& values) {
    auto& all = std::get<runtime::AlignedVector<T>&>(std::tie(constants_.words, constants_.reals));
    const std::size_t start = all.size();
    all.insert(all.end(), values.begin(), values.end());
    all.resize(runtime::round_up(all.size() + 1, 8));
    return start;
  }

  const Buffer words;
  const Buffer reals;
  const Buffer work;
  std::size_t pieces = 0;  ///< Functions that long schedules have been cut into.

 private:
  using Bases = std::array<Value, 3>;  ///< Of the result and the two operands.
  using Views = std::array<const View*, 3>;

  [[nodiscard]] std::size_t cells_of(std::span<const Variable> scope) const;
  [[nodiscard]] std::vector<std::int32_t> offsets_of(std::span<const Variable> scope, const View& view) const;
  [[nodiscard]] std::size_t run_length(const Scope& order, const View& a, const View& b) const;
  [[nodiscard]] int lanes_for(const View& table) const;
  /// The last vector steps back to end with the table; with `once`, its repeated lanes are emptied.
  void each_vector(View& table, bool once, const std::function<void(Value position, Value cells)>& body);
  using Operation = Value (*)(runtime::Operand, runtime::Operand);
  Value reduce(View& table, Operation operation, const std::function<Value(Value)>& term);
  void allocate(View& view, std::size_t cells);
  /// Loops over the variables, and gives `body` each table's position.
  void for_each(std::span<const Variable> scope, const Views& views, const Bases& bases,
                const std::function<void(const Bases&)>& body);

  // contraction_code.cpp
  void unrolled(View& out, View& a, View& b, const Scope& eliminated, bool maximises);
  bool sparse(View& out, View& a, View& b, const Scope& eliminated, bool maximises);
  void looped(View& out, View a, View b, const Scope& eliminated, bool maximises, const Sink* sink);
  void lay_out_anew(View& view, const Scope& order);

  runtime::Builder& b_;
  Arithmetic arithmetic_;
  Constants& constants_;
  std::size_t widest_;
  std::span<const State> sizes_;
};

}  // namespace qbn::emitter
