#include "compiler/infer/elimination/step_lists.h"

#include <algorithm>
#include <array>

#include "compiler/infer/elimination/layout.h"

namespace qbn::elimination {
namespace {

std::size_t cells_of(std::span<const Axis> axes) {
  std::size_t cells = 1;
  for (const Axis& axis : axes) cells *= axis.size;
  return cells;
}

std::span<const Axis> view(const Axes& axes) { return {axes.data(), axes.size()}; }

/// The innermost cells of the result that are neighbours in it, and which the kernel can read as vectors.
std::size_t run_length(const Axes& kept, Kernel kernel) {
  const bool a_runs = kernel == Kernel::Both || kernel == Kernel::Spread;
  std::int32_t run = 1;
  for (auto axis = kept.rbegin(); axis != kept.rend(); run *= axis++->size) {
    const bool b_fits = kernel == Kernel::Gathered || axis->b == (kernel == Kernel::Both ? run : 0);
    if (axis->out != run || (a_runs && axis->a != run) || !b_fits) break;
  }
  return run;
}

/// Cache blocking. Just outside the lanes go the axes along which the larger operand stays in place, and then those
/// along which it moves least.
void order_for_reuse(Axes& kept, std::size_t run) {
  auto lanes = kept.end();
  std::size_t cells = 1;
  while (cells < run && !fills_lanes(cells)) cells *= (--lanes)->size;
  const auto extent = [&](std::int32_t Axis::* operand) { return std::ranges::max(kept, {}, operand).*operand; };
  const auto larger = extent(&Axis::a) >= extent(&Axis::b) ? &Axis::a : &Axis::b;
  std::stable_sort(kept.begin(), lanes, [&](const Axis& x, const Axis& y) {
    return std::min(x.*larger, x.out) > std::min(y.*larger, y.out);
  });
}

}  // namespace

void Shape::swap_operands() {
  for (Axis& axis : kept) std::swap(axis.a, axis.b);
  for (Axis& axis : eliminated) std::swap(axis.a, axis.b);
}

Kernel StepLists::choose_kernel(const Shape& shape, bool& swap) {
  const std::size_t cells = cells_of(view(shape.kept));
  swap = false;
  if (cells < vector_lanes) return Kernel::Scalar;
  if (run_length(shape.kept, Kernel::Both) >= vector_lanes) return Kernel::Both;
  Shape swapped = shape;
  swapped.swap_operands();
  for (const Kernel kernel : {Kernel::Spread, Kernel::Picked}) {
    if (run_length(shape.kept, kernel) >= vector_lanes) return kernel;
    swap = run_length(swapped.kept, kernel) >= vector_lanes;
    if (swap) return kernel;
  }
  return Kernel::Gathered;
}

void StepLists::expand(std::span<const Axis> axes, std::vector<Offsets>& offsets) {
  offsets.resize(cells_of(axes));
  offsets[0] = {};
  std::size_t inner = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend(); inner *= axis++->size) {
    for (std::size_t i = inner; i < inner * axis->size; ++i) {
      const Offsets& before = offsets[i - inner];
      offsets[i] = {before.out + axis->out, before.a + axis->a, before.b + axis->b};
    }
  }
}

std::int32_t* StepLists::grow(std::size_t words) {
  lists_.resize(lists_.size() + words);
  return &lists_[lists_.size() - words];
}

