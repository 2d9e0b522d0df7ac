#include "compiler/temporal/step_program.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <utility>

#include "compiler/graph/probabilities.h"
#include "compiler/temporal/slice_plan.h"
#include "runtime/math.h"
#include "runtime/random.h"

namespace qbn::temporal {
namespace {

using exact::TableId;
using runtime::Element;
using Kind = exact::Schedule::Table::Kind;

class StepWriter {
 public:
  StepWriter(const Series& series, Arithmetic arithmetic, StepProgram& out)
      : series_(series),
        arithmetic_(arithmetic),
        out_(out),
        parts_(split_into_parts(series.network)),
        code_(b_, arithmetic, out.constants) {
    for (const Part& part : parts_) {
      // Planning refuses a message that is too large, so this comes before any size is used.
      plan_slice(series, part, {}, arithmetic);
      const auto cells = static_cast<std::size_t>(combinations(series.network, part.interface));
      out.parts.emplace_back(out.message_size, cells);
      out.message_size += cells < 8 ? cells : runtime::round_up(cells, 8);
    }
    out.constants.work_size = BeliefSlot + runtime::round_up(out.message_size, 8);
    out.value_size = 1;
    for (const NodeId target :
         series.job == Job::Filter || series.job == Job::Smooth ? series.targets : std::vector<NodeId>{}) {
      value_places_[target] = std::exchange(out.value_size, out.value_size + series.network.nodes[target].states());
    }
  }

  runtime::Program write() {
    for (const bool backward : {false, true}) {
      const std::string name = backward ? "backward" : "forward";
      const bool used = !backward || looks_ahead(series_.job);
      b_.define("first_" + name, [&] {
        if (used) write_step({true, backward, false}, code_.integer(0));
      });
      const std::size_t with_blanks = b_.define(name + "_with_blanks", [&] {
        if (used) write_step({false, backward, false}, b_.argument(0));
      });
      b_.define(name, [&] {
        if (used) write_loop(backward, with_blanks);
      });
    }
    return b_.finish();
  }

 private:
  [[nodiscard]] bool scaled() const { return arithmetic_ == Arithmetic::Scaled; }

  /// Where a part's message is before a row is done.
  [[nodiscard]] std::pair<Buffer, Value> message_before(bool backward, Value row, std::size_t place) {
    if (backward) return {messages_, (row + 1) * out_.message_size + place};
    return {code_.work, code_.integer(static_cast<std::int64_t>(BeliefSlot + place))};
  }

  // Small messages stay in registers from one row to the next, as well as going to memory.
  void write_loop(bool backward, std::size_t with_blanks) {
    const auto reload = [&](Value row) {
      for (auto& [place, cells] : registers_) {
        const auto [buffer, base] = message_before(backward, row, place);
        for (std::size_t i = 0; i < cells.size(); ++i) b_.assign(cells[i], b_.load(buffer, base, i));
      }
    };
    constexpr std::size_t most_in_registers = 12;
    for (const auto& [place, cells] : out_.parts) {
      if (place + cells > most_in_registers || (!backward && series_.job >= Job::Viterbi)) break;
      std::generate_n(std::back_inserter(registers_[place]), cells,
                      [&] { return b_.variable(b_.constant(0, {Element::F64, 1})); });
    }
    reload(b_.argument(1) - 1);
    write_rows(backward, [&](Value row) {
      b_.call(with_blanks, {row});
      reload(row - 1);
    });
    registers_.clear();
  }

  void write_rows(bool backward, const std::function<void(Value)>& with_blanks) {
    b_.loop(b_.argument(0), b_.argument(1), 1, [&](Value counter) {
      const Value row = backward ? b_.argument(0) + b_.argument(1) - 1 - counter : counter;
      if (series_.columns.empty()) return with_blanks(row);
      Value signs = cell(row, 0);
      for (std::size_t c = 1; c < series_.columns.size(); ++c) signs = signs | cell(row, c);
      b_.when(signs < 0, [&] { with_blanks(row); });
      b_.when(0 <= signs, [&] { write_step({false, backward, true}, row); });
    });
  }

  Value cell(Value row, std::size_t column) { return b_.load(cells_, row * series_.columns.size(), column); }

  void write_step(Pass pass, Value row) {
    double least_product = 1;
    for (std::size_t p = 0; p < parts_.size(); ++p) {
      const SlicePlan plan = plan_slice(series_, parts_[p], pass, arithmetic_);
      least_product = std::min(least_product, plan.least_product);
      PartWriter{*this, plan, pass, row, out_.parts[p].first}.write(parts_[p]);
    }
    out_.least_product = std::min(out_.least_product, least_product);
    if (!pass.backward && !looks_ahead(series_.job))
      b_.store(values_, row * out_.value_size, 0, b_.load(code_.work, 0, LogEvidence));
  }

