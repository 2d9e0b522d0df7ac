#include "compiler/infer/emit/case_forms.h"
#include "compiler/infer/emit/schedule_code.h"
#include "runtime/math.h"

namespace qbn::emitter {
namespace {

using runtime::Element;

class StraightCase final : ScheduleCode {
 public:
  StraightCase(TableCode& tables, const Problem& prepared, const Schedule& steps, Buffer cells, Buffer values)
      : ScheduleCode(tables, prepared, steps, tables.integer(0)), cells_(cells), values_(values) {}

  /// Returns the size of the values.
  std::size_t write(std::span<const NodeId> targets) {
    std::int64_t next = 1;
    for (const NodeId target : targets)
      places_[static_cast<Variable>(target)] = std::exchange(next, next + problem.sizes[target]);
    write_contractions({&schedule.evidence, 1}, true);
    for (const NodeId target : targets) write_certain_marginal(static_cast<Variable>(target));
    const Value evidence = code.cell(view(schedule.evidence), 0);
    b.store(values_, 0, 0, (code.scaled() ? runtime::log(evidence) : evidence) + problem.log_constant);
    return next;
  }

 private:
  Value load_column(std::size_t position) override { return b.load(cells_, 0, position); }
  std::pair<Buffer, Value> place_of_marginal(Variable variable) override {
    return {values_, code.integer(places_.at(variable))};
  }

  Buffer cells_;
  Buffer values_;
  std::map<Variable, std::int64_t> places_;
};

}  // namespace

CaseCode write_straight_case(const Task& task, const Solver::FixedPlan& plan, const Solver::FixedPlan* complete,
                             Arithmetic arithmetic, std::size_t widest) {
  CaseCode out;
  runtime::Builder b;
  TableCode tables(b, arithmetic, out.constants, widest);
  const Buffer cells = b.buffer("cells", Element::I32);
  const Buffer values = b.buffer("values", Element::F64);
  const auto write = [&](const Solver::FixedPlan& own) {
    Problem problem = own.problem;
    out.least_product = std::min(out.least_product, prepare_values(problem, arithmetic));
    out.log_constant = std::max(out.log_constant, problem.log_constant);
    out.value_size = StraightCase(tables, problem, own.schedule, cells, values).write(task.targets);
  };
  b.define("case", [&] {
    if (complete == nullptr) return write(plan);
    Value signs = b.load(cells, 0, 0);
    for (std::size_t c = 1; c < plan.problem.columns.size(); ++c) signs = signs | b.load(cells, 0, c);
    b.when(signs < 0, [&] { write(plan); });
    b.when(0 <= signs, [&] { write(*complete); });
  });
  out.program = b.finish();
  return out;
}

}  // namespace qbn::emitter
