#include "runtime/builder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>
#include <utility>

namespace qbn::runtime {
namespace {

constexpr Type base_type{Element::I64, 1};
constexpr Type index_type{Element::I32, 1};

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(std::string("ill-typed program: ") + what);
}

/// The builder and the common type of some operands, as a Value with no id.
Value meet(std::initializer_list<Operand> operands) {
  Value common;
  for (const Operand& operand : operands) {
    const Value& value = operand.value();
    if (value.valid() && (!common.valid() || value.type.lanes > common.type.lanes)) common = value;
  }
  require(common.valid(), "only literals");
  return common;
}

Value binary(Op op, Operand a, Operand b) {
  const auto [builder, id, type] = meet({a, b});
  const bool compares = op == Op::Equal || op == Op::Less || op == Op::LessEqual;
  const Type result = compares ? Type{Element::Bool, type.lanes} : type;
  return builder->emit(op, result, {a.as(*builder, type), b.as(*builder, type)});
}

Value fold(Op op, Value a, int lanes) {
  require(a.type.lanes % lanes == 0, "uneven fold");
  return a.type.lanes == lanes ? a : a.builder->emit(op, {a.type.element, lanes}, {a});
}

/// Order does not matter to a minimum or maximum, so it takes the short way through wide pieces.
Value fold_in_stages(Op op, Value a, int lanes) {
  for (const int stage : {16, 8}) {
    if (lanes < stage && stage < a.type.lanes) a = fold(op, a, stage);
  }
  return fold(op, a, lanes);
}

}  // namespace

Value Operand::as(Builder& builder, Type type) const {
  if (value_.valid()) {
    require(value_.type.element == type.element, "mixed elements");
    return broadcast(value_, type.lanes);
  }
  if (type.element == Element::F64) {
    const double real = is_real_ ? real_ : static_cast<double>(integer_);
    return builder.emit(Op::Constant, type, {}, std::bit_cast<std::int64_t>(real));
  }
  require(!is_real_, "a real literal among integers");
  return builder.emit(Op::Constant, type, {},
                      type.element == Element::I32 ? static_cast<std::int32_t>(integer_) : integer_);
}

std::size_t Builder::include(const Program& other, const std::string& prefix, std::initializer_list<Buffer> buffers) {
  require(std::ranges::equal(buffers, other.buffers, {}, &Buffer::element, &BufferDeclaration::element),
          "other buffers");
  const std::size_t first = program_.functions.size();
  for (Function function : other.functions) {
    function.name.insert(0, prefix);
    for (Instruction& instruction : function.body) {
      if (instruction.buffer >= 0) instruction.buffer = buffers.begin()[instruction.buffer].id;
      if (instruction.op == Op::Call) instruction.immediate += static_cast<std::int64_t>(first);
    }
    program_.functions.push_back(std::move(function));
  }
  return first;
}

Buffer Builder::buffer(std::string name, Element element) {
  program_.buffers.push_back({std::move(name), element});
  return {static_cast<std::int32_t>(program_.buffers.size() - 1), element};
}

std::size_t Builder::define(std::string name, const std::function<void()>& body) {
  Function outer = std::exchange(open_, Function{std::move(name), {}});
  body();
  program_.functions.push_back(std::exchange(open_, std::move(outer)));
  return program_.functions.size() - 1;
}

void Builder::call(std::size_t function, std::initializer_list<Operand> arguments) {
  std::array<Value, 3> values;
  require(arguments.size() <= values.size(), "too many arguments");
  std::ranges::transform(arguments, values.begin(), [&](Operand each) { return each.as(*this, base_type); });
  emit(Op::Call, {}, {values[0], values[1], values[2]}, static_cast<std::int64_t>(function));
}

Value Builder::argument(int position) { return emit(Op::Argument, base_type, {}, position); }

Value Builder::iota(int lanes) {
  return lanes == 1 ? constant(0, index_type) : emit(Op::Iota, {Element::I32, lanes}, {});
}

Value Builder::load(Buffer from, Operand base, Operand index, int lanes) {
  return emit(Op::Load, {from.element, lanes}, {base.as(*this, base_type), index.as(*this, index_type)}, 0, from.id);
}

void Builder::store(Buffer to, Operand base, Operand index, Value value) {
  require(value.type.element == to.element, "stores another element");
  emit(Op::Store, value.type, {base.as(*this, base_type), index.as(*this, index_type), value}, 0, to.id);
}

Value Builder::gather(Buffer from, Operand base, Value indices, std::size_t bound) {
  require(indices.type.element == Element::I32, "indices are I32");
  if (indices.type.lanes == 1) return load(from, base, indices);
  if (bound == 1) return broadcast(load(from, base, 0), indices.type.lanes);
  return emit(Op::Gather, {from.element, indices.type.lanes}, {base.as(*this, base_type), indices},
              static_cast<std::int64_t>(bound), from.id);
}

void Builder::scatter(Buffer to, Operand base, Value indices, Value value) {
  require(indices.type == Type{Element::I32, value.type.lanes} && value.type.element == to.element, "scatter");
  emit(value.type.lanes == 1 ? Op::Store : Op::Scatter, value.type, {base.as(*this, base_type), indices, value}, 0,
       to.id);
}

