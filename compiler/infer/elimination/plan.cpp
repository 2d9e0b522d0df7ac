#include "compiler/infer/elimination/plan.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <optional>
#include <utility>

#include "compiler/infer/elimination/arena.h"
#include "compiler/infer/elimination/step_lists.h"

namespace qbn::elimination {
namespace {

using Kind = Schedule::Table::Kind;
constexpr std::size_t forever = ~std::size_t{0};

/// The contraction after which each table is dead. Tracing back reads the forward ones again.
std::vector<std::size_t> last_uses(const Task& task, const Schedule& schedule) {
  std::vector<std::size_t> last(schedule.tables.size(), forever);
  for (std::size_t i = 0; i < schedule.contractions.size(); ++i) {
    const Schedule::Contraction& step = schedule.contractions[i];
    last[step.a] = last[step.b] = step.decides(task.goal) ? forever : i;
  }
  for (const TableId result : schedule.results) last[result] = forever;
  return last;
}

/// Gives the strides along a scope, and returns the cells that they span. Strides that are a multiple of 4 kB would
/// crowd a sum's terms into one set of the cache, so with `skews` those get a vector more.
std::size_t find_strides(const Problem& problem, const Scope& scope, bool skews, Placement::Strides& strides) {
  constexpr std::size_t page_cells = 512;
  strides.resize(scope.size());
  std::size_t stride = 1;
  for (std::size_t i = scope.size(); i-- > 0; stride *= problem.sizes[scope[i]]) {
    if (skews && stride % page_cells == 0) stride += vector_lanes;
    strides[i] = static_cast<std::int32_t>(stride);
  }
  return stride;
}

/// A single case's tables start on a cache line if they are large enough to be read in vectors.
std::size_t slack_for(std::size_t cells) { return cells >= 256 ? runtime::cache_line / sizeof(double) : 0; }

class PlanWriter {
 public:
  PlanWriter(const Task& task, Plan& plan)
      : plan_(plan),
        problem_(plan.problem),
        tables_(plan.schedule.tables),
        last_use_(last_uses(task, plan.schedule)),
        lists_(plan.lists) {
    plan.placements.resize(tables_.size());
    plan.steps.reserve(StepWords * (plan.schedule.contractions.size() + plan.schedule.results.size() + 1));
    plan.constants.reserve(problem_.values.size() + HeaderCells * (problem_.inputs.size() + 1));
    is_result_.resize(tables_.size());
    for (const TableId result : plan.schedule.results) is_result_[result] = true;
    is_result_[plan.schedule.evidence] = true;
  }

  void run() {
    for (std::size_t table = 0; table < tables_.size() && tables_[table].kind != Kind::Result; ++table)
      add_constant(static_cast<TableId>(table));
    problem_.values = {};
    arena_ = Arena(is_batch() ? 0 : plan_.constants.size());
    for (std::size_t i = 0; i < plan_.schedule.contractions.size(); ++i) {
      const Schedule::Contraction& step = plan_.schedule.contractions[i];
      add_contraction(step);
      if (step.out == plan_.schedule.evidence)
        add_step(static_cast<int>(Kernel::Finish), 0, place(step.out).offset, 0, {});
      for (const TableId operand : {step.a, step.b}) {
        if (last_use_[operand] != i || (tables_[operand].kind != Kind::Result && !is_batch()) ||
            place(operand).constant)
          continue;
        arena_.give_back(place(operand).start, size_of(place(operand)));
      }
    }
    plan_.answers_size = AnswerSlots * static_cast<std::size_t>(plan_.rows);
    for (const TableId result : plan_.schedule.results) {
      add_step(static_cast<int>(Kernel::Normalise), plan_.answers_size, place(result).offset, tables_[result].cells,
               {});
      plan_.answers_size += tables_[result].cells * plan_.rows;
    }
    plan_.work_size = arena_.top();
  }

 private:
  using Slices = std::vector<std::int32_t>;

  [[nodiscard]] bool is_batch() const { return plan_.rows > 1; }
  Placement& place(TableId table) { return plan_.placements[table]; }
  [[nodiscard]] std::size_t size_of(const Placement& table) const {
    return (HeaderCells + table.stored) * plan_.rows + (is_batch() ? 0 : slack_for(table.stored));
  }

  void add_constant(TableId id) {
    const Schedule::Table& table = tables_[id];
    Placement& placement = place(id);
    std::vector<double> own;
    std::span<const double> values;
    if (table.kind == Kind::Input) {
      const Problem::Input& input = problem_.inputs[table.source];

      if (input.function.empty()) {
        values = std::span(problem_.values).subspan(input.first, problem_.cells(input.scope));
      } else {
        values = own = {1};
        placement.function = input.function;
        placement.child_states = problem_.sizes[table.child];
      }
      for (const Variable variable : input.scope) {
        const std::int32_t stride = problem_.stride(input, variable);
        if (problem_.is_free(variable)) placement.strides.push_back(stride);
        if (!problem_.is_free(variable)) slices_[id].insert(slices_[id].end(), {problem_.given_by[variable], stride});
      }
    } else {
      own = table.kind == Kind::One ? std::vector{1.0} : indicator_window(table.cells);
      if (table.kind == Kind::Indicator) {
        // Each set of states follows.
        for (const std::vector<State>& set : problem_.sets) {
          for (State state = 0; state < problem_.sizes[table.scope[0]]; ++state)
            own.push_back(std::ranges::count(set, problem_.original(table.scope[0], state)) > 0 ? 1 : 0);
        }
        placement.strides = {1};
        slices_[id] = {table.source, 1};
      }
      values = own;
    }
    store_constant(placement, values);
    if (is_batch() && table.kind == Kind::Input && std::ranges::count(values, 0.0) > 0) find_zeros(id, values);
  }

