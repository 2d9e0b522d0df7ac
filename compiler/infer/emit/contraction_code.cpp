// TableCode's three ways to contract two tables: unrolled, over a list of non-zeros, or in loops.
#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "compiler/infer/emit/table_code.h"

namespace qbn::emitter {
namespace {

constexpr std::size_t most_unrolled_terms = 96;
constexpr std::size_t most_unrolled_cells = 12;
constexpr std::size_t narrowest = 8;

std::span<const Variable> whole(const Scope& scope) { return {scope.data(), scope.size()}; }

bool has(const Scope& scope, Variable variable) { return std::ranges::find(scope, variable) != scope.end(); }

Scope joined(Scope first, const Scope& second) {
  std::ranges::copy_if(second, std::back_inserter(first), [&](Variable v) { return !has(first, v); });
  return first;
}

}  // namespace

// How many of the last variables a vector can run along: each table that is not a constant must lie
// in the same order there, or not depend on them.
std::size_t TableCode::run_length(const Scope& order, const View& a, const View& b) const {
  std::int64_t cells = 1;
  for (std::size_t length = 0; length < order.size(); ++length) {
    const Variable variable = order[order.size() - 1 - length];
    for (const View* view : {&a, &b}) {
      if (view->constant.empty() && view->stride(variable) != (view->stride(order.back()) == 0 ? 0 : cells))
        return length;
    }
    cells *= sizes_[variable];
    if (cells >= static_cast<std::int64_t>(widest_)) return length + 1;
  }
  return order.size();
}

View TableCode::contract(View& a, View& b, const Scope& eliminated, bool maximises, const Scope* layout,
                         const Sink* sink) {
  const auto kept = [&](Scope scope) {
    scope.erase(std::ranges::remove_if(scope, [&](Variable v) { return has(eliminated, v); }).begin(), scope.end());
    return scope;
  };
  const auto run_cells = [&](const Scope& order) { return cells_of(whole(order).last(run_length(order, a, b))); };
  // Either operand's own variables may go innermost.
  const auto with_inner = [&](const View& outer, const View& inner) {
    Scope order;
    std::ranges::copy_if(outer.scope, std::back_inserter(order), [&](Variable v) { return !has(inner.scope, v); });
    return kept(joined(order, inner.scope));
  };
  Scope order = layout != nullptr
                    ? *layout
                    : std::max({with_inner(a, b), with_inner(b, a), kept(joined(a.scope, b.scope)),
                                kept(joined(b.scope, a.scope))},
                               [&](const Scope& x, const Scope& y) { return run_cells(x) < run_cells(y); });
  View out = at(std::move(order), work, {});
  const std::size_t cells = cells_of(whole(out.scope));
  maximises = maximises || eliminated.empty();
  if ((widest_ > 1 || cells == 1) && cells <= most_unrolled_cells &&
      cells * cells_of(whole(eliminated)) <= most_unrolled_terms) {
    unrolled(out, a, b, eliminated, maximises);
    for (std::size_t i = 0; i < cells && sink != nullptr; ++i)
      b_.store(sink->buffer, sink->base, i, sink->merge(b_.load(sink->buffer, sink->base, i), out.cells[i]));
    return out;
  }
  if (sink != nullptr)
    out.base = sink->base;
  else
    allocate(out, cells);
  if (sink == nullptr && (sparse(out, a, b, eliminated, maximises) || sparse(out, b, a, eliminated, maximises)))
    return out;
  for (View* view : {&a, &b}) {
    if (view->constant.empty()) store(*view);
  }
  looped(out, a, b, eliminated, maximises, sink);
  return out;
}

void TableCode::unrolled(View& out, View& a, View& b, const Scope& eliminated, bool maximises) {
  const auto cells_a = offsets_of(whole(out.scope), a);
  const auto cells_b = offsets_of(whole(out.scope), b);
  const auto terms_a = offsets_of(whole(eliminated), a);
  const auto terms_b = offsets_of(whole(eliminated), b);
  const bool scaled = arithmetic_ == Arithmetic::Scaled;
  for (std::size_t i = 0; i < cells_a.size(); ++i) {
    std::vector<std::pair<Value, Value>> factors;
    for (std::size_t t = 0; t < terms_a.size(); ++t) {
      const Value x = cell(a, cells_a[i] + terms_a[t]);
      factors.emplace_back(x, cell(b, cells_b[i] + terms_b[t]));
    }
    if (!scaled && !maximises) {
      out.cells.push_back(elimination::combine(b_, arithmetic_, false, 1, [&](const auto& body) {
        for (const auto& [x, y] : factors) body(x, y);
      }));
      continue;
    }
    // Two chains and then pairs, because the next step waits for the longest chain of operations.
    std::vector<Value> level;
    for (std::size_t t = 0; t < factors.size(); ++t) {
      const auto [x, y] = factors[t];
      if (scaled && t >= 2) level[t % 2] = fma(x, y, level[t % 2]);
      if (!scaled || t < 2) level.push_back(scaled ? x * y : x + y);
    }
    for (std::size_t next = 0; next + 1 < level.size(); next += 2)
      level.push_back(scaled ? level[next] + level[next + 1] : max(level[next], level[next + 1]));
    out.cells.push_back(level.back());
  }
}

bool TableCode::sparse(View& out, View& a, View& b, const Scope& eliminated, bool maximises) {
  // A listed term costs about as much as this many in a vector.
  constexpr std::size_t cost = 24;
  const double zero = arithmetic_ == Arithmetic::Scaled ? 0 : -std::numeric_limits<double>::infinity();
  std::vector<std::int32_t> slices{0};
  for (const View::Slice& slice : a.slices) extend_offsets(slices, slice.size, slice.stride);
  std::vector<bool> used(a.constant.size());
  std::size_t used_count = 0;
  for (const std::int32_t cell : a.constant.empty() ? std::vector<std::int32_t>{} : offsets_of(whole(a.scope), a)) {
    used[cell] = std::ranges::any_of(slices, [&](std::int32_t slice) { return a.constant[slice + cell] != zero; });
    used_count += used[cell] ? 1 : 0;
  }
  if (a.constant.empty() || used_count * cost > cells_of(whole(a.scope))) return false;

  const auto cells_a = offsets_of(whole(out.scope), a);
  const auto cells_b = offsets_of(whole(out.scope), b);
  const auto terms_a = offsets_of(whole(eliminated), a);
  const auto terms_b = offsets_of(whole(eliminated), b);
  std::vector<std::int32_t> starts{0};
  std::vector<std::int32_t> terms;
  for (std::size_t i = 0; i < cells_a.size(); ++i) {
    for (std::size_t t = 0; t < terms_a.size(); ++t) {
      if (used[cells_a[i] + terms_a[t]]) terms.insert(terms.end(), {cells_a[i] + terms_a[t], cells_b[i] + terms_b[t]});
    }
    starts.push_back(static_cast<std::int32_t>(terms.size()));
  }
  store(a);
  store(b);
  const std::size_t start_list = add_constants(starts);
  const std::size_t term_list = add_constants(terms);
  b_.loop(0, cells_a.size(), 1, [&](Value i) {
    b_.store(work, out.base + i, 0, elimination::combine(b_, arithmetic_, maximises, 1, [&](const auto& body) {
               b_.loop(b_.load(words, i + start_list, 0), b_.load(words, i + start_list, 1), 2, [&](Value term) {
                 const Value x = b_.load(a.buffer, a.base, b_.load(words, term_list, term));
                 body(x, b_.load(b.buffer, b.base, b_.load(words, term_list + 1, term)));
               });
             }));
  });
  return true;
}

void TableCode::lay_out_anew(View& view, const Scope& order) {
  std::vector<std::int32_t> offsets = offsets_of(whole(order), view);
  View fresh = at(order, reals, {});
  for (const View::Slice& slice : view.slices) {
    fresh.slices.push_back({slice.state, slice.size, std::ssize(offsets)});
    extend_offsets(offsets, slice.size, slice.stride);
  }
  std::vector<double> values(offsets.size());
  std::ranges::transform(offsets, values.begin(), [&](std::int32_t offset) { return view.constant[offset]; });
  fresh.constant = values;
  store(fresh);
  fresh.constant = {};
  view = std::move(fresh);
}

void TableCode::looped(View& out, View a, View b, const Scope& eliminated, bool maximises, const Sink* sink) {
  // Vectors run along the last variables of the result. If no run is long enough, operands are gathered.
  const std::span<const Variable> order = whole(out.scope);
  const bool in_lanes = widest_ > 1 && cells_of(order) >= narrowest;
  std::size_t length = in_lanes ? run_length(out.scope, a, b) : 0;
  while (in_lanes && cells_of(order.last(length)) < narrowest) ++length;
  const std::span<const Variable> outer = order.first(order.size() - length);
  const std::span<const Variable> inner = order.last(length);
  const std::size_t run = cells_of(inner);
  const int lanes = static_cast<int>(run < narrowest ? 1 : run < 16 ? 8 : std::min(run / 16 * 16, widest_));

  std::array<std::optional<std::size_t>, 2> lane_offsets;
  std::array<bool, 2> runs{};
  for (std::size_t side = 0; View * view : {&a, &b}) {
    runs[side] = std::ranges::any_of(inner, [&](Variable v) { return has(view->scope, v); });
    if (runs[side] && !view->constant.empty()) {
      Scope fitted;
      std::ranges::copy_if(joined({outer.begin(), outer.end()}, eliminated), std::back_inserter(fitted),
                           [&](Variable v) { return has(view->scope, v); });
      lay_out_anew(*view, joined(fitted, {inner.begin(), inner.end()}));
    }
    store(*view);
    const std::vector<std::int32_t> offsets = offsets_of(inner, *view);
    if (runs[side] && offsets != offsets_of(inner, out)) lane_offsets[side] = add_constants(offsets);
    ++side;
  }

  for_each(outer, {&out, &a, &b}, {out.base, a.base, b.base}, [&](const Bases& bases) {
    b_.loop(0, run, lanes, [&](Value counter) {
      // The last vector steps back to end with the run.
      const Value first = min(counter, run - lanes);
      std::array<Value, 2> indices;
      Bases start = bases;
      for (std::size_t side = 0; side < 2; ++side) {
        if (lane_offsets[side]) indices[side] = b_.load(words, first + *lane_offsets[side], 0, lanes);
        if (runs[side] && !lane_offsets[side]) start[side + 1] = bases[side + 1] + first;
      }
      const Value cells = elimination::combine(b_, arithmetic_, maximises, lanes, [&](const auto& body) {
        for_each(whole(eliminated), {nullptr, &a, &b}, start, [&](const Bases& term) {
          const auto read = [&](std::size_t side, Buffer buffer) {
            return indices[side].valid() ? b_.gather(buffer, term[side + 1], indices[side])
                                         : b_.load(buffer, term[side + 1], 0, runs[side] ? lanes : 1);
          };
          const Value x = read(0, a.buffer);
          body(x, read(1, b.buffer));
        });
      });
      if (sink == nullptr) return b_.store(work, bases[0] + first, 0, cells);
      const Value old = b_.load(sink->buffer, bases[0] + first, 0, lanes);
      Value merged = sink->merge(old, cells);
      if (run % lanes != 0)
        merged = select(b_.iota(lanes) < convert(counter - first, runtime::Element::I32), old, merged);
      b_.store(sink->buffer, bases[0] + first, 0, merged);
    });
  });
}

}  // namespace qbn::emitter
