#include "compiler/infer/elimination/kernels.h"

#include <array>
#include <functional>
#include <limits>
#include <numbers>

#include "compiler/infer/elimination/semiring.h"
#include "runtime/math.h"

namespace qbn::elimination {
namespace {

using runtime::Buffer;
using runtime::Element;
using runtime::Value;

constexpr double infinity = std::numeric_limits<double>::infinity();

class KernelWriter {
 public:
  KernelWriter(Arithmetic arithmetic, int rows)
      : arithmetic_(arithmetic), scaled_(arithmetic == Arithmetic::Scaled), rows_(rows) {}

  runtime::Program write() {
    using enum Kernel;
    std::vector<std::pair<int, std::size_t>> kernels;
    const auto add = [&](const std::string& name, int code, const std::function<void()>& body) {
      kernels.emplace_back(code, b_.define(name, [&] {
        step_ = b_.argument(0);
        body();
      }));
    };
    constexpr std::array names{"scalar", "both", "spread", "gathered", "picked", "sliced"};
    for (const Kernel kernel :
         rows_ == 1 ? std::vector{Scalar, Both, Spread, Gathered, Picked} : std::vector{Both, Spread, Sliced}) {
      const int code = static_cast<int>(kernel);
      add(std::string("sum_") + names.at(code), code, [&] { contract(kernel, false); });
      if (!scaled_) add(std::string("max_") + names.at(code), code + maximising, [&] { contract(kernel, true); });
    }
    add("normalise", static_cast<int>(Normalise), [&] { normalise(); });
    add("finish", static_cast<int>(Finish), [&] { finish(); });
    b_.define("run", [&] {
      b_.loop(b_.argument(0), b_.argument(1), StepWords, [&](Value step) {
        const Value code = b_.load(steps_, step, KernelWord);
        for (const auto& [kernel, function] : kernels)
          b_.when(equal(code, kernel), [&, f = function] { b_.call(f, {step}); });
      });
    });
    return b_.finish();
  }

 private:
  Value word(StepWord which) { return convert(b_.load(steps_, step_, static_cast<int>(which)), Element::I64); }
  Value list(Value at, int index) { return convert(b_.load(lists_, at, index), Element::I64); }
  Value real(double value, int lanes) { return b_.constant(value, {Element::F64, lanes}); }

  Value header(Value table, Header which, bool constant = false) {
    const int width = constant ? 1 : rows_;
    return b_.load(constant ? constants_ : work_, table, (static_cast<int>(which) - HeaderCells) * width, width);
  }

  /// Each row's offset into a sliced table.
  Value slice_offsets() {
    const Value offsets = b_.variable(b_.constant(0, {Element::I32, rows_}));
    b_.loop(word(Slices), word(SlicesEnd), 2, [&](Value slice) {
      b_.assign(offsets, offsets + b_.load(evidence_, list(slice, 0) * rows_, 0, rows_) * b_.load(lists_, slice, 1));
    });
    return offsets;
  }

