#include "compiler/infer/temporal/part_writer.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "runtime/math.h"
#include "runtime/random.h"

namespace qbn::temporal {
namespace {

using elimination::TableId;
using runtime::Element;
using Kind = elimination::Schedule::Table::Kind;

struct PartWriter {
  StepCode& step;
  const Part& part;
  const SlicePlan& plan;
  Pass pass;
  Value row;
  std::size_t place;  ///< In the messages.
  runtime::Builder& b = step.b;
  TableCode& code = step.tables;
  const elimination::Problem& problem = plan.problem;
  const elimination::Schedule& schedule = plan.schedule;
  std::vector<View> views = std::vector<View>(schedule.tables.size());
  std::vector<bool> needed = std::vector<bool>(views.size());
  std::size_t results_done = 0;
  // These belong to the function that is being written.
  std::vector<bool> in_hand = std::vector<bool>(views.size());
  std::vector<Value> columns = std::vector<Value>(plan.sources.size());
  Value scale;  ///< What makes the counts add up to 1.
  bool is_piece = false;

  void write() {
    code.use_sizes(problem.sizes);
    find_needed();
    constexpr std::size_t most_in_one = 150;
    if (plan.message && schedule.contractions.size() > most_in_one) {
      write_in_pieces();
    } else {
      std::ranges::for_each(schedule.contractions, [&](const auto& each) { contract(each); });
    }
    if (!plan.message) return decode();
    if (!pass.backward) write_certain_marginals();
    pass_on(view(schedule.evidence));
  }

  /// Only what the message, the results or the decisions read.
  void find_needed() {
    needed[schedule.evidence] = plan.message.has_value();
    for (const TableId result : schedule.results) needed[result] = true;
    if (!schedule.counted.empty()) needed[schedule.total] = true;
    for (auto each = schedule.contractions.rbegin(); each != schedule.contractions.rend(); ++each) {
      if (needed[each->out] || (!plan.message && decides(*each))) needed[each->a] = needed[each->b] = true;
    }
  }

  // LLVM's time grows faster than a function does. Between pieces, tables are in memory.
  void write_in_pieces() {
    std::vector<std::size_t> last_use(views.size());
    for (std::size_t i = 0; i < schedule.contractions.size(); ++i)
      last_use[schedule.contractions[i].a] = last_use[schedule.contractions[i].b] = i;
    last_use[schedule.evidence] = last_use[schedule.total] = schedule.contractions.size();
    const Value outer_row = row;
    is_piece = true;
    for (std::size_t next = 0; next < schedule.contractions.size();) {
      const auto piece = [&] {
        constexpr std::size_t most_instructions = 3000;
        row = b.argument(0);
        while (next < schedule.contractions.size() && b.size() < most_instructions)
          contract(schedule.contractions[next++]);
        for (std::size_t table = 0; table < views.size(); ++table) {
          if (in_hand[table] && schedule.tables[table].kind == Kind::Result && last_use[table] >= next)
            code.store(views[table]);
        }
        in_hand.assign(in_hand.size(), false);
        columns.assign(columns.size(), {});
        scale = {};
      };
      b.call(b.define(fmt::format("piece_{}", ++step.pieces), piece), {outer_row});
    }
    row = outer_row;
  }

  View& view(TableId table) {
    View& own = views[table];
    if (in_hand[table]) return own;
    in_hand[table] = true;
    if (schedule.tables[table].kind != Kind::Result) return own = input(schedule.tables[table]);
    own.cells.clear();
    own.base = code.integer(own.offset);
    return own;
  }

  Value column(std::size_t position) {
    if (columns[position].valid()) return columns[position];
    const auto* earlier = std::get_if<NodeId>(&plan.sources[position]);
    return columns[position] = earlier != nullptr
                                   ? b.load(step.states, row * step.series.network.nodes.size(), std::size_t{*earlier})
                                   : step.cell(row, std::get<std::size_t>(plan.sources[position]));
  }

