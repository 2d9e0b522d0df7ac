#include "compiler/infer/temporal/part_writer.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "compiler/infer/emit/schedule_code.h"
#include "runtime/math.h"
#include "runtime/random.h"

namespace qbn::temporal {
namespace {

using elimination::Schedule;
using elimination::TableId;
using runtime::Element;

class PartWriter final : emitter::ScheduleCode {
 public:
  PartWriter(StepCode& step, const Part& part, const SlicePlan& plan, Pass pass, Value row, std::size_t place)
      : ScheduleCode(step.tables, plan.problem, plan.schedule, row),
        step_(step),
        part_(part),
        plan_(plan),
        pass_(pass),
        place_(place) {}

  void write() {
    std::vector<TableId> wanted;
    if (plan_.message) wanted.push_back(schedule.evidence);
    if (!schedule.counted.empty()) wanted.push_back(schedule.total);
    for (const Schedule::Contraction& each : schedule.contractions) {
      if (!plan_.message && decides(each)) wanted.insert(wanted.end(), {each.a, each.b});
    }
    write_contractions(wanted, plan_.message.has_value());
    if (!plan_.message) return decode();
    for (const NodeId node : part_.nodes) {
      if (!pass_.backward && step_.value_places.contains(node)) write_certain_marginal(part_.variable_of(node));
    }
    pass_on(view(schedule.evidence));
  }

 private:
  Value load_column(std::size_t position) override {
    const auto* earlier = std::get_if<NodeId>(&plan_.sources[position]);
    return earlier != nullptr ? b.load(step_.states, row * step_.series.network.nodes.size(), std::size_t{*earlier})
                              : step_.cell(row, std::get<std::size_t>(plan_.sources[position]));
  }

  std::pair<Buffer, Value> place_of_marginal(Variable variable) override {
    return {step_.values, row * step_.out.value_size + step_.value_places.at(part_.nodes[variable])};
  }

  // The weights of a set of states lie beyond all the constants.
  Value indicator_start(Value state, Value usual) override { return max(usual, unobserved - state); }

  const Scope* layout_of(TableId table) override {
    return table == schedule.evidence && plan_.message ? &*plan_.message : nullptr;
  }

  void end_piece() override { scale_ = {}; }

  void write_result(const Schedule::Contraction& each, std::size_t position) override {
    if (schedule.counted.empty()) return ScheduleCode::write_result(each, position);
    View& a = view(each.a);
    add_counts(a, view(each.b), each.eliminated, schedule.tables[each.out],
               problem.counted[schedule.counted[position]]);
  }

  /// The cells of `values` for a factor have a copy of the table for each slice that the row may pick.
  void add_counts(View& a, View& other, const Scope& eliminated, const Schedule::Table& table,
                  const elimination::Problem::Counted& counted) {
    const elimination::Problem::Input& source = problem.inputs[counted.input];
    if (!scale_.valid())
      scale_ = step_.scaled() ? 1.0 / code.cell(view(schedule.total), 0) : code.cell(view(schedule.total), 0);
    const std::size_t first = runtime::round_up(step_.out.value_size, table.cells < 8 ? 1 : 8);
    TableCode::Sink sink{step_.values, code.integer(static_cast<std::int64_t>(first)), [&](Value old, Value cell) {
                           return step_.scaled() ? fma(cell, scale_, old) : old + runtime::exp(cell - scale_);
                         }};
    std::map<Variable, std::size_t> slice_strides;
    std::size_t size = table.cells;
    for (const Variable variable : source.scope) {
      if (problem.is_free(variable)) continue;
      slice_strides[variable] = std::exchange(size, size * problem.sizes[variable]);
      sink.base = sink.base + convert(column(problem.given_by[variable]), Element::I64) * slice_strides[variable];
    }
    step_.out.value_size = first + size;
    const View sums = code.contract(a, other, eliminated, false, nullptr, &sink);
    std::vector<std::size_t> cells{first};
    for (auto v = source.scope.rbegin(); v != source.scope.rend(); ++v)
      extend_offsets(cells, problem.sizes[*v], problem.is_free(*v) ? sums.stride(*v) : slice_strides[*v]);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (const std::int32_t place = problem.places[counted.first + i]; place >= 0)
        step_.out.counts.push_back({cells[i], place, step_.scaled() ? problem.values[source.first + i] : 1});
    }
  }

