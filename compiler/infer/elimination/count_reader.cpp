#include "compiler/infer/elimination/count_reader.h"

#include <algorithm>

#include "compiler/infer/elimination/reader.h"

namespace qbn::elimination {

CountReader::CountReader(const Task& task, const Plan& plan)
    : task_(task), plan_(plan), has_blanks_(std::ranges::any_of(plan.problem.columns, &Column::may_be_blank)) {
  const Problem& problem = plan.problem;
  for (const auto& [child, input, first] : problem.counted) {
    Family& family = families_.emplace_back(Family{child, first});
    for (const Variable v : input < 0 ? Scope{} : problem.inputs[input].scope) {
      if (!problem.is_free(v))
        family.slices.emplace_back(problem.given_by[v], problem.stride(problem.inputs[input], v));
    }
  }
  std::size_t next = 0;
  for (std::size_t i = 0; i < plan.schedule.results.size(); ++i) {
    const Problem::Input& input = problem.inputs[problem.counted[plan.schedule.counted[i]].input];
    const Scope& scope = plan.schedule.tables[plan.schedule.results[i]].scope;
    Family& family = families_[plan.schedule.counted[i]];
    for (auto v = scope.rbegin(); v != scope.rend(); ++v)
      extend_offsets(family.offsets, problem.sizes[*v], problem.stride(input, *v));
    family.first_result = next;
    next += family.offsets.size();
  }
  for (const Family& family : families_) cells_ += family.offsets.size();
}

void CountReader::read(const Machine& machine, int row, std::span<const State> cells, Result& result) const {
  const Problem& problem = plan_.problem;
  result.needed.assign(problem.sizes.size(), has_blanks_ ? 0 : 1);
  if (has_blanks_) {
    for (std::size_t c = 0; c < cells.size(); ++c)
      result.needed[problem.columns[c].variable] = cells[c] != unobserved ? 1 : 0;
    task_.add_ancestors(result.needed);
  }
  result.places.resize(cells_);
  result.values.resize(cells_);
  const std::size_t lanes = plan_.rows;
  std::size_t count = 0;
  for (const Family& family : families_) {
    if (result.needed[family.child] == 0) continue;
    const std::int32_t* places = &problem.places[family.first_place];
    for (const auto& [column, stride] : family.slices)
      places += static_cast<std::ptrdiff_t>(machine.evidence[column * lanes + row]) * stride;
    constexpr double certain = 1;
    const double* value = family.first_result ? machine.results(plan_, row) + *family.first_result * lanes : &certain;
    // Which cells are zero is hard to predict, so each is written and only then kept or not.
    for (std::size_t i = 0; i < family.offsets.size(); ++i) {
      const std::int32_t place = places[family.offsets[i]];
      result.places[count] = place;
      result.values[count] = value[i * lanes];
      count += static_cast<std::size_t>(place >= 0) & static_cast<std::size_t>(value[i * lanes] > 0);
    }
  }
  result.places.resize(count);
  result.values.resize(count);
}

}  // namespace qbn::elimination