  void contract(const elimination::Schedule::Contraction& each) {
    if (!needed[each.out]) return;
    View& a = view(each.a);
    View& other = view(each.b);
    const elimination::Schedule::Table& table = schedule.tables[each.out];
    const bool is_result = results_done < schedule.results.size() && each.out == schedule.results[results_done];
    if (is_result && !schedule.counted.empty())
      return add_counts(a, other, each.eliminated, table, problem.counted[schedule.counted[results_done++]]);
    views[each.out] = code.contract(a, other, each.eliminated, each.maximises,
                                    each.out == schedule.evidence && plan.message ? &*plan.message : nullptr);
    in_hand[each.out] = true;
    if (!is_result) return;
    ++results_done;
    code.normalise(views[each.out], step.values,
                   row * step.out.value_size + step.value_places.at(part.nodes[table.scope[0]]), true);
  }

  /// The cells of `values` for a factor have a copy of the table for each slice that the row may pick.
  void add_counts(View& a, View& other, const Scope& eliminated, const elimination::Schedule::Table& table,
                  const elimination::Problem::Counted& counted) {
    const elimination::Problem::Input& source = problem.inputs[counted.input];
    if (!scale.valid())
      scale = step.scaled() ? 1.0 / code.cell(view(schedule.total), 0) : code.cell(view(schedule.total), 0);
    const std::size_t first = runtime::round_up(step.out.value_size, table.cells < 8 ? 1 : 8);
    TableCode::Sink sink{step.values, code.integer(static_cast<std::int64_t>(first)), [&](Value old, Value cell) {
                           return step.scaled() ? fma(cell, scale, old) : old + runtime::exp(cell - scale);
                         }};
    std::map<Variable, std::size_t> slice_strides;
    std::size_t size = table.cells;
    for (const Variable variable : source.scope) {
      if (problem.is_free(variable)) continue;
      slice_strides[variable] = std::exchange(size, size * problem.sizes[variable]);
      sink.base = sink.base + convert(column(problem.given_by[variable]), Element::I64) * slice_strides[variable];
    }
    step.out.value_size = first + size;
    const View sums = code.contract(a, other, eliminated, false, nullptr, &sink);
    std::vector<std::size_t> cells{first};
    for (auto v = source.scope.rbegin(); v != source.scope.rend(); ++v)
      extend_offsets(cells, problem.sizes[*v], problem.is_free(*v) ? sums.stride(*v) : slice_strides[*v]);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (const std::int32_t place = problem.places[counted.first + i]; place >= 0)
        step.out.counts.push_back({cells[i], place, step.scaled() ? problem.values[source.first + i] : 1});
    }
  }

  [[nodiscard]] bool decides(const elimination::Schedule::Contraction& each) const {
    return !each.eliminated.empty() && (each.maximises || step.series.job == Job::Samples);
  }

  View input(const elimination::Schedule::Table& table) {
    const double one = step.scaled() ? 1 : 0;
    if (table.kind == Kind::One) return {.cells = {b.constant(one, {Element::F64, 1})}};
    if (table.kind == Kind::Indicator) {
      // A window on "0 ... 0 1 0 ... 0 1 ... 1" shows any one state, or all of them for a blank.
      std::vector<double> window(3 * table.cells - 1, one);
      std::fill_n(window.begin(), 2 * table.cells - 1, step.scaled() ? 0 : -std::numeric_limits<double>::infinity());
      window[table.cells - 1] = one;
      const Value state = column(table.source);
      const Value start = select(state < 0, 2 * table.cells - 1, table.cells - 1 - state) + code.add_constants(window);
      return code.at(table.scope, code.reals, convert(max(start, unobserved - state), Element::I64));
    }
    const auto index = static_cast<std::size_t>(table.source);
    if (index == plan.belief || index == plan.backward) {
      const auto [buffer, base] = step.message_before(index == plan.backward, row, place);
      View message = code.at(table.scope, buffer, base);
      if (!is_piece && step.registers.contains(place) && pass.backward == (index == plan.backward))
        message.cells = step.registers.at(place);
      return message;
    }
    const elimination::Problem::Input& source = problem.inputs[index];
    const View all = code.at(source.scope, code.reals, {});
    View constant{.scope = table.scope,
                  .constant = std::span(problem.values).subspan(source.first, problem.cells(source.scope))};
    for (const Variable variable : source.scope) {
      if (problem.is_free(variable)) constant.strides.push_back(all.stride(variable));
      if (!problem.is_free(variable))
        constant.slices.push_back({column(problem.given_by[variable]), problem.sizes[variable], all.stride(variable)});
    }
    return constant;
  }

