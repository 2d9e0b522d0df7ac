#include "compiler/front/elaborate/guards.h"

#include <algorithm>
#include <map>
#include <set>

namespace qbn::elaborate {
namespace {

using Sizes = std::map<std::uint32_t, State>;

void note_sizes(const Expr& expr, Sizes& sizes) {
  if (expr.operation == Operation::Lookup) sizes[expr.node] = static_cast<State>(expr.values->size());
  for (const ExprPtr& operand : expr.operands) note_sizes(*operand, sizes);
}

bool is_quick(const Sizes& sizes) {
  double combinations = 1;
  for (const auto& [node, size] : sizes) combinations *= size;
  return combinations <= 1e6;
}

}  // namespace

std::optional<std::vector<double>> Guards::values_of(const Expr& expr) const {
  Sizes sizes;
  note_sizes(expr, sizes);
  if (!is_quick(sizes)) return std::nullopt;
  // Leaving a guard out can only make more values seem possible.
  std::vector<const Scope::Guard*> used;
  for (const Scope::Guard& guard : all_) {
    Sizes wider = sizes;
    if (guard.condition) note_sizes(*guard.condition, wider);
    if (!is_quick(wider) || (!guard.condition && !sizes.contains(guard.node))) continue;
    sizes = std::move(wider);
    used.push_back(&guard);
  }
  std::vector<State> assignment(sizes.rbegin()->first + 1);
  const auto holds = [&](const Scope::Guard* guard) {
    return guard->condition ? (evaluate(*guard->condition, assignment) != 0) == guard->holds
                            : std::ranges::binary_search(guard->states, assignment[guard->node]);
  };
  std::set<double> values;
  for (auto digit = sizes.begin(); digit != sizes.end();) {
    if (std::ranges::all_of(used, holds)) values.insert(evaluate(expr, assignment));
    for (digit = sizes.begin(); digit != sizes.end() && ++assignment[digit->first] == digit->second; ++digit)
      assignment[digit->first] = 0;
  }
  return std::vector(values.begin(), values.end());
}

}  // namespace qbn::elaborate
