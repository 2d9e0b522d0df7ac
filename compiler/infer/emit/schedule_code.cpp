#include "compiler/infer/emit/schedule_code.h"

#include <algorithm>
#include <cmath>

namespace qbn::emitter {

using runtime::Element;
using Kind = Schedule::Table::Kind;

double prepare_values(Problem& problem, Arithmetic arithmetic) {
  double least_product = 1;
  for (const Problem::Input& input : problem.inputs) {
    const std::span values = std::span(problem.values).subspan(input.first, problem.cells(input.scope));
    const double scale = std::max(std::ranges::max(values), 1.0);
    double least = 1;
    for (double& value : values) {
      if (value > 0) least = std::min(least, value / scale);
      value = arithmetic == Arithmetic::Scaled ? value / scale : std::log(value) - std::log(scale);
    }
    problem.log_constant += std::log(scale);
    least_product *= least;
  }
  return least_product;
}

void ScheduleCode::write_contractions(std::span<const TableId> wanted, bool may_cut_into_pieces) {
  code.use_sizes(problem.sizes);
  for (const TableId table : wanted) needed_[table] = true;
  for (const TableId result : schedule.results) needed_[result] = true;
  for (auto step = schedule.contractions.rbegin(); step != schedule.contractions.rend(); ++step) {
    if (needed_[step->out]) needed_[step->a] = needed_[step->b] = true;
  }
  constexpr std::size_t most_in_one = 150;
  if (may_cut_into_pieces && schedule.contractions.size() > most_in_one) return write_in_pieces(wanted);
  for (const Schedule::Contraction& step : schedule.contractions) write_step(step);
}

// LLVM's time grows faster than a function does. Between pieces, tables are in memory.
void ScheduleCode::write_in_pieces(std::span<const TableId> wanted) {
  std::vector<std::size_t> last_use(views_.size());
  for (std::size_t i = 0; i < schedule.contractions.size(); ++i)
    last_use[schedule.contractions[i].a] = last_use[schedule.contractions[i].b] = i;
  for (const TableId table : wanted) last_use[table] = schedule.contractions.size();
  const Value outer_row = row;
  is_in_pieces = true;
  for (std::size_t next = 0; next < schedule.contractions.size();) {
    const auto piece = [&] {
      constexpr std::size_t most_instructions = 3000;
      row = b.argument(0);
      while (next < schedule.contractions.size() && b.size() < most_instructions)
        write_step(schedule.contractions[next++]);
      for (std::size_t table = 0; table < views_.size(); ++table) {
        if (in_hand_[table] && schedule.tables[table].kind == Kind::Result && last_use[table] >= next)
          code.store(views_[table]);
      }
      in_hand_.assign(in_hand_.size(), false);
      columns_.assign(columns_.size(), {});
      end_piece();
    };
    b.call(b.define(fmt::format("piece_{}", ++code.pieces), piece), {outer_row});
  }
  row = outer_row;
}

View& ScheduleCode::view(TableId table) {
  View& own = views_[table];
  if (in_hand_[table]) return own;
  in_hand_[table] = true;
  if (schedule.tables[table].kind != Kind::Result) return own = input(schedule.tables[table]);
  own.cells.clear();
  own.base = code.integer(own.offset);
  return own;
}

Value ScheduleCode::column(std::size_t position) {
  if (!columns_[position].valid()) columns_[position] = load_column(position);
  return columns_[position];
}

void ScheduleCode::contract(const Schedule::Contraction& step) {
  View& a = view(step.a);
  views_[step.out] = code.contract(a, view(step.b), step.eliminated, step.maximises, layout_of(step.out));
  in_hand_[step.out] = true;
}

void ScheduleCode::write_step(const Schedule::Contraction& step) {
  if (!needed_[step.out]) return;
  const bool is_result = results_done_ < schedule.results.size() && step.out == schedule.results[results_done_];
  is_result ? write_result(step, results_done_++) : contract(step);
}

void ScheduleCode::write_result(const Schedule::Contraction& step, std::size_t /*position*/) {
  contract(step);
  const auto [buffer, base] = place_of_marginal(schedule.tables[step.out].scope[0]);
  code.normalise(views_[step.out], buffer, base, true);
}

View ScheduleCode::input(const Schedule::Table& table) {
  if (table.kind == Kind::One) return {.cells = {b.constant(code.scaled() ? 1 : 0, {Element::F64, 1})}};
  if (table.kind == Kind::Indicator) {
    std::vector<double> window = elimination::indicator_window(table.cells);
    for (double& cell : window) cell = code.scaled() ? cell : std::log(cell);
    const Value state = column(table.source);
    const Value start = select(state < 0, 2 * table.cells - 1, table.cells - 1 - state) + code.add_constants(window);
    return code.at(table.scope, code.reals, convert(indicator_start(state, start), Element::I64));
  }
  const Problem::Input& source = problem.inputs[table.source];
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

Value ScheduleCode::known_state(Variable variable) {
  return problem.given_by[variable] >= 0 ? column(problem.given_by[variable]) : b.constant(0, {Element::I32, 1});
}

void ScheduleCode::write_certain_marginal(Variable variable) {
  if (problem.is_free(variable)) return;
  const std::pair<Buffer, Value> place = place_of_marginal(variable);
  b.loop(0, problem.sizes[variable], 1,
         [&](Value i) { b.store(place.first, place.second + i, 0, b.constant(0, {Element::F64, 1})); });
  b.store(place.first, place.second, known_state(variable), b.constant(1, {Element::F64, 1}));
}

}  // namespace qbn::emitter