  void add_evidence(Value logarithm) {
    b.store(code.work, 0, LogEvidence, logarithm + b.load(code.work, 0, LogEvidence));
  }

  void pass_on(View& message) {
    const auto [to, base] = step.message_before(pass.backward, row - 1, place);
    // A table that came down to one number can still make the step impossible.
    if (std::isinf(problem.log_constant)) {
      View zero{.cells = {b.constant(step.scaled() ? 0 : problem.log_constant, {Element::F64, 1})}};
      message = code.contract(message, zero, {}, false, &message.scope);
    }
    const bool refreshes = looks_ahead(step.series.job) && step.scaled();
    const bool keeps_evidence = refreshes && pass.backward && step.series.job == Job::Counts;
    if (refreshes) {
      code.refresh(message, [&](Value divisor) {
        if (keeps_evidence) add_evidence(runtime::log(divisor));
      });
    }
    if (keeps_evidence && problem.log_constant != 0) add_evidence(b.constant(problem.log_constant, {Element::F64, 1}));
    if (refreshes || step.series.job == Job::Viterbi) {
      code.copy(message, to, base);
    } else {
      const Value total = code.normalise(message, to, base);
      add_evidence((step.scaled() ? runtime::log(total) : total) + problem.log_constant);
      message = code.at(message.scope, to, base);
    }
    if (step.scaled()) {
      const Value least = code.least_positive(message);
      const WorkSlot slot = pass.backward ? LeastBackward : LeastForward;
      b.store(code.work, 0, slot, min(least, b.load(code.work, 0, slot, least.type.lanes)));
    }
    const auto held = step.registers.find(place);
    for (std::size_t i = 0; held != step.registers.end() && i < held->second.size(); ++i) {
      b.assign(held->second[i], message.cells.empty() ? b.load(to, base, i) : message.cells[i]);
    }
  }

  /// The state of a node that was not eliminated.
  Value known_state(Variable variable) {
    return problem.given_by[variable] >= 0 ? column(problem.given_by[variable]) : b.constant(0, {Element::I32, 1});
  }

  void write_certain_marginals() {
    const Value values = row * step.out.value_size;
    for (const NodeId node : part.nodes) {
      const Variable variable = part.variable_of(node);
      const auto found = step.value_places.find(node);
      if (found == step.value_places.end() || problem.is_free(variable)) continue;
      const Value start = values + found->second;
      b.loop(0, problem.sizes[variable], 1,
             [&](Value i) { b.store(step.values, start + i, 0, b.constant(0, {Element::F64, 1})); });
      b.store(step.values, start, known_state(variable), b.constant(1, {Element::F64, 1}));
    }
  }

  void decode() {
    std::map<Variable, Value> states;
    for (auto each = schedule.contractions.rbegin(); each != schedule.contractions.rend(); ++each) {
      if (!decides(*each)) continue;
      runtime::RandomLanes random(b, step.random, 1, 0, 1);
      const Value uniform = step.series.job == Job::Samples ? random.uniform() : Value{};
      random.save();
      code.choose(view(each->a), view(each->b), each->eliminated, uniform, states);
    }
    const Value next = (row + 1) * step.series.network.nodes.size();
    for (const NodeId node : part.nodes) {
      const Variable variable = part.variable_of(node);
      b.store(step.states, next, std::size_t{node},
              states.contains(variable) ? states.at(variable) : known_state(variable));
    }
  }
};

}  // namespace

void write_part(StepCode& step, const Part& part, const SlicePlan& plan, Pass pass, Value row, std::size_t place) {
  PartWriter{step, part, plan, pass, row, place}.write();
}

}  // namespace qbn::temporal
