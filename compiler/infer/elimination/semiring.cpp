#include "compiler/infer/elimination/semiring.h"

#include <limits>

#include "runtime/math.h"

namespace qbn::elimination {

using runtime::Value;

Value combine(runtime::Builder& b, Arithmetic arithmetic, bool maximises, int lanes, const Terms& terms) {
  const bool scaled = arithmetic == Arithmetic::Scaled;
  const runtime::Type type{runtime::Element::F64, lanes};
  const Value total = b.variable(b.constant(scaled ? 0 : -std::numeric_limits<double>::infinity(), type));
  terms([&](Value x, Value y) { b.assign(total, scaled ? fma(x, y, total) : max(x + y, total)); });
  if (scaled || maximises) return total;
  const Value sum = b.variable(b.constant(0, type));
  terms([&](Value x, Value y) { b.assign(sum, sum + runtime::exp(x + y - total)); });
  return total + runtime::log(sum);
}

}  // namespace qbn::elimination