  void contract(Kernel kernel, bool maximises) {
    const int lanes = kernel == Kernel::Scalar ? 1 : vector_lanes;
    const bool a_constant = kernel == Kernel::Sliced;
    const bool b_constant = a_constant || kernel == Kernel::Spread || kernel == Kernel::Picked;
    const bool gathered = kernel == Kernel::Gathered || kernel == Kernel::Picked;
    const Value out = word(Out);
    const Value a = word(A);
    const Value b = word(B);
    const Value slices = a_constant ? slice_offsets() : Value{};
    const Value scale =
        scaled_ ? broadcast(header(a, Scale, a_constant) * header(b, Scale, b_constant), lanes) : Value{};
    const Value largest = b_.variable(real(0, lanes));
    const Value least = b_.variable(real(infinity, lanes));
    const Value first_group = word(Groups);
    const Value end_of_groups = word(Slices);
    b_.loop(word(Repeats), word(RepeatsEnd), repeat_words, [&](Value repeat) {
      const Value repeat_out = out + list(repeat, 0);
      const Value repeat_a = a + list(repeat, 1);
      const Value repeat_b = b + list(repeat, 2);
      b_.loop(first_group, end_of_groups, group_words, [&](Value group) {
        const Value from_a = gathered ? repeat_a : repeat_a + list(group, 1);
        const Value from_b = kernel == Kernel::Gathered ? repeat_b : repeat_b + list(group, 2);
        const Value lanes_a = gathered ? b_.load(lists_, list(group, 1), 0, lanes) : slices;
        const Value lanes_b = kernel == Kernel::Gathered ? b_.load(lists_, list(group, 2), 0, lanes) : Value{};
        const auto read = [&](Buffer buffer, Value from, Value term, int which, Value offsets, int width) {
          return offsets.valid() ? b_.gather(buffer, from + list(term, which), offsets)
                                 : b_.load(buffer, from, b_.load(lists_, term, which), width);
        };
        const Terms terms = [&](const auto& body) {
          b_.loop(list(group, 3), list(group, 4), term_words, [&](Value term) {
            const Value x = read(a_constant ? constants_ : work_, from_a, term, 0, lanes_a, lanes);
            body(x, read(b_constant ? constants_ : work_, from_b, term, 1, lanes_b, b_constant ? 1 : lanes));
          });
        };
        const Value total = combine(b_, arithmetic_, maximises, lanes, terms);
        const Value result = scaled_ ? total * scale : total;
        b_.store(work_, repeat_out, b_.load(lists_, group, 0), result);
        if (!scaled_) return;
        b_.assign(largest, max(largest, result));
        b_.assign(least, select(0.0 < result, min(least, result), least));
      });
    });
    if (!scaled_) return;
    // No product of two cells was smaller than that of the tables' least positive ones.
    const Value product = header(a, LeastPositive, a_constant) * header(b, LeastPositive, b_constant);
    b_.store(answers_, 0, LeastProduct * rows_, min(product, b_.load(answers_, 0, LeastProduct * rows_, rows_)));
    const Value top = fold_max(largest, rows_);
    const Value exponent = runtime::binary_exponent(select(0.0 < top, top, 1.0));
    const auto set = [&](Header which, Value value) {
      b_.store(work_, word(HeaderBefore), (static_cast<int>(which) - HeaderCells) * rows_, value);
    };
    set(Scale, runtime::power_of_two(0 - exponent));
    set(Exponent, convert(convert(exponent, Element::I32), Element::F64) + header(a, Exponent, a_constant) +
                      header(b, Exponent, b_constant));
    set(LeastPositive, fold_min(least, rows_));
  }

  void normalise() {
    const Value a = word(A);
    const Value out = word(Out);
    const auto each_cell = [&](const std::function<void(Value, Value)>& body) {
      b_.loop(0, word(B) * rows_, rows_, [&](Value cell) { body(cell, b_.load(work_, a + cell, 0, rows_)); });
    };
    const Value largest = b_.variable(real(-infinity, rows_));
    if (!scaled_) each_cell([&](Value, Value value) { b_.assign(largest, max(largest, value)); });
    const auto weight = [&](Value value) { return scaled_ ? value : runtime::exp(value - largest); };
    const Value total = b_.variable(real(0, rows_));
    each_cell([&](Value, Value value) { b_.assign(total, total + weight(value)); });
    each_cell([&](Value cell, Value value) { b_.store(answers_, out + cell, 0, weight(value) / total); });
  }

  void finish() {
    const Value a = word(A);
    const Value value = b_.load(work_, a, 0, rows_);
    b_.store(answers_, 0, LogEvidence * rows_,
             scaled_ ? fma(header(a, Exponent), std::numbers::ln2, runtime::log(value * header(a, Scale))) : value);
  }

  Arithmetic arithmetic_;
  bool scaled_;
  int rows_;
  runtime::Builder b_;
  Buffer steps_ = b_.buffer("steps", Element::I32);
  Buffer lists_ = b_.buffer("lists", Element::I32);
  Buffer constants_ = b_.buffer("constants", Element::F64);
  Buffer work_ = b_.buffer("work", Element::F64);
  Buffer evidence_ = b_.buffer("evidence", Element::I32);
  Buffer answers_ = b_.buffer("answers", Element::F64);
  Value step_;
};

}  // namespace

runtime::Program write_kernels(Arithmetic arithmetic, int rows) { return KernelWriter(arithmetic, rows).write(); }

}  // namespace qbn::elimination