Value Builder::variable(Value initial) { return emit(Op::Variable, initial.type, {initial}); }

void Builder::assign(Value variable, Operand value) {
  require(open_.body[variable.id].op == Op::Variable, "assigns to a value");
  emit(Op::Assign, variable.type, {variable, value.as(*this, variable.type)});
}

void Builder::loop(Operand begin, Operand end, std::int64_t step, const std::function<void(Value)>& body) {
  const Type type = begin.value().valid() || end.value().valid() ? meet({begin, end}).type : base_type;
  require(type == base_type || type == index_type, "loop bounds are scalar integers");
  Value bound = end.as(*this, type);
  // The bound is read once, even if the body assigns to it.
  if (open_.body[bound.id].op == Op::Variable) bound = variable(bound);
  body(emit(Op::Loop, type, {begin.as(*this, type), bound}, step));
  emit(Op::End, {}, {});
}

void Builder::when(Value condition, const std::function<void()>& body) {
  require(condition.type == Type{Element::Bool, 1}, "a condition is a scalar Bool");
  emit(Op::If, {}, {condition});
  body();
  emit(Op::End, {}, {});
}

Value Builder::emit(Op op, Type type, std::initializer_list<Value> operands, std::int64_t immediate,
                    std::int32_t buffer) {
  require(type.lanes == 1 || type.lanes == 8 || type.lanes % 16 == 0, "lane count");
  Instruction instruction{.op = op, .type = type, .buffer = buffer, .immediate = immediate};
  std::ranges::transform(operands, instruction.operands.begin(), &Value::id);
  open_.body.push_back(instruction);
  return {this, static_cast<ValueId>(open_.body.size() - 1), type};
}

Value operator+(Operand a, Operand b) { return binary(Op::Add, a, b); }
Value operator-(Operand a, Operand b) { return binary(Op::Subtract, a, b); }
Value operator*(Operand a, Operand b) { return binary(Op::Multiply, a, b); }
Value operator/(Operand a, Operand b) { return binary(Op::Divide, a, b); }
Value operator&(Operand a, Operand b) { return binary(Op::And, a, b); }
Value operator|(Operand a, Operand b) { return binary(Op::Or, a, b); }
Value operator^(Operand a, Operand b) { return binary(Op::Xor, a, b); }
Value operator<(Operand a, Operand b) { return binary(Op::Less, a, b); }
Value operator<=(Operand a, Operand b) { return binary(Op::LessEqual, a, b); }
Value operator!(Value a) { return a ^ 1; }
Value operator<<(Value a, int bits) { return a.builder->emit(Op::ShiftLeft, a.type, {a}, bits); }
Value operator>>(Value a, int bits) { return a.builder->emit(Op::ShiftRight, a.type, {a}, bits); }
Value equal(Operand a, Operand b) { return binary(Op::Equal, a, b); }
Value rotate(Value a, int bits) { return a.builder->emit(Op::Rotate, a.type, {a}, bits); }
Value min(Operand a, Operand b) { return binary(Op::Min, a, b); }
Value max(Operand a, Operand b) { return binary(Op::Max, a, b); }
Value floor(Value a) { return a.builder->emit(Op::Floor, a.type, {a}); }

Value fma(Operand a, Operand b, Operand c) {
  const auto [builder, id, type] = meet({a, b, c});
  return builder->emit(Op::Fma, type, {a.as(*builder, type), b.as(*builder, type), c.as(*builder, type)});
}

Value select(Value condition, Operand yes, Operand no) {
  require(condition.type.element == Element::Bool, "selects by a number");
  auto [builder, id, type] = meet({yes, no});
  type.lanes = std::max(type.lanes, condition.type.lanes);
  return builder->emit(Op::Select, type,
                       {broadcast(condition, type.lanes), yes.as(*builder, type), no.as(*builder, type)});
}

Value convert(Value a, Element to) {
  require(to != Element::Bool, "converts to Bool");
  return a.type.element == to ? a : a.builder->emit(Op::Convert, {to, a.type.lanes}, {a});
}

Value bitcast(Value a, Element to) {
  require(size_of(a.type.element) == 8 && size_of(to) == 8, "bitcast");
  return a.builder->emit(Op::Bitcast, {to, a.type.lanes}, {a});
}

Value broadcast(Value a, int lanes) {
  if (a.type.lanes == lanes) return a;
  require(a.type.lanes == 1, "mixed widths");
  return a.builder->emit(Op::Broadcast, {a.type.element, lanes}, {a});
}

Value fold_add(Value a, int lanes) { return fold(Op::FoldAdd, a, lanes); }
Value fold_min(Value a, int lanes) { return fold_in_stages(Op::FoldMin, a, lanes); }
Value fold_max(Value a, int lanes) { return fold_in_stages(Op::FoldMax, a, lanes); }

Value argmax(Value a) { return fold_min(select(equal(a, fold_max(a)), a.builder->iota(a.type.lanes), a.type.lanes)); }

}  // namespace qbn::runtime
