// The kernel IR. A Program is a few functions over named buffers that the caller owns. Values are
// typed vectors of lanes, control flow is structured, and nothing here knows of networks.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace qbn::runtime {

enum class Element : std::uint8_t { Bool, I32, I64, F64 };

/// Bytes of one element in a buffer. Bool never lives in a buffer.
constexpr std::size_t size_of(Element element) { return element == Element::I64 || element == Element::F64 ? 8 : 4; }

/// `lanes` is 1, 8 or a multiple of 16. Each engine maps that to the registers it has.
struct Type {
  Element element = Element::I64;
  int lanes = 1;
  friend bool operator==(Type, Type) = default;
};

// Operands are a, b and c, in that order. Integers wrap; floating point follows IEEE 754 exactly.
#define QBN_OPS(X)                                                                        \
  X(Constant)   /* the immediate's bits, in every lane */                                 \
  X(Argument)   /* the function's I64 argument number `immediate` */                      \
  X(Iota)       /* 0, 1, 2, ... as I32 */                                                 \
  X(Broadcast)  /* scalar a in every lane */                                              \
  X(Convert)    /* the same number in another element type; reals are truncated */        \
  X(Bitcast)    /* the same bits, between I64 and F64 */                                  \
  X(Add)        /* a + b */                                                               \
  X(Subtract)   /* a - b */                                                               \
  X(Multiply)   /* a * b */                                                               \
  X(Divide)     /* a / b, on F64 */                                                       \
  X(Min)        /* a < b ? a : b */                                                       \
  X(Max)        /* a > b ? a : b */                                                       \
  X(Fma)        /* a * b + c, rounded once */                                             \
  X(Floor)      /* on F64 */                                                              \
  X(And)        /* bitwise, on Bool and integers */                                       \
  X(Or)         /* likewise */                                                            \
  X(Xor)        /* likewise */                                                            \
  X(ShiftLeft)  /* a by `immediate` bits */                                               \
  X(ShiftRight) /* likewise, filling with zeros */                                        \
  X(Rotate)     /* a to the left by `immediate` bits */                                   \
  X(Equal)      /* a == b */                                                              \
  X(Less)       /* a < b, signed */                                                       \
  X(LessEqual)  /* a <= b, signed */                                                      \
  X(Select)     /* a ? b : c */                                                           \
  X(FoldAdd)    /* cuts a into pieces as wide as the result, and adds them in order */    \
  X(FoldMin)    /* likewise */                                                            \
  X(FoldMax)    /* likewise */                                                            \
  X(Load)       /* buffer[a + b + lane], with scalars a: I64 and b: I32 */                \
  X(Store)      /* buffer[a + b + lane] = c */                                            \
  X(Gather)     /* buffer[a + b[lane]]; an immediate above 0 promises b < immediate */    \
  X(Scatter)    /* buffer[a + b[lane]] = c[lane], lowest lane first */                    \
  X(Variable)   /* starts as a; as an operand it gives what was last assigned */          \
  X(Assign)     /* variable a = b */                                                      \
  X(Loop)       /* counts from a while below b, in steps of `immediate`, until its End */ \
  X(If)         /* runs until its End if the scalar a holds */                            \
  X(End)        /* closes the innermost Loop or If */                                     \
  X(Call)       /* the earlier function number `immediate`, with arguments a, b, c */

enum class Op : std::uint8_t {
#define QBN_OP_NAME(name) name,
  QBN_OPS(QBN_OP_NAME)
#undef QBN_OP_NAME
};

/// A value is named by the position of the instruction that makes it.
using ValueId = std::int32_t;
constexpr ValueId no_value = -1;

/// A bounded Gather may read its table in whole registers, so this many elements must follow it.
constexpr std::size_t table_padding = 16;

struct Instruction {
  Op op = Op::Constant;
  Type type;  ///< Of the result, or of what is stored or assigned.
  std::array<ValueId, 3> operands{no_value, no_value, no_value};
  std::int32_t buffer = -1;
  std::int64_t immediate = 0;
  friend bool operator==(const Instruction&, const Instruction&) = default;
};

constexpr bool has_result(Op op) {
  return op != Op::Store && op != Op::Scatter && op != Op::Assign && op != Op::If && op != Op::End && op != Op::Call;
}

struct Function {
  std::string name;
  std::vector<Instruction> body;
  friend bool operator==(const Function&, const Function&) = default;
};

struct BufferDeclaration {
  std::string name;
  Element element = Element::F64;
};

struct Program {
  std::vector<BufferDeclaration> buffers;
  std::vector<Function> functions;

  [[nodiscard]] std::size_t instruction_count() const;
  /// The position of the function of that name, which must exist.
  [[nodiscard]] std::size_t function(const std::string& name) const;
};

std::string to_text(const Program& program);

}  // namespace qbn::runtime
