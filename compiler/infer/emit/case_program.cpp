#include "compiler/infer/emit/case_program.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "compiler/infer/emit/case_forms.h"
#include "runtime/math.h"

namespace qbn::emitter {
namespace {

using runtime::Element;

constexpr double infinity = std::numeric_limits<double>::infinity();

class CaseWriter {
 public:
  CaseWriter(const Signature& signature, const std::function<CaseCode(Arithmetic)>& write, bool logarithms)
      : signature_(signature), dynamic_(signature.network.is_dynamic()) {
    add(write(Arithmetic::Scaled));
    auto& words = steps_[0].constants.words;
    input_states_ = words.size();
    for (const NodeId node : signature.columns) words.push_back(signature.network.nodes[node].states());
    may_underflow_ = dynamic_ || steps_[0].least_product <= least_safe_product;
    if (may_underflow_ && logarithms) add(write(Arithmetic::Logarithms));
  }

  CaseProgram write() {
    CaseProgram out{.output_size = steps_[0].value_size - 1, .memory_size = Belief + steps_[0].message_size};
    b_.define("start", [&] { b_.loop(0, out.memory_size, 1, [&](Value i) { b_.store(memory_, i, 0, real(0)); }); });
    b_.define("rows", [&] {
      const Value first_fault = b_.variable(status(Status::Answered));
      b_.loop(0, b_.argument(0), 1, [&](Value row) {
        const Value code = write_row(row, out.output_size);
        b_.store(statuses_, row * b_.argument(1), 0, code);
        b_.assign(first_fault, select(equal(first_fault, 0), code, first_fault));
      });
      b_.store(result_, 0, 0, first_fault);
    });
    out.program = b_.finish();
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      out.offsets[1] = std::max(out.offsets[1], steps_[i].constants.work_size + 8);
      out.constants.at(i) = std::move(steps_[i].constants);
    }
    out.offsets[2] = out.offsets[1] + runtime::round_up(steps_[0].value_size + 8, 8);
    out.workspace_size = out.offsets[2] + signature_.columns.size() / 2 + 1;
    return out;
  }

 private:
  Value real(double value, int lanes = 1) { return b_.constant(value, {Element::F64, lanes}); }
  Value status(Status value) { return b_.constant(value, {Element::I32, 1}); }

  void add(CaseCode code) {
    const bool scaled = steps_.empty();
    const std::string prefix = scaled ? "scaled_" : "log_";
    const Buffer words = scaled ? scaled_words_ : log_words_;
    const Buffer reals = scaled ? scaled_reals_ : log_reals_;
    const runtime::Program& program = steps_.emplace_back(std::move(code)).program;
    // A time step also has backward messages, states and random numbers, which filtering leaves alone.
    firsts_.push_back(dynamic_
                          ? b_.include(program, prefix, {words, reals, work_, cells_, values_, work_, cells_, cells_})
                          : b_.include(program, prefix, {words, reals, work_, cells_, values_}));
  }

  void each_belief_cell(const std::function<void(Value)>& body) {
    for (const auto& [first, cells] : steps_[0].parts) b_.loop(first, first + cells, 1, body);
  }

  void call(Arithmetic arithmetic) {
    const auto which = static_cast<std::size_t>(arithmetic);
    const auto function = [&](const char* name) { return firsts_[which] + steps_[which].program.function(name); };
    if (!dynamic_) return b_.call(function("case"));
    b_.store(work_, 0, StepEvidence, real(0));
    const Value is_first = equal(b_.load(memory_, 0, Steps), 0);
    b_.when(is_first, [&] { b_.call(function("first_forward")); });
    b_.when(!is_first, [&] { b_.call(function("forward"), {0, 1}); });
  }

  /// Returns whether the result can be trusted.
  Value try_scaled() {
    const Value least = b_.variable(real(1));
    each_belief_cell([&](Value i) {
      const Value logarithm = b_.load(memory_, i, Belief);
      const Value p = runtime::exp(logarithm);
      b_.store(work_, i, BeliefSlot, p);
      b_.assign(least, select(-infinity < logarithm, min(least, p), least));
    });
    if (dynamic_) b_.store(work_, 0, LeastForward, broadcast(least, 8));
    call(Arithmetic::Scaled);
    each_belief_cell([&](Value i) { b_.store(work_, i, BeliefSlot, runtime::log(b_.load(work_, i, BeliefSlot))); });
    if (dynamic_) return least_safe_product < fold_min(b_.load(work_, 0, LeastForward, 8)) * steps_[0].least_product;
    // No table has a cell above 1, so underflow loses about 2^-1000 at most, and here nothing comes after it.
    const double least_evidence = std::log(least_safe_factor);
    return may_underflow_ ? least_evidence + steps_[0].log_constant < b_.load(values_, 0, 0) : real(0) < 1;
  }