ListBounds StepLists::dense(Shape shape, Widths widths, Kernel kernel) {
  const bool across_cells = kernel != Kernel::Scalar;
  const bool gathered = kernel == Kernel::Gathered || kernel == Kernel::Picked;
  constexpr std::size_t cached_cells = 1024;
  if (across_cells && cells_of(view(shape.kept)) > cached_cells)
    order_for_reuse(shape.kept, run_length(shape.kept, kernel));
  expand(view(shape.eliminated), offsets_);
  const std::int32_t first_term = position();
  for (std::int32_t* word = grow(term_words * offsets_.size()); const Offsets& term : offsets_) {
    *word++ = term.a * widths.a;
    *word++ = term.b * widths.b;
  }
  const std::int32_t end_of_terms = position();

  // The groups take the inner axes and the repeats the rest, so that both lists stay short.
  const std::span<const Axis> kept = view(shape.kept);
  const std::size_t cells = cells_of(kept);
  const std::size_t lanes = across_cells ? vector_lanes : 1;
  std::size_t split = kept.size();
  std::size_t inner = 1;
  while (split > 0 && (inner < std::max<std::size_t>(4, 4 * lanes) || inner * inner < cells))
    inner *= kept[--split].size;
  expand(kept.subspan(split), inner_);
  // Vectors lie within a run of neighbouring cells. The last of a run steps back to end with it.
  const std::size_t run = across_cells ? std::min(inner, run_length(shape.kept, kernel)) : inner;
  const std::int32_t lane_offsets = position();
  if (gathered) {
    std::int32_t* words = grow(2 * inner);
    std::ranges::transform(inner_, words, &Offsets::a);
    std::ranges::transform(inner_, words + inner, &Offsets::b);
  }

  ListBounds bounds{lists_.size(), 0, 0};
  expand(kept.first(split), offsets_);
  for (std::int32_t* word = grow(repeat_words * offsets_.size()); const Offsets& repeat : offsets_) {
    word = std::ranges::copy(std::array{repeat.out * widths.out, repeat.a * widths.a, repeat.b * widths.b}, word).out;
  }
  bounds.groups = lists_.size();
  std::int32_t* word = grow(group_words * (inner / run) * ((run + lanes - 1) / lanes));
  for (std::size_t start = 0; start < inner; start += run) {
    for (std::size_t step = 0; step < run; step += lanes) {
      const std::size_t cell = start + std::min(step, run - lanes);
      const auto [out, a, b] = inner_[cell];
      *word++ = out * widths.out;
      *word++ = gathered ? lane_offsets + static_cast<std::int32_t>(cell) : a * widths.a;
      *word++ = kernel == Kernel::Gathered ? lane_offsets + static_cast<std::int32_t>(inner + cell) : b * widths.b;
      *word++ = first_term;
      *word++ = end_of_terms;
    }
  }
  bounds.end = lists_.size();
  return bounds;
}

ListBounds StepLists::sparse(const Shape& shape, Widths widths, const Placement& a, const Placement& b,
                             const std::vector<bool>& wanted, bool whole, Placement& out, double& terms) {
  expand(view(shape.kept), offsets_);
  expand(view(shape.eliminated), inner_);
  out.places.assign(offsets_.size(), -1);
  out.stored = 0;
  groups_.clear();
  const std::int32_t start = position();
  for (const Offsets& cell : offsets_) {
    if (!wanted.empty() && !wanted[cell.out]) continue;
    const std::int32_t first_term = position();
    for (const Offsets& term : inner_) {
      const std::int32_t from_a = a.place_of(cell.a + term.a);
      const std::int32_t from_b = from_a < 0 ? -1 : b.place_of(cell.b + term.b);
      if (from_b < 0) continue;
      lists_.push_back(from_a * widths.a);
      lists_.push_back(from_b * widths.b);
    }
    if (position() == first_term && !whole) continue;
    out.places[cell.out] = static_cast<std::int32_t>(out.stored++);
    groups_.insert(groups_.end(), {out.places[cell.out] * widths.out, 0, 0, first_term, position()});
  }
  if (out.stored == offsets_.size()) out.places = {};
  return add_groups(start, terms);
}

ListBounds StepLists::of_function(const Shape& shape, const Placement& a, const Placement& b, double& terms) {
  Axes others = shape.kept;
  others.insert(others.end(), shape.eliminated.begin(), shape.eliminated.end());
  const auto at = std::ranges::find(others, 1, &Axis::a);
  const Axis child = *at;
  others.erase(at);
  expand(view(others), offsets_);
  inner_.clear();
  for (const Offsets& term : offsets_) {
    const State state = a.function[term.a / a.child_states];
    const std::int32_t from_b = state == unobserved ? -1 : b.place_of(term.b + state * child.b);
    if (from_b >= 0) inner_.push_back({term.out + state * child.out, 0, from_b});
  }
  std::ranges::stable_sort(inner_, {}, &Offsets::out);
  groups_.clear();
  const std::int32_t start = position();
  auto term = inner_.begin();
  for (std::int32_t cell = 0, cells = static_cast<std::int32_t>(cells_of(view(shape.kept))); cell < cells; ++cell) {
    const std::int32_t first_term = position();
    for (; term != inner_.end() && term->out == cell; ++term) lists_.insert(lists_.end(), {0, term->b});
    groups_.insert(groups_.end(), {cell, 0, 0, first_term, position()});
  }
  return add_groups(start, terms);
}

ListBounds StepLists::add_groups(std::int32_t start, double& terms) {
  terms += static_cast<double>(position() - start) / term_words;
  const std::size_t repeats = lists_.size();
  grow(repeat_words);
  lists_.insert(lists_.end(), groups_.begin(), groups_.end());
  return {repeats, repeats + repeat_words, lists_.size()};
}

}  // namespace qbn::elimination
