// Writes Programs as ordinary C++ expressions. Scalars and literals widen to meet a vector; any
// other mismatch of types is a fault in the planner and throws std::logic_error.
#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>

#include "runtime/program.h"

namespace qbn::runtime {

class Builder;

struct Value {
  Builder* builder = nullptr;
  ValueId id = no_value;
  Type type;

  [[nodiscard]] bool valid() const { return builder != nullptr; }
};

/// A Value, or a literal that takes the type of the values beside it.
class Operand {
 public:
  Operand(Value value) : value_(value) {}
  Operand(double real) : real_(real), is_real_(true) {}
  template <class Integer>
    requires std::integral<Integer> || std::is_enum_v<Integer>
  Operand(Integer integer) : integer_(static_cast<std::int64_t>(integer)) {}

  [[nodiscard]] const Value& value() const { return value_; }
  [[nodiscard]] Value as(Builder& builder, Type type) const;

 private:
  Value value_;
  std::int64_t integer_ = 0;
  double real_ = 0;
  bool is_real_ = false;
};

struct Buffer {
  std::int32_t id = -1;
  Element element = Element::F64;
};

class Builder {
 public:
  Buffer buffer(std::string name, Element element);

  /// Adds the function that `body` writes and returns its position. Definitions may nest: the
  /// inner one comes first in the Program, so the outer one may call it.
  std::size_t define(std::string name, const std::function<void()>& body);
  void call(std::size_t function, std::initializer_list<Operand> arguments = {});
  /// Adds another Program's functions under a prefix, with these for its buffers. Returns where they start.
  std::size_t include(const Program& other, const std::string& prefix, std::initializer_list<Buffer> buffers);
  Value argument(int position);
  /// Instructions so far in the function being defined.
  [[nodiscard]] std::size_t size() const { return open_.body.size(); }
  Program finish() { return std::move(program_); }

  Value constant(Operand literal, Type type) { return literal.as(*this, type); }
  Value iota(int lanes);

  Value load(Buffer from, Operand base, Operand index, int lanes = 1);
  void store(Buffer to, Operand base, Operand index, Value value);
  /// A `bound` on the indices lets the JIT hold a small table in registers; see `table_padding`.
  Value gather(Buffer from, Operand base, Value indices, std::size_t bound = 0);
  void scatter(Buffer to, Operand base, Value indices, Value value);

  Value variable(Value initial);
  void assign(Value variable, Operand value);
  /// The counter has the type of whichever bound is a Value, or I64.
  void loop(Operand begin, Operand end, std::int64_t step, const std::function<void(Value)>& body);
  void when(Value condition, const std::function<void()>& body);

  Value emit(Op op, Type type, std::initializer_list<Value> operands, std::int64_t immediate = 0,
             std::int32_t buffer = -1);

 private:
  Program program_;
  Function open_;
};

Value operator+(Operand a, Operand b);
Value operator-(Operand a, Operand b);
Value operator*(Operand a, Operand b);
Value operator/(Operand a, Operand b);
Value operator&(Operand a, Operand b);
Value operator|(Operand a, Operand b);
Value operator^(Operand a, Operand b);
Value operator<(Operand a, Operand b);
Value operator<=(Operand a, Operand b);
Value operator!(Value a);
Value operator<<(Value a, int bits);
Value operator>>(Value a, int bits);
Value equal(Operand a, Operand b);
Value rotate(Value a, int bits);
Value min(Operand a, Operand b);
Value max(Operand a, Operand b);
Value fma(Operand a, Operand b, Operand c);
Value floor(Value a);
/// At least one of the two choices is a Value.
Value select(Value condition, Operand yes, Operand no);
Value convert(Value a, Element to);
Value bitcast(Value a, Element to);
Value broadcast(Value a, int lanes);
Value fold_add(Value a, int lanes = 1);
Value fold_min(Value a, int lanes = 1);
Value fold_max(Value a, int lanes = 1);
/// The first lane that holds the largest value, as a scalar I32.
Value argmax(Value a);

}  // namespace qbn::runtime