  void answer(Value code) {
    b_.when(!try_scaled(), [&] {
      if (steps_.size() == 1) return b_.assign(code, status(Status::Limit));
      each_belief_cell([&](Value i) { b_.store(work_, i, BeliefSlot, b_.load(memory_, i, Belief)); });
      call(Arithmetic::Logarithms);
    });
    const Value evidence = b_.load(values_, 0, 0);
    b_.assign(code, select(equal(code, 0) & !(-infinity < evidence), status(Status::Impossible), code));
    if (!dynamic_) return;
    b_.when(equal(code, 0), [&] {
      each_belief_cell([&](Value i) { b_.store(memory_, i, Belief, b_.load(work_, i, BeliefSlot)); });
      b_.store(memory_, 0, LogEvidence, b_.load(memory_, 0, LogEvidence) + evidence);
      b_.store(memory_, 0, Steps, b_.load(memory_, 0, Steps) + 1);
    });
  }

  Value write_row(Value row, std::size_t output_size) {
    const Value code = b_.variable(status(Status::Answered));
    const Value first_input = row * signature_.columns.size();
    b_.loop(0, signature_.columns.size(), 1, [&](Value c) {
      const Value state = b_.load(inputs_, first_input + c, 0);
      b_.store(cells_, c, 0, state);
      const Value fits = (unobserved <= state) & (state < b_.load(scaled_words_, c, input_states_));
      b_.assign(code, select(fits, code, status(Status::Fault)));
    });
    b_.when(equal(code, 0), [&] { answer(code); });
    b_.loop(0, output_size, 1, [&](Value i) {
      b_.store(outputs_, row * output_size + i, 0,
               select(equal(code, 0), b_.load(values_, i, 1), std::numeric_limits<double>::quiet_NaN()));
    });
    return code;
  }

  const Signature& signature_;
  bool dynamic_;
  bool may_underflow_;
  std::size_t input_states_;         ///< Where the scaled words say how many each input has.
  std::vector<CaseCode> steps_;      ///< By Arithmetic.
  std::vector<std::size_t> firsts_;  ///< Where each one's functions start.
  runtime::Builder b_;
  Buffer inputs_ = b_.buffer("inputs", Element::I32);
  Buffer outputs_ = b_.buffer("outputs", Element::F64);
  Buffer statuses_ = b_.buffer("statuses", Element::I32);
  Buffer memory_ = b_.buffer("memory", Element::F64);
  Buffer result_ = b_.buffer("result", Element::I32);
  Buffer work_ = b_.buffer("work", Element::F64);
  Buffer values_ = b_.buffer("values", Element::F64);
  Buffer cells_ = b_.buffer("cells", Element::I32);
  Buffer scaled_words_ = b_.buffer("scaled_words", Element::I32);
  Buffer scaled_reals_ = b_.buffer("scaled_reals", Element::F64);
  Buffer log_words_ = b_.buffer("log_words", Element::I32);
  Buffer log_reals_ = b_.buffer("log_reals", Element::F64);
};

}  // namespace

std::span<const std::byte> CaseProgram::constant(BufferId buffer) const {
  if (buffer < ScaledWords) return {};
  const Constants& own = constants.at(buffer < LogWords ? 0 : 1);
  return buffer == ScaledWords || buffer == LogWords ? std::as_bytes(std::span(own.words))
                                                     : std::as_bytes(std::span(own.reals));
}

CaseProgram write_case_program(const Signature& signature, const std::function<CaseCode(Arithmetic)>& write,
                               bool logarithms) {
  return CaseWriter(signature, write, logarithms).write();
}

CaseProgram write_case_program(const Network& network, Solver& solver, bool logarithms, std::size_t widest) {
  using elimination::Reduction;
  const Task& task = solver.task();
  // Past any of these, straight code would take too long to compile or hold too many copies of its tables.
  constexpr std::size_t most_factors = 1000;
  constexpr std::size_t most_spelt_out = 500'000;
  const double most_terms = std::min(0x1p30, task.memory / 100);
  bool is_listed = task.graph.factors.size() > most_factors || task.graph.cells_of_functions() > most_spelt_out;
  const auto plan = solver.plan_in_place(true, is_listed ? Reduction::WideFunctions : Reduction::Tables);
  const auto terms_of = [](const Solver::FixedPlan& own) { return elimination::terms_of(own.problem, own.schedule); };
  is_listed = is_listed || (plan && terms_of(*plan) > most_terms);
  // A case with no blanks gets code of its own only where that saves much.
  std::optional<Solver::FixedPlan> complete;
  if (plan && !is_listed && !solver.columns().empty() && terms_of(*plan) >= 2e4)
    complete = solver.plan_in_place(false, Reduction::Tables);
  if (plan && complete && terms_of(*plan) < 4 * terms_of(*complete)) complete.reset();
  const auto write = [&](Arithmetic arithmetic) {
    if (!plan) return write_circuit_case(solver.circuit()->circuit(), solver.columns(), task.targets);
    if (is_listed) return write_listed_case(task, *plan, arithmetic);
    // A case seldom needs logarithms, so their code is better small than fast.
    const bool scaled = arithmetic == Arithmetic::Scaled;
    return write_straight_case(task, *plan, scaled && complete ? &*complete : nullptr, arithmetic, scaled ? widest : 1);
  };
  return write_case_program({network, {solver.columns().begin(), solver.columns().end()}, task.targets}, write,
                            logarithms);
}

}  // namespace qbn::emitter