  struct PartWriter {
    StepWriter& step;
    const SlicePlan& plan;
    Pass pass;
    Value row;
    std::size_t place;  ///< In the messages.
    runtime::Builder& b = step.b_;
    TableCode& code = step.code_;
    const exact::Problem& problem = plan.problem;
    const exact::Schedule& schedule = plan.schedule;
    std::vector<View> views = std::vector<View>(schedule.tables.size());
    std::vector<Value> columns;
    std::size_t counts_done = 0;
    Value scale;  ///< What makes the counts add up to 1.

    void write(const Part& part) {
      code.use_sizes(problem.sizes);
      const std::size_t size = step.series_.network.nodes.size();
      for (const auto& source : plan.sources) {
        const auto* earlier = std::get_if<NodeId>(&source);
        columns.push_back(earlier != nullptr ? b.load(step.states_, row * size, std::size_t{*earlier})
                                             : step.cell(row, std::get<std::size_t>(source)));
      }
      compute_tables();
      if (!plan.message) return decode(part);
      if (!pass.backward && step.series_.job != Job::Counts) write_marginals(part);
      pass_on(views[schedule.evidence]);
    }

    /// Only what the message, the marginals or the decisions read.
    void compute_tables() {
      std::vector<bool> needed(views.size());
      needed[schedule.evidence] = plan.message.has_value();
      for (const TableId result : schedule.results) needed[result] = true;
      needed[schedule.total] = needed[schedule.total] || !schedule.counted.empty();
      for (auto each = schedule.contractions.rbegin(); each != schedule.contractions.rend(); ++each) {
        if (needed[each->out] || (!plan.message && decides(*each))) needed[each->a] = needed[each->b] = true;
      }
      for (std::size_t table = 0; table < views.size(); ++table) {
        if (needed[table] && schedule.tables[table].kind != Kind::Result) views[table] = input(schedule.tables[table]);
      }
      for (const auto& [out, a, other, eliminated, maximises] : schedule.contractions) {
        if (!needed[out]) continue;
        if (const std::size_t next = counts_done; next < schedule.counted.size() && out == schedule.results[next]) {
          add_counts(views[a], views[other], eliminated, schedule.tables[out], problem.counted[schedule.counted[next]]);
          continue;
        }
        views[out] = code.contract(views[a], views[other], eliminated, maximises,
                                   out == schedule.evidence && plan.message ? &*plan.message : nullptr);
      }
    }

    /// The cells of `values` for a factor have a copy of the table for each slice that the row may pick.
    void add_counts(View& a, View& other, const Scope& eliminated, const exact::Schedule::Table& table,
                    const exact::Problem::Counted& counted) {
      const exact::Problem::Input& source = problem.inputs[counted.input];
      if (counts_done++ == 0) scale = code.cell(views[schedule.total], 0);
      if (counts_done == 1 && step.scaled()) scale = 1.0 / scale;
      const std::size_t first = runtime::round_up(step.out_.value_size, table.cells < 8 ? 1 : 8);
      TableCode::Sink sink{step.values_, code.integer(static_cast<std::int64_t>(first)), [&](Value old, Value cell) {
                             return step.scaled() ? fma(cell, scale, old) : old + runtime::exp(cell - scale);
                           }};
      std::map<Variable, std::size_t> slice_strides;
      std::size_t size = table.cells;
      for (const Variable variable : source.scope) {
        if (problem.is_free(variable)) continue;
        slice_strides[variable] = std::exchange(size, size * problem.sizes[variable]);
        sink.base = sink.base + convert(columns[problem.given_by[variable]], Element::I64) * slice_strides[variable];
      }
      step.out_.value_size = first + size;
      const View sums = code.contract(a, other, eliminated, false, nullptr, &sink);
      std::vector<std::size_t> cells{first};
      for (auto v = source.scope.rbegin(); v != source.scope.rend(); ++v)
        extend_offsets(cells, problem.sizes[*v], problem.is_free(*v) ? sums.stride(*v) : slice_strides[*v]);
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (const std::int32_t place = problem.places[counted.first + i]; place >= 0)
          step.out_.counts.push_back({cells[i], place, step.scaled() ? problem.values[source.first + i] : 1});
      }
    }

    [[nodiscard]] bool decides(const exact::Schedule::Contraction& each) const {
      return !each.eliminated.empty() && (each.maximises || step.series_.job == Job::Samples);
    }

