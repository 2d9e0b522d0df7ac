#include "compiler/infer/elimination/shared_plan.h"

#include <algorithm>
#include <array>

namespace qbn::elimination {

SharedPlan::SharedPlan(const Task& task, Plan made) : plan(std::move(made)), reader(task, plan) {
  const Problem& problem = plan.problem;
  const std::size_t zero = problem.sets.size() + 1;
  for (const Column& column : problem.columns) {
    const Variable variable = column.variable;
    const bool may_be_blank = column.may_be_blank;
    const State size = problem.sizes[variable];
    std::int32_t* words = &words_.emplace_back(zero + task.graph.sizes[variable], -1)[zero];
    // With blanks, the word is where the window on the column's indicator starts.
    if (may_be_blank) words[unobserved] = 2 * size - 1;
    for (State state = 0; state < size; ++state)
      words[problem.original(variable, state)] = may_be_blank ? size - 1 - state : state;
    for (std::int32_t set = 0; may_be_blank && set < std::ssize(problem.sets); ++set) {
      const auto is_left = [&](State state) { return state < task.graph.sizes[variable] && words[state] >= 0; };
      if (std::ranges::any_of(problem.sets[set], is_left)) words[CaseTable::one_of(set)] = (3 + set) * size - 1;
    }
  }
}

std::array<bool, vector_lanes> SharedPlan::load(const std::array<const State*, vector_lanes>& rows,
                                                Machine& machine) const {
  machine.evidence.resize(words_.size() * vector_lanes);
  std::array<bool, vector_lanes> impossible{};
  for (std::size_t column = 0; column < words_.size(); ++column) {
    const std::int32_t* words = &words_[column][plan.problem.sets.size() + 1];
    for (std::size_t lane = 0; lane < vector_lanes; ++lane) {
      const std::int32_t word = words[rows[lane][column]];
      impossible[lane] |= word < 0;
      machine.evidence[column * vector_lanes + lane] = std::max(word, 0);
    }
  }
  return impossible;
}

}  // namespace qbn::elimination
