#include "compiler/learn/structure/sample.h"

#include <numeric>
#include <random>

namespace qbn::learn {

double Sample::total_weight() const {
  return weights.empty() ? static_cast<double>(rows()) : std::accumulate(weights.begin(), weights.end(), 0.0);
}

Sample Sample::select(std::span<const std::size_t> rows) const {
  const auto pick = [&]<class T>(const std::vector<T>& all) {
    std::vector<T> some(all.empty() ? 0 : rows.size());
    for (std::size_t i = 0; i < some.size(); ++i) some[i] = all[rows[i]];
    return some;
  };
  Sample part{.weights = pick(weights)};
  for (const Column& column : columns)
    part.columns.push_back({column.name, column.domain, pick(column.cells), column.centres});
  return part;
}

Sample Sample::resample(std::uint64_t seed) const {
  std::mt19937_64 random(seed);
  const auto draw = [&](double mean) { return mean > 0 ? std::poisson_distribution<std::uint64_t>(mean)(random) : 0; };
  if (!weights.empty()) {
    Sample other = *this;
    for (double& each : other.weights) each = static_cast<double>(draw(each));
    return other;
  }
  std::vector<std::size_t> drawn;
  for (std::size_t row = 0; row < rows(); ++row) drawn.insert(drawn.end(), draw(1), row);
  return select(drawn);
}

std::shared_ptr<CaseTable> Sample::cases() const {
  auto table = std::make_shared<CaseTable>(CaseTable{.rows = rows(), .weights = weights});
  table->cells.resize(rows() * columns.size());
  for (std::size_t c = 0; c < columns.size(); ++c) {
    table->nodes.emplace_back(c);
    const State blank = columns[c].blank();
    for (std::size_t row = 0; const State cell : columns[c].cells)
      table->cells[row++ * columns.size() + c] = cell == blank ? unobserved : cell;
  }
  return table;
}

}  // namespace qbn::learn
