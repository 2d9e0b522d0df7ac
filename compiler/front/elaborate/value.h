// What an expression evaluates to while a model is being built: a constant, a formula over nodes,
// or a piece of a distribution. A Value is immutable and cheap to copy.
#pragma once

#include <variant>

#include "compiler/ir/law.h"
#include "compiler/ir/probabilities.h"

namespace qbn::elaborate {

struct Scope;
struct Family;
struct List;
struct Record;
struct Weighted;
struct Causes;
struct PatternTable;
struct Choice;
struct Open;
struct LawCall;

enum class Sort : std::uint8_t { Truth, Number, Symbol };

struct StateType {
  DomainPtr domain;
  StateValues codes;  ///< What each state counts as in a formula.
  StateOfValue state_of;
  Sort sort;  ///< Symbol if any state is one.
};
using TypePtr = const StateType*;  ///< Types owns them.

struct Symbol {
  std::string_view name;
  double code = 0;
  /// Set for a bare name that nothing declares, which may well be a typing mistake.
  const Scope* undeclared_in = nullptr;
};

/// Symbols count as numbers from here on. That is above 2^53, so no numeric state can equal one.
constexpr double first_symbol_code = 0x1p60;
constexpr double symbol_code_step = 0x1p8;

struct Any {};  ///< `any` or `_`
struct Uniform {};

struct Range {
  std::int64_t low;
  std::int64_t high;
};

struct Formula {
  ExprPtr expr;
  Sort sort = Sort::Number;
  TypePtr type;           ///< Set if the formula is just a node.
  std::string_view name;  ///< That node's, or else any label of a condition.
};

/// One use of a sub-network.
struct Instance {
  const Scope* scope;
  std::string_view name;
};

template <class T>
using Shared = std::shared_ptr<const T>;

struct Value {
  std::variant<double, bool, Symbol, Any, Uniform, Range, Formula, Instance, TypePtr, Shared<List>, Shared<Record>,
               Shared<Weighted>, Shared<Causes>, Shared<PatternTable>, Shared<Choice>, Shared<Open>, Shared<LawCall>>
      data;
  Location location;

  /// Null if it is something else.
  template <class T>
  [[nodiscard]] const T* as() const {
    if constexpr (std::is_constructible_v<decltype(data), std::in_place_type_t<Shared<T>>>) {
      const auto* shared = std::get_if<Shared<T>>(&data);
      return shared == nullptr ? nullptr : shared->get();
    } else {
      return std::get_if<T>(&data);
    }
  }

  template <class T>
  [[nodiscard]] bool is() const {
    return as<T>() != nullptr;
  }
};

struct List {
  std::vector<Value> items;
  bool is_set = false;
  Family* family = nullptr;       ///< The indexed nodes that it lists, so that their indices still work.
  bool is_earlier = false;        ///< It lists them one step earlier.
  mutable bool is_named = false;  ///< Nothing in it is left for `name_unknowns`.
};

struct Record {
  struct Entry {
    std::string spelling;
    Value key;
    Value value;
  };
  std::vector<Entry> entries;
  mutable bool is_named = false;  ///< As in List.
  mutable DomainPtr fields;       ///< The spellings, indexed when the first is looked up.
  bool is_fixed = false;          ///< A distribution that refitting leaves alone.
};

struct Weighted {
  Value parent;
  Value weight;
};

/// A call of `or`, `gate` or `noisy_max`.
struct Causes {
  NoisyMax::Kind kind;
  std::vector<Weighted> inputs;
  std::size_t upstreams = 0;  ///< How many of a gate's inputs come before `unless`.
};

/// A call such as `normal(170, 9)`. Its parameters may depend on nodes.
struct LawCall {
  Law::Kind kind;
  std::vector<Value> parameters;
};

struct PatternTable {
  std::vector<NodeId> parents;
  std::vector<std::vector<std::int32_t>> layers;
  std::vector<Value> outcomes;
  std::vector<Location> statements;  ///< As in Table.
};

/// A conditional that only the nodes can decide, between things that are no formulas.
struct Choice {
  ExprPtr condition;
  Value yes;
  Value no;
  std::uint64_t size = 1;  ///< As in Expr.
};

/// A number to learn.
struct Open {
  Unknown number;
  double written = 0;  ///< When refitting: the value that it had, and the constant that holds it.
  Location holder;

  [[nodiscard]] Open transformed(double scale, double shift) const {
    return {{number.name, number.offset * scale + shift, number.slope * scale}, written * scale + shift, holder};
  }
};

template <class T>
Value share(T content, Location location) {
  return {std::make_shared<const T>(std::move(content)), location};
}

/// Says that `value` is not the `wanted` kind of thing.
[[noreturn]] void mismatch(const Value& value, std::string_view wanted);

bool is_constant_scalar(const Value& value);
bool is_collection(const Value& value);
/// A state's name: "3", "true" or the symbol.
std::string spelling_of(const Value& value);
/// For messages: "the number 3", "a list".
std::string describe(const Value& value);

/// What a constant counts as in a formula.
double code_of(const Value& value);
double to_number(const Value& value);
std::int64_t to_integer(const Value& value);
bool to_truth(const Value& value);
Formula to_formula(const Value& value);
ExprPtr to_arithmetic(const Value& value);
ExprPtr to_condition(const Value& value);
/// A formula, or the constant that it has come down to.
Value from_expr(ExprPtr expr, Sort sort, Location location);

std::size_t length_of(const Value& collection);
Value item_of(const Value& collection, std::size_t position);
std::vector<Value> items_of(const Value& collection);
/// Appends the value or, at any depth, the items of a collection.
void flatten(const Value& value, std::vector<Value>& items);

/// The state of `type` that a constant stands for. `owner` names whose type it is.
State state_in(const StateType& type, const Value& value, std::string_view owner);

}  // namespace qbn::elaborate
