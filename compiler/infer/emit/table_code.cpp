#include "compiler/infer/emit/table_code.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <utility>

#include "runtime/math.h"

namespace qbn::emitter {
namespace {

using runtime::Element;

constexpr double infinity = std::numeric_limits<double>::infinity();

std::span<const Variable> whole(const Scope& scope) { return {scope.data(), scope.size()}; }

}  // namespace

std::int64_t View::stride(Variable variable) const {
  const auto at = std::ranges::find(scope, variable);
  return at == scope.end() ? 0 : strides[at - scope.begin()];
}

TableCode::TableCode(runtime::Builder& builder, Arithmetic arithmetic, Constants& constants, std::size_t widest)
    : words(builder.buffer("words", Element::I32)),
      reals(builder.buffer("reals", Element::F64)),
      work(builder.buffer("work", Element::F64)),
      b_(builder),
      arithmetic_(arithmetic),
      constants_(constants),
      widest_(widest) {}

std::size_t TableCode::cells_of(std::span<const Variable> scope) const {
  std::size_t cells = 1;
  for (const Variable variable : scope) cells *= sizes_[variable];
  return cells;
}

std::vector<std::int32_t> TableCode::offsets_of(std::span<const Variable> scope, const View& view) const {
  std::vector<std::int32_t> offsets{0};
  for (auto variable = scope.rbegin(); variable != scope.rend(); ++variable)
    extend_offsets(offsets, sizes_[*variable], view.stride(*variable));
  return offsets;
}

View TableCode::at(Scope scope, Buffer buffer, Value base) const {
  View view{std::move(scope), {}, buffer, base};
  for (std::size_t i = 0; i < view.scope.size(); ++i)
    view.strides.push_back(static_cast<std::int64_t>(cells_of(whole(view.scope).subspan(i + 1))));
  return view;
}

void TableCode::allocate(View& view, std::size_t cells) {
  view.offset = static_cast<std::int64_t>(
      std::exchange(constants_.work_size, constants_.work_size + runtime::round_up(cells, 8)));
  view.base = integer(view.offset);
}

void TableCode::store(View& view) {
  if (view.base.valid()) return;
  if (view.constant.empty()) {
    view.buffer = work;
    allocate(view, view.cells.size());
    for (std::size_t i = 0; i < view.cells.size(); ++i) b_.store(work, view.base, i, view.cells[i]);
    return;
  }
  view.buffer = reals;
  view.base =
      integer(static_cast<std::int64_t>(add_constants(std::vector(view.constant.begin(), view.constant.end()))));
  for (const View::Slice& slice : view.slices)
    view.base = view.base + convert(slice.state, Element::I64) * slice.stride;
}

Value TableCode::cell(View& view, std::int64_t offset) {
  if (!view.cells.empty()) return view.cells[offset];
  store(view);
  return b_.load(view.buffer, view.base, offset);
}

void TableCode::for_each(std::span<const Variable> scope, const Views& views, const Bases& bases,
                         const std::function<void(const Bases&)>& body) {
  if (scope.empty()) return body(bases);
  b_.loop(0, sizes_[scope[0]], 1, [&](Value state) {
    Bases inner = bases;
    for (std::size_t i = 0; i < views.size(); ++i) {
      if (views[i] != nullptr && views[i]->stride(scope[0]) != 0)
        inner[i] = bases[i] + state * views[i]->stride(scope[0]);
    }
    for_each(scope.subspan(1), views, inner, body);
  });
}

void TableCode::copy(View& table, Buffer to, Value base) {
  for (std::size_t i = 0; i < table.cells.size(); ++i) b_.store(to, base, i, table.cells[i]);
  if (!table.cells.empty()) return;
  const std::size_t count = cells_of(whole(table.scope));
  const int lanes = count < 8 ? 1 : 8;
  b_.loop(0, count, lanes,
          [&](Value i) { b_.store(to, base + i, 0, b_.load(table.buffer, table.base + i, 0, lanes)); });
}

int TableCode::lanes_for(const View& table) const {
  return widest_ > 1 && table.cells.empty() && cells_of(whole(table.scope)) >= 8 ? 8 : 1;
}

void TableCode::each_vector(View& table, bool once, const std::function<void(Value, Value)>& body) {
  for (std::size_t i = 0; i < table.cells.size(); ++i) body(integer(static_cast<std::int64_t>(i)), table.cells[i]);
  if (!table.cells.empty()) return;
  const auto count = static_cast<std::int64_t>(cells_of(whole(table.scope)));
  const int lanes = lanes_for(table);
  const std::int64_t rest = count % lanes;
  b_.loop(0, count - rest, lanes, [&](Value i) { body(i, b_.load(table.buffer, table.base + i, 0, lanes)); });
  if (rest == 0) return;
  const Value last = b_.load(table.buffer, table.base, count - lanes, lanes);
  body(integer(count - lanes),
       once ? select(b_.iota(lanes) < lanes - rest, arithmetic_ == Arithmetic::Scaled ? 0 : -infinity, last) : last);
}

Value TableCode::reduce(View& table, Operation operation, const std::function<Value(Value)>& term) {
  std::vector<Value> terms;
  std::ranges::transform(table.cells, std::back_inserter(terms), term);
  for (std::size_t next = 0; next + 1 < terms.size(); next += 2)
    terms.push_back(operation(terms[next], terms[next + 1]));
  if (!terms.empty()) return terms.back();
  const Value result = b_.variable(
      term(b_.constant(arithmetic_ == Arithmetic::Scaled ? 0 : -infinity, {Element::F64, lanes_for(table)})));
  each_vector(table, true, [&](Value, Value value) { b_.assign(result, operation(result, term(value))); });
  return result;
}

Value TableCode::normalise(View& table, Buffer to, Value base, bool exponentiate) {
  const bool scaled = arithmetic_ == Arithmetic::Scaled;
  const Value largest = scaled ? Value{} : fold_max(reduce(table, runtime::max, std::identity{}));
  const Value sum = fold_add(
      reduce(table, runtime::operator+, [&](Value value) { return scaled ? value : runtime::exp(value - largest); }));
  const Value total = scaled ? sum : largest + runtime::log(sum);
  // An impossible step leaves zeros, so that all that follows from it is impossible too.
  const Value factor = broadcast(
      scaled ? 1.0 / max(sum, std::numeric_limits<double>::min()) : select(0.0 < sum, total, 0.0), lanes_for(table));
  each_vector(table, false, [&](Value i, Value value) {
    const Value result = scaled ? value * factor : exponentiate ? runtime::exp(value - factor) : value - factor;
    // Certainty must come out as exactly 1.
    b_.store(to, base + i, 0, scaled && exponentiate ? select(value < sum, result, 1.0) : result);
  });
  return total;
}

void TableCode::refresh(View& table, const std::function<void(Value)>& on_rescaling) {
  const Value sum = fold_add(reduce(table, runtime::operator+, std::identity{}));
  for (Value& value : table.cells) value = b_.variable(value);
  // Four such messages still have a safe product.
  const double faint = std::sqrt(least_safe_factor);
  b_.when(sum < faint, [&] {
    const Value divisor = max(sum, std::numeric_limits<double>::min());
    on_rescaling(divisor);
    const Value factor = 1.0 / divisor;
    for (const Value value : table.cells) b_.assign(value, value * factor);
    if (!table.cells.empty()) return;
    b_.loop(0, cells_of(whole(table.scope)), 1, [&](Value i) {
      b_.store(table.buffer, table.base + i, 0, b_.load(table.buffer, table.base + i, 0) * factor);
    });
  });
}

Value TableCode::least_positive(View& table) {
  const auto skipping_zeros = [&] {
    return reduce(table, runtime::min, [](Value value) { return select(0.0 < value, value, 1.0); });
  };
  if (table.cells.empty()) return skipping_zeros();
  // Among a few scalars, the tests for zero cost more than the rest.
  const Value least = b_.variable(reduce(table, runtime::min, std::identity{}));
  b_.when(!(0.0 < least), [&] { b_.assign(least, skipping_zeros()); });
  return least;
}

void TableCode::choose(View& a, View& b, const Scope& eliminated, Value uniform, std::map<Variable, Value>& states) {
  const bool scaled = arithmetic_ == Arithmetic::Scaled;
  const auto narrowed = [&](View& view) {
    if (std::ranges::all_of(view.scope, [&](Variable v) { return std::ranges::count(eliminated, v) > 0; })) return view;
    store(view);
    View part{view.scope, view.strides, view.buffer, view.base};
    for (const Variable variable : view.scope) {
      if (std::ranges::count(eliminated, variable) == 0)
        part.base = part.base + convert(states.at(variable), Element::I64) * view.stride(variable);
    }
    return part;
  };
  std::array parts{narrowed(a), narrowed(b)};
  const std::size_t count = cells_of(whole(eliminated));
  constexpr std::size_t most_unrolled = 8;
  const std::array offsets{offsets_of(whole(eliminated), a), offsets_of(whole(eliminated), b)};
  std::array<std::size_t, 2> lists{};
  for (std::size_t side = 0; side < 2 && count > most_unrolled; ++side) {
    store(parts[side]);
    lists[side] = add_constants(offsets[side]);
  }
  const auto each = [&](const std::function<void(Value option, Value score)>& body) {
    const auto score = [&](Value x, Value y) { return scaled ? x * y : x + y; };
    const runtime::Type index{Element::I32, 1};
    for (std::size_t i = 0; i < count && count <= most_unrolled; ++i) {
      const Value x = cell(parts[0], offsets[0][i]);
      body(b_.constant(i, index), score(x, cell(parts[1], offsets[1][i])));
    }
    if (count <= most_unrolled) return;
    b_.loop(b_.constant(0, index), count, 1, [&](Value i) {
      const auto read = [&](std::size_t side) {
        return b_.load(parts[side].buffer, parts[side].base, b_.load(words, lists[side], i));
      };
      body(i, score(read(0), read(1)));
    });
  };
  const auto real = [&](double value) { return b_.variable(b_.constant(value, {Element::F64, 1})); };
  const Value chosen = b_.variable(b_.constant(0, {Element::I32, 1}));
  const Value best = real(-infinity);
  if (!scaled) {
    each([&](Value option, Value score) {
      b_.assign(chosen, select(best < score, option, chosen));
      b_.assign(best, max(score, best));
    });
  }
  if (uniform.valid()) {
    const auto weight = [&](Value score) { return scaled ? score : runtime::exp(score - best); };
    const Value left = real(0);
    each([&](Value, Value score) { b_.assign(left, left + weight(score)); });
    b_.assign(left, left * uniform);
    each([&](Value option, Value score) {
      const Value share = weight(score);
      b_.assign(chosen, select((0.0 <= left) & (0.0 < share), option, chosen));
      b_.assign(left, left - share);
    });
  }
  Value rest = chosen;
  for (std::size_t i = eliminated.size(); i-- > 1;) {
    const Value quotient = convert(convert(rest, Element::F64) / sizes_[eliminated[i]], Element::I32);
    states[eliminated[i]] = rest - quotient * sizes_[eliminated[i]];
    rest = quotient;
  }
  states[eliminated[0]] = rest;
}

}  // namespace qbn::emitter