  void store_constant(Placement& placement, std::span<const double> values) {
    auto& constants = plan_.constants;
    double largest = 0;
    double least = std::numeric_limits<double>::infinity();
    for (const double value : values) {
      largest = std::max(largest, value);
      least = std::min(least, value > 0 ? value : least);
    }
    // Weights above 1 could overflow in a product; a tiny one is reported as underflow instead.
    const int exponent = largest > 1 && plan_.arithmetic == Arithmetic::Scaled ? std::ilogb(largest) : 0;
    const double scale = exponent == 0 ? 1 : std::ldexp(1.0, -exponent);
    constants.insert(constants.end(), {1, static_cast<double>(exponent), least * scale});
    placement.constant = is_batch();
    placement.offset = constants.size();
    constants.resize(constants.size() + values.size());
    if (plan_.arithmetic == Arithmetic::Scaled) {
      std::ranges::transform(values, &constants[placement.offset], [&](double value) { return value * scale; });
    } else {
      constexpr double minus_infinity = -std::numeric_limits<double>::infinity();
      std::ranges::transform(values, &constants[placement.offset],
                             [](double value) { return value == 0 ? minus_infinity : std::log(value); });
    }
  }

  /// A cell of a sliced table counts as zero only if it is zero in every slice.
  void find_zeros(TableId id, std::span<const double> values) {
    const Scope& scope = problem_.inputs[tables_[id].source].scope;
    std::vector<std::int32_t> first_slice(1, 0);
    for (auto variable = scope.rbegin(); variable != scope.rend(); ++variable) {
      extend_offsets(first_slice, problem_.sizes[*variable], problem_.is_free(*variable) ? first_slice.size() : 0);
    }
    auto& places = place(id).places = std::vector<std::int32_t>(values.size(), -1);
    for (std::size_t cell = 0; cell < values.size(); ++cell) {
      if (values[cell] != 0) places[first_slice[cell]] = first_slice[cell];
    }
  }

  Shape shape_of(const Schedule::Contraction& step, bool skews, Placement& out) {
    const Scope& scope = tables_[step.out].scope;
    out.stored = find_strides(problem_, scope, skews, out.strides);
    const auto axis = [&](Variable v, std::int32_t along_out) {
      return Axis{problem_.sizes[v], along_out, plan_.stride(step.a, v), plan_.stride(step.b, v)};
    };
    Shape shape;
    for (std::size_t i = 0; i < scope.size(); ++i) shape.kept.push_back(axis(scope[i], out.strides[i]));
    for (const Variable variable : step.eliminated) shape.eliminated.push_back(axis(variable, 0));
    return shape;
  }

  /// Copies each row's slice of a constant to the work buffer, which is then where the table is.
  void load(TableId table) {
    Placement loaded;
    write({table, table, Schedule::one, {}, true}, loaded, Kernel::Sliced);
    place(table) = std::move(loaded);
    slices_.erase(table);
  }

  void add_contraction(Schedule::Contraction step) {
    if (!is_batch()) return write(step, place(step.out), std::nullopt);
    for (const TableId operand : {step.a, step.b}) {
      if (slices_.contains(operand)) load(operand);
    }
    if (place(step.a).constant && (!place(step.b).constant || step.a == Schedule::one)) std::swap(step.a, step.b);
    write(step, place(step.out),
          place(step.a).constant   ? Kernel::Sliced
          : place(step.b).constant ? Kernel::Spread
                                   : Kernel::Both);
  }

  /// The cells of a derivative whose table can be non-zero there.
  std::vector<bool> wanted_cells(TableId derivative) {
    const TableId primal = tables_[derivative].primal;
    if (primal < 0 || place(primal).places.empty() || tables_[primal].cells != tables_[derivative].cells) return {};
    std::vector<std::int32_t> cells(1, 0);
    const Scope& scope = tables_[derivative].scope;
    for (auto variable = scope.rbegin(); variable != scope.rend(); ++variable) {
      extend_offsets(cells, problem_.sizes[*variable], plan_.stride(primal, *variable));
    }
    std::vector<bool> wanted(cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) wanted[i] = place(primal).places[cells[i]] >= 0;
    return wanted;
  }

