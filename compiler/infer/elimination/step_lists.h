// Writes one contraction's lists of offsets; see kernels.h.
#pragma once

#include "compiler/infer/elimination/plan.h"

namespace qbn::elimination {

/// A variable of a contraction, with its stride in cells in each table; 0 where a table lacks it.
struct Axis {
  State size;
  std::int32_t out;
  std::int32_t a;
  std::int32_t b;
};
using Axes = boost::container::small_vector<Axis, 16>;

struct Shape {
  Axes kept;  ///< In the result's order.
  Axes eliminated;

  void swap_operands();
};

struct ListBounds {
  std::size_t repeats;
  std::size_t groups;
  std::size_t end;
};

/// The doubles that one cell takes in each table.
struct Widths {
  int out;
  int a;
  int b;
};

class StepLists {
 public:
  explicit StepLists(std::vector<std::int32_t>& lists) : lists_(lists) {}

  /// For a single case: the kernel that fills its lanes best, for which the operands may have to swap.
  static Kernel choose_kernel(const Shape& shape, bool& swap);

  /// Unless the kernel is Scalar, a group is `vector_lanes` neighbouring cells of the result.
  ListBounds dense(Shape shape, Widths widths, Kernel kernel);

  /// Lists only products of cells that can both be non-zero, and gives `out` its places. It skips
  /// the cells that `wanted` rules out, unless that is empty. With `whole`, all cells are stored.
  ListBounds sparse(const Shape& shape, Widths widths, const Placement& a, const Placement& b,
                    const std::vector<bool>& wanted, bool whole, Placement& out, double& terms);

  /// For a single case, where `a` is a function: its child's state follows from the other variables.
  ListBounds of_function(const Shape& shape, const Placement& a, const Placement& b, double& terms);

 private:
  struct Offsets {
    std::int32_t out;
    std::int32_t a;
    std::int32_t b;
  };

  /// The offsets of every combination along some axes, the last one fastest.
  static void expand(std::span<const Axis> axes, std::vector<Offsets>& offsets);
  std::int32_t* grow(std::size_t words);
  /// Ends a list of terms with `groups_`, all in one repeat.
  ListBounds add_groups(std::int32_t start, double& terms);
  [[nodiscard]] std::int32_t position() const { return static_cast<std::int32_t>(lists_.size()); }

  std::vector<std::int32_t>& lists_;
  std::vector<Offsets> offsets_;
  std::vector<Offsets> inner_;
  std::vector<std::int32_t> groups_;
};

}  // namespace qbn::elimination