  [[nodiscard]] bool decides(const Schedule::Contraction& each) const {
    return each.decides(step_.series.job == Job::Samples ? Goal::Samples : Goal::Best);
  }

  View input(const Schedule::Table& table) override {
    const auto index = static_cast<std::size_t>(table.source);
    if (table.kind != Schedule::Table::Kind::Input || (index != plan_.belief && index != plan_.backward))
      return ScheduleCode::input(table);
    const auto [buffer, base] = step_.message_before(index == plan_.backward, row, place_);
    View message = code.at(table.scope, buffer, base);
    if (!is_in_pieces && step_.registers.contains(place_) && pass_.backward == (index == plan_.backward))
      message.cells = step_.registers.at(place_);
    return message;
  }

  void add_evidence(Value logarithm) {
    b.store(code.work, 0, StepEvidence, logarithm + b.load(code.work, 0, StepEvidence));
  }

  void pass_on(View& message) {
    const auto [to, base] = step_.message_before(pass_.backward, row - 1, place_);
    // A table that came down to one number can still make the step impossible.
    if (std::isinf(problem.log_constant)) {
      View zero{.cells = {b.constant(step_.scaled() ? 0 : problem.log_constant, {Element::F64, 1})}};
      message = code.contract(message, zero, {}, false, &message.scope);
    }
    const bool refreshes = looks_ahead(step_.series.job) && step_.scaled();
    const bool keeps_evidence = refreshes && pass_.backward && step_.series.job == Job::Counts;
    if (refreshes) {
      code.refresh(message, [&](Value divisor) {
        if (keeps_evidence) add_evidence(runtime::log(divisor));
      });
    }
    if (keeps_evidence && problem.log_constant != 0) add_evidence(b.constant(problem.log_constant, {Element::F64, 1}));
    if (refreshes || step_.series.job == Job::Viterbi) {
      code.copy(message, to, base);
    } else {
      const Value total = code.normalise(message, to, base);
      add_evidence((step_.scaled() ? runtime::log(total) : total) + problem.log_constant);
      message = code.at(message.scope, to, base);
    }
    if (step_.scaled()) {
      const Value least = code.least_positive(message);
      const WorkSlot slot = pass_.backward ? LeastBackward : LeastForward;
      b.store(code.work, 0, slot, min(least, b.load(code.work, 0, slot, least.type.lanes)));
    }
    const auto held = step_.registers.find(place_);
    for (std::size_t i = 0; held != step_.registers.end() && i < held->second.size(); ++i) {
      b.assign(held->second[i], message.cells.empty() ? b.load(to, base, i) : message.cells[i]);
    }
  }

  void decode() {
    std::map<Variable, Value> states;
    for (auto each = schedule.contractions.rbegin(); each != schedule.contractions.rend(); ++each) {
      if (!decides(*each)) continue;
      runtime::RandomLanes random(b, step_.random, 1, 0, 1);
      const Value uniform = step_.series.job == Job::Samples ? random.uniform() : Value{};
      random.save();
      code.choose(view(each->a), view(each->b), each->eliminated, uniform, states);
    }
    const Value next = (row + 1) * step_.series.network.nodes.size();
    for (const NodeId node : part_.nodes) {
      const Variable variable = part_.variable_of(node);
      b.store(step_.states, next, std::size_t{node},
              states.contains(variable) ? states.at(variable) : known_state(variable));
    }
  }

  StepCode& step_;
  const Part& part_;
  const SlicePlan& plan_;
  Pass pass_;
  std::size_t place_;  ///< In the messages.
  Value scale_;        ///< What makes the counts add up to 1.
};

}  // namespace

void write_part(StepCode& step, const Part& part, const SlicePlan& plan, Pass pass, Value row, std::size_t place) {
  PartWriter(step, part, plan, pass, row, place).write();
}

}  // namespace qbn::temporal
