#include "compiler/learn/folds.h"

#include <algorithm>
#include <numeric>

#include "runtime/random.h"

namespace qbn::learn {

Folds::Folds(const CaseTable& data, bool is_series, int count, std::uint64_t seed)
    : data_(data), is_series_(is_series), edges_(edges_of(data)), folds_(data.rows) {
  const auto folds = static_cast<std::size_t>(count);
  if (data.rows < folds) wrong_call("{} folds need as many rows, and {} has {}", count, data.name, data.rows);
  if (!is_series) {
    edges_.resize(data.rows + 1);
    std::iota(edges_.begin(), edges_.end(), 0);
  }
  std::vector<std::size_t> units(edges_.size() - 1);
  std::iota(units.begin(), units.end(), 0);
  std::ranges::sort(units, {}, [&](std::size_t unit) { return runtime::derive_key(~seed, unit); });
  for (std::size_t i = 0; i < units.size(); ++i) {
    for (std::size_t row = edges_[units[i]]; row < edges_[units[i] + 1]; ++row)
      folds_[row] = static_cast<int>(units.size() >= folds ? i % folds : row * folds / data.rows);
  }
}

Folds::Part Folds::select(int fold, bool needs_inside, bool needs_outside, bool blanks) const {
  Part part{std::make_shared<CaseTable>(CaseTable{data_.name, data_.nodes})};
  CaseTable& table = *part.table;
  table.sets = data_.sets;
  for (std::size_t unit = 0; unit + 1 < edges_.size(); ++unit) {
    const std::span own = std::span(folds_).subspan(edges_[unit], edges_[unit + 1] - edges_[unit]);
    const auto inside = std::ranges::count(own, fold);
    if ((needs_inside && inside == 0) || (needs_outside && inside == std::ssize(own))) continue;
    if (is_series_) table.starts.push_back(table.rows);
    for (std::size_t row = edges_[unit]; row < edges_[unit + 1]; ++row, ++table.rows) {
      for (const State state : data_.row(row))
        table.cells.push_back(blanks && folds_[row] == fold ? unobserved : state);
      table.lines.push_back(line_of(data_, row));
      if (!data_.weights.empty()) table.weights.push_back(data_.weights[row]);
      part.rows.push_back(row);
    }
  }
  return part;
}

}  // namespace qbn::learn
