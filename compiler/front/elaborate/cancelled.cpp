#include "compiler/front/elaborate/cancelled.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "compiler/front/elaborate/fitted.h"
#include "compiler/ir/rows.h"

namespace qbn::elaborate {
namespace {

/// A cell that is still to be learnt is NaN, and is alike only to another such.
bool are_alike(double a, double b, double tolerance) {
  return std::isnan(a) ? std::isnan(b) : std::abs(a - b) <= tolerance * std::max(a, b);
}

}  // namespace

void refuse_cancelled_param(const ast::Expression& block, const SourceMap::Override& param, const Network& with,
                            const Network& without) {
  struct Declared {
    DomainPtr domain;
    std::vector<double> cells;
  };
  std::map<std::pair<std::size_t, std::uint32_t>, Declared> usual;  // By slice, and place in the block.
  visit_fitted_rows(block, without, [&](std::size_t slice, const Node& node, std::size_t row, auto, Location place) {
    usual[{slice, place.offset}] = {node.domain, {row_of(node, row).begin(), row_of(node, row).end()}};
  });

  // `fit` writes the value of a -D into the model, but not into an imported file. So a -D for an imported param may
  // well be the one under which the block was learnt.
  const bool is_imported = param.written.source != with.source_map.main;
  // A block is written with six significant digits.
  constexpr double six_digits = 2e-5;
  std::optional<std::pair<Location, std::string>> cancelled;
  const auto compare = [&](std::size_t slice, const Node& node, std::size_t row, std::span<const double> fitted,
                           Location place) {
    const auto found = usual.find({slice, place.offset});
    for (State state = 0; state < node.states() && found != usual.end() && !cancelled; ++state) {
      const std::optional<State> same = found->second.domain->find(node.domain->name(state));
      const double asked = row_of(node, row)[state];
      if (are_alike(asked, same ? found->second.cells[*same] : 0, 1e-12)) continue;
      const bool is_honoured = std::isnan(asked) ? is_imported : are_alike(asked, fitted[state], six_digits);
      if (!is_honoured) cancelled = {place, node.name};
    }
  };
  visit_fitted_rows(block, with, compare);
  if (cancelled) {
    fail(cancelled->first,
         "-D {} would change the numbers of {}, but this fitted block replaces them; leave out the -D, or remove {} "
         "from the block",
         param.name, cancelled->second, cancelled->second);
  }
}

}  // namespace qbn::elaborate
