#include "compiler/infer/temporal/step_program.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <utility>

#include "compiler/infer/temporal/part_writer.h"
#include "compiler/ir/probabilities.h"

namespace qbn::temporal {
namespace {

using runtime::Element;

class StepWriter : StepCode {
 public:
  StepWriter(const Series& series, Arithmetic arithmetic, StepProgram& out)
      : StepCode(series, arithmetic, out), parts_(split_into_parts(series)) {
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
      value_places[target] = std::exchange(out.value_size, out.value_size + series.network.nodes[target].states());
    }
  }

  runtime::Program write() {
    for (const bool backward : {false, true}) {
      const std::string name = backward ? "backward" : "forward";
      const bool used = !backward || looks_ahead(series.job);
      b.define("first_" + name, [&] {
        if (used) write_step({true, backward, false}, tables.integer(0));
      });
      const std::size_t with_blanks = b.define(name + "_with_blanks", [&] {
        if (used) write_step({false, backward, false}, b.argument(0));
      });
      b.define(name, [&] {
        if (used) write_loop(backward, with_blanks);
      });
    }
    return b.finish();
  }

 private:
  // Small messages stay in registers from one row to the next, as well as going to memory.
  void write_loop(bool backward, std::size_t with_blanks) {
    const auto reload = [&](Value row) {
      for (auto& [place, held] : registers) {
        const auto [buffer, base] = message_before(backward, row, place);
        for (std::size_t i = 0; i < held.size(); ++i) b.assign(held[i], b.load(buffer, base, i));
      }
    };
    constexpr std::size_t most_in_registers = 12;
    for (const auto& [place, cells] : out.parts) {
      if (place + cells > most_in_registers || (!backward && series.job >= Job::Viterbi)) break;
      std::generate_n(std::back_inserter(registers[place]), cells,
                      [&] { return b.variable(b.constant(0, {Element::F64, 1})); });
    }
    reload(b.argument(1) - 1);
    write_rows(backward, [&](Value row) {
      b.call(with_blanks, {row});
      reload(row - 1);
    });
    registers.clear();
  }

  void write_rows(bool backward, const std::function<void(Value)>& with_blanks) {
    b.loop(b.argument(0), b.argument(1), 1, [&](Value counter) {
      const Value row = backward ? b.argument(0) + b.argument(1) - 1 - counter : counter;
      if (series.columns.empty()) return with_blanks(row);
      const Value blank = has_blank(row);
      b.when(blank, [&] { with_blanks(row); });
      b.when(!blank, [&] { write_step({false, backward, true}, row); });
    });
  }

  Value has_blank(Value row) {
    Value signs = cell(row, 0);
    for (std::size_t c = 1; c < series.columns.size(); ++c) signs = signs | cell(row, c);
    return signs < 0;
  }

  void write_step(Pass pass, Value row) {
    for (std::size_t p = 0; p < parts_.size(); ++p) {
      const SlicePlan plan = plan_slice(series, parts_[p], pass, arithmetic);
      out.least_product = std::min(out.least_product, plan.least_product);
      write_part(*this, parts_[p], plan, pass, row, out.parts[p].first);
      if (pass.is_first) out.log_constant = std::max(out.log_constant, plan.problem.log_constant);
    }

    if (!pass.backward && !looks_ahead(series.job))
      b.store(values, row * out.value_size, 0, b.load(tables.work, 0, StepEvidence));
  }

  std::vector<Part> parts_;
};

}  // namespace

StepProgram write_step_program(const Series& series, Arithmetic arithmetic) {
  StepProgram out;
  out.program = StepWriter(series, arithmetic, out).write();
  return out;
}

emitter::CaseProgram write_filter_program(const Series& series) {
  return emitter::write_case_program(
      {series.network, series.columns, series.targets},
      [&](Arithmetic arithmetic) -> emitter::CaseCode { return write_step_program(series, arithmetic); }, true);
}

}  // namespace qbn::temporal