  void write(const Schedule::Contraction& step, Placement& out, std::optional<Kernel> batch_kernel) {
    const bool has_function = tables_[step.a].child >= 0 || tables_[step.b].child >= 0;
    Shape shape = shape_of(step, !is_batch() && !has_function && !is_result_[step.out], out);
    bool swap = false;
    if (has_function) swap = tables_[step.b].child > tables_[step.a].child;
    const Kernel kernel = batch_kernel   ? *batch_kernel
                          : has_function ? Kernel::Scalar
                                         : StepLists::choose_kernel(shape, swap);
    if (swap) shape.swap_operands();
    const Placement& a = place(swap ? step.b : step.a);
    const Placement& b = place(swap ? step.a : step.b);
    const Widths widths{plan_.rows, a.constant ? 1 : plan_.rows, b.constant ? 1 : plan_.rows};
    const std::vector<bool> wanted = wanted_cells(step.out);
    ListBounds bounds{};
    if (has_function) {
      bounds = lists_.of_function(shape, a, b, plan_.terms);
    } else if (a.places.empty() && b.places.empty() && wanted.empty()) {
      bounds = lists_.dense(shape, widths, is_batch() ? Kernel::Scalar : kernel);
      plan_.terms += static_cast<double>(tables_[step.out].cells * problem_.cells(step.eliminated));
    } else {
      bounds = lists_.sparse(shape, widths, a, b, wanted, is_result_[step.out], out, plan_.terms);
    }
    if (const auto slices = slices_.find(step.a); kernel == Kernel::Sliced && slices != slices_.end()) {
      plan_.lists.insert(plan_.lists.end(), slices->second.begin(), slices->second.end());
    }
    out.start = arena_.take(size_of(out));
    out.offset = out.start + HeaderCells * static_cast<std::size_t>(plan_.rows);
    if (const std::size_t line = slack_for(out.stored); line > 0 && !is_batch())
      out.offset = runtime::round_up(out.offset, line);
    // Waking a thread takes about as long as this.
    constexpr double worth_sharing = 2e5;
    if (!is_batch() && terms_of(problem_, plan_.schedule, step) > worth_sharing)
      plan_.large_steps.push_back(plan_.steps.size());
    // With one term there is nothing to add, and in logarithms a maximum is far cheaper.
    const bool maximises = plan_.arithmetic == Arithmetic::Logarithms && (step.maximises || step.eliminated.empty());
    add_step(static_cast<int>(kernel) + (maximises ? maximising : 0), out.offset, a.offset, b.offset, bounds);
  }

  void add_step(int kernel, std::size_t out, std::size_t a, std::size_t b, ListBounds bounds) {
    plan_.steps.push_back(kernel);
    for (const std::size_t word :
         {out, out, a, b, bounds.repeats, bounds.groups, bounds.groups, bounds.end, plan_.lists.size()}) {
      plan_.steps.push_back(static_cast<std::int32_t>(word));
    }
  }

  Plan& plan_;
  Problem& problem_;
  const std::vector<Schedule::Table>& tables_;
  std::vector<std::size_t> last_use_;
  std::vector<bool> is_result_;
  std::map<TableId, Slices> slices_;
  StepLists lists_;
  Arena arena_{0};
};

}  // namespace

std::int32_t Plan::stride(TableId table, Variable variable) const {
  const Scope& scope = schedule.tables[table].scope;
  const auto at = std::ranges::find(scope, variable);
  return at == scope.end() ? 0 : placements[table].strides[at - scope.begin()];
}

Demand demand_of(const Task& task, const Problem& problem, const Schedule& schedule) {
  const std::vector<std::size_t> last = last_uses(task, schedule);
  Demand demand{terms_of(problem, schedule)};
  Arena arena(problem.values.size());
  std::vector<std::pair<std::size_t, std::size_t>> rooms(schedule.tables.size());
  Placement::Strides strides;
  for (std::size_t i = 0; i < schedule.contractions.size(); ++i) {
    const Schedule::Contraction& step = schedule.contractions[i];
    const std::size_t cells = find_strides(problem, schedule.tables[step.out].scope, true, strides);
    const auto terms = static_cast<double>(problem.cells(step.eliminated));

    // The list of terms, with room to grow and the offsets that it is made from.
    const bool has_function = schedule.tables[step.a].child >= 0 || schedule.tables[step.b].child >= 0;
    demand.list_bytes += has_function ? 36 * terms_of(problem, schedule, step) + 44 * static_cast<double>(cells)
                                      : 24 * terms + 200 * std::sqrt(static_cast<double>(cells));
    const std::size_t size = HeaderCells + cells + slack_for(cells);
    rooms[step.out] = {arena.take(size), size};
    for (const TableId operand : {step.a, step.b}) {
      if (last[operand] == i && schedule.tables[operand].kind == Kind::Result)
        arena.give_back(rooms[operand].first, rooms[operand].second);
    }
  }
  demand.cells = static_cast<double>(arena.top());
  return demand;
}

Plan make_plan(const Task& task, Problem problem, Schedule schedule, Arithmetic arithmetic, int rows) {
  Plan plan{std::move(problem), std::move(schedule), arithmetic, rows};
  PlanWriter(task, plan).run();
  return plan;
}

}  // namespace qbn::elimination