    View input(const exact::Schedule::Table& table) {
      const double one = step.scaled() ? 1 : 0;
      if (table.kind == Kind::One) return {.cells = {b.constant(one, {Element::F64, 1})}};
      if (table.kind == Kind::Indicator) {
        // A window on "0 ... 0 1 0 ... 0 1 ... 1" shows any one state, or all of them for a blank.
        std::vector<double> window(3 * table.cells - 1, one);
        std::fill_n(window.begin(), 2 * table.cells - 1, step.scaled() ? 0 : -std::numeric_limits<double>::infinity());
        window[table.cells - 1] = one;
        const Value state = columns[table.source];
        const Value start = select(state < 0, 2 * table.cells - 1, table.cells - 1 - state);
        return code.at(table.scope, code.reals, convert(start, Element::I64) + code.add_constants(window));
      }
      const auto index = static_cast<std::size_t>(table.source);
      if (index == plan.belief || index == plan.backward) {
        const auto [buffer, base] = step.message_before(index == plan.backward, row, place);
        View message = code.at(table.scope, buffer, base);
        if (step.registers_.contains(place) && pass.backward == (index == plan.backward))
          message.cells = step.registers_.at(place);
        return message;
      }
      const exact::Problem::Input& source = problem.inputs[index];
      const View all = code.at(source.scope, code.reals, {});
      View view{.scope = table.scope,
                .constant = std::span(problem.values).subspan(source.first, problem.cells(source.scope))};
      for (const Variable variable : source.scope) {
        if (problem.is_free(variable)) view.strides.push_back(all.stride(variable));
        if (!problem.is_free(variable))
          view.slices.push_back({columns[problem.given_by[variable]], problem.sizes[variable], all.stride(variable)});
      }
      return view;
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
      const bool refreshes = looks_ahead(step.series_.job) && step.scaled();
      const bool keeps_evidence = refreshes && pass.backward && step.series_.job == Job::Counts;
      if (refreshes) {
        code.refresh(message, [&](Value divisor) {
          if (keeps_evidence) add_evidence(runtime::log(divisor));
        });
      }
      if (keeps_evidence && problem.log_constant != 0)
        add_evidence(b.constant(problem.log_constant, {Element::F64, 1}));
      if (refreshes || step.series_.job == Job::Viterbi) {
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
      const auto held = step.registers_.find(place);
      for (std::size_t i = 0; held != step.registers_.end() && i < held->second.size(); ++i) {
        b.assign(held->second[i], message.cells.empty() ? b.load(to, base, i) : message.cells[i]);
      }
    }

    /// The state of a node that was not eliminated.
    Value known_state(Variable variable) {
      return problem.given_by[variable] >= 0 ? columns[problem.given_by[variable]] : b.constant(0, {Element::I32, 1});
    }

    void write_marginals(const Part& part) {
      const Value values = row * step.out_.value_size;
      for (const TableId result : schedule.results) {
        code.normalise(views[result], step.values_, values + step.value_places_.at(schedule.tables[result].scope[0]),
                       true);
      }
      for (const NodeId node : part.nodes) {
        const auto found = step.value_places_.find(node);
        if (found == step.value_places_.end() || problem.is_free(static_cast<Variable>(node))) continue;
        const Value start = values + found->second;
        b.loop(0, problem.sizes[node], 1,
               [&](Value i) { b.store(step.values_, start + i, 0, b.constant(0, {Element::F64, 1})); });
        b.store(step.values_, start, known_state(static_cast<Variable>(node)), b.constant(1, {Element::F64, 1}));
      }
    }

    void decode(const Part& part) {
      std::map<Variable, Value> states;
      for (auto each = schedule.contractions.rbegin(); each != schedule.contractions.rend(); ++each) {
        if (!decides(*each)) continue;
        runtime::RandomLanes random(b, step.random_, 1, 0, 1);
        const Value uniform = step.series_.job == Job::Samples ? random.uniform() : Value{};
        random.save();
        code.choose(views[each->a], views[each->b], each->eliminated, uniform, states);
      }
      const Value next = (row + 1) * step.series_.network.nodes.size();
      for (const NodeId node : part.nodes) {
        const auto variable = static_cast<Variable>(node);
        b.store(step.states_, next, variable, states.contains(variable) ? states.at(variable) : known_state(variable));
      }
    }
  };

  const Series& series_;
  Arithmetic arithmetic_;
  StepProgram& out_;
  std::vector<Part> parts_;
  runtime::Builder b_;
  TableCode code_;
  Buffer cells_ = b_.buffer("cells", Element::I32);
  Buffer messages_ = b_.buffer("messages", Element::F64);
  Buffer values_ = b_.buffer("values", Element::F64);
  Buffer states_ = b_.buffer("states", Element::I32);
  Buffer random_ = b_.buffer("random", Element::I32);
  std::map<std::uint32_t, std::size_t> value_places_;
  std::map<std::size_t, std::vector<Value>> registers_;  ///< By a part's place, inside a loop over rows.
};

}  // namespace

StepProgram write_step_program(const Series& series, Arithmetic arithmetic) {
  StepProgram out;
  out.program = StepWriter(series, arithmetic, out).write();
  return out;
}

}  // namespace qbn::temporal
