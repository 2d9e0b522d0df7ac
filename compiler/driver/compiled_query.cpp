// Rows go through shared plans, sixteen at a time. That wastes most lanes on a lone row, so the
// marginals of a small network also get straight code of their own.
#include <qbn/compiled.h>

#include <algorithm>
#include <limits>
#include <optional>

#include "compiler/driver/by_solving.h"
#include "compiler/driver/compiled_logic.h"
#include "compiler/driver/model_data.h"
#include "compiler/driver/selection.h"
#include "compiler/driver/table.h"
#include "compiler/infer/emit/case_runner.h"

namespace qbn {
namespace {

Ask compilable_ask(const Network& network, std::string_view question, bool has_outputs) {
  const Ask ask = find_question({std::string(question)}, Status::WrongCall).ask;
  if (ask < Ask::Count || ask > Ask::Map || ask == Ask::Conflict || ask == Ask::Samples)
    wrong_call("count, possible, marginals, joint, evidence, mpe and map can be compiled; use ask for {}", question);
  if (network.is_dynamic()) wrong_call("a dynamic model needs a Filter, or to be unrolled");
  if (!has_outputs && (ask == Ask::Map || ask == Ask::Joint)) wrong_call("{} needs its outputs", question);
  return ask;
}

}  // namespace

struct CompiledQuery::Data {
  Data(Network model, Ask ask, Ends nodes, const CompileOptions& options)
      : network(std::move(model)), ends(std::move(nodes)), gives_states(ask == Ask::Mpe || ask == Ask::Map) {
    if (ask < Ask::Marginals) {
      logic =
          std::make_unique<CompiledLogic>(network, ask, ends, memory_for({.memory = options.memory}), options.engine);
      output_size = logic->output_size();
      return;
    }
    solver = std::make_unique<Solver>(network, options_for(ask, options));
    const Task& task = solver->task();
    output_size = gives_states ? ends.outputs.size() : task.value_count();
    solver->plan_ahead(options.engine == Engine::Auto ? 1 : 10);
    constexpr std::size_t most_steps = 1000;
    constexpr std::size_t widest = 64;
    const elimination::Plan* general = solver->shared_plan(true);
    if (task.goal <= Goal::Marginals && options.engine == Engine::Jit && general != nullptr &&
        general->steps.size() <= most_steps * elimination::StepWords)
      straight.emplace(emitter::write_case_program(network, *solver, false, widest), Engine::Jit);
  }

  struct Scratch {
    emitter::CaseRunner::Room room;
    Batch batch;
    std::vector<State> cells;
  };

  [[nodiscard]] Solver::Options options_for(Ask ask, const CompileOptions& given) const {
    Solver::Options options = solver_options(ask, network, ends.outputs, {.memory = given.memory});
    options.columns = ends.inputs;
    options.kernels = elimination::kernels_for(given.engine);
    return options;
  }

  template <class T>
  void check(std::size_t inputs, std::span<T> outputs, std::size_t rows) const {
    if (std::is_same_v<T, State> != gives_states)
      wrong_call("the outputs of mpe and map are states, and those of the other questions probabilities");
    if (inputs != columns.size() || outputs.size() != rows * output_size)
      wrong_call("this query takes {} inputs and gives {} outputs for each case", columns.size(), output_size);
  }

  void check_states(std::span<const State> cells, std::size_t rows) const {
    for (std::size_t r = 0; r < rows; ++r) {
      for (std::size_t c = 0; c < columns.size(); ++c)
        check_state(network.nodes[columns[c]], cells[r * columns.size() + c]);
    }
  }

  template <class T>
  static double copy(const Result& result, std::span<T> out) {
    if constexpr (std::is_same_v<T, State>) {
      result.impossible() ? std::ranges::fill(out, unobserved) : std::ranges::copy(result.assignments, out.begin()).out;
    } else {
      result.impossible() ? std::ranges::fill(out, std::numeric_limits<double>::quiet_NaN())
                          : std::ranges::copy(result.values, out.begin()).out;
    }
    return result.log_evidence;
  }

  template <class T>
  void solve(Scratch& own, std::span<const State> cells, std::span<T> outputs, std::span<double> logarithms) {
    if constexpr (std::is_same_v<T, double>) {
      // Anything amiss is left to the plans, which explain it or redo it.
      if (straight && logarithms.size() == 1 &&
          straight->run(cells.data(), outputs.data(), own.room) == Status::Answered) {
        logarithms[0] = own.room.log_evidence;
        return;
      }
    }
    Batch& batch = own.batch;
    std::tie(batch.cells, batch.rows, batch.rows_left) = std::tuple(cells, logarithms.size(), logarithms.size());
    check_states(cells, batch.rows);
    if constexpr (std::is_same_v<T, double>) {
      if (logic) return logic->run(cells, outputs, logarithms);
    }
    const auto take = [&](std::size_t r, const Result& result) {
      logarithms[r] = copy(result, outputs.subspan(r * output_size, output_size));
    };
    solver->assign_planned(batch);
    solver->solve(batch, std::cref(take));
  }

  template <class T>
  double run(std::span<const State> inputs, std::span<T> outputs) {
    check(inputs.size(), outputs, 1);
    double logarithm = 0;
    solve(*scratch.borrow(), inputs, outputs, {&logarithm, 1});
    return logarithm;
  }

  template <class T>
  void run(std::span<const State* const> given, std::span<T> outputs, std::span<double> logarithms) {
    check(given.size(), outputs, logarithms.size());
    const auto own = scratch.borrow();
    for (std::size_t first = 0; first < logarithms.size(); first += block) {
      const std::size_t rows = std::min(block, logarithms.size() - first);
      for (std::size_t c = 0; c < given.size(); ++c) {
        for (std::size_t r = 0; r < rows; ++r) own->cells[r * given.size() + c] = given[c][first + r];
      }
      const std::span<const State> cells = std::span(own->cells).first(rows * given.size());
      solve(*own, cells, outputs.subspan(first * output_size, rows * output_size), logarithms.subspan(first, rows));
    }
  }

  static constexpr std::size_t block = 16 * elimination::vector_lanes;

  Network network;
  Ends ends;
  const std::vector<NodeId>& columns = ends.inputs;
  bool gives_states;
  std::unique_ptr<Solver> solver;  ///< Or else the next.
  std::unique_ptr<CompiledLogic> logic;
  std::size_t output_size = 0;
  std::optional<emitter::CaseRunner> straight;
  runtime::Pool<Scratch> scratch{[this] {
    return std::make_unique<Scratch>(Scratch{straight ? straight->make_room() : emitter::CaseRunner::Room{},
                                             {},
                                             std::vector<State>(block * columns.size())});
  }};
};

CompiledQuery::CompiledQuery(const Model& model, std::string_view question, const std::vector<std::string>& inputs,
                             const std::vector<std::string>& outputs, const CompileOptions& options) {
  Network network = network_of(model);
  const Ask ask = compilable_ask(network, question, !outputs.empty());
  if (ask >= Ask::Marginals) require_numbers_for(question, network);
  Ends ends = find_ends(network, inputs, outputs);
  if (ask == Ask::Count && outputs.empty()) ends.outputs = network.projection;
  if (ask == Ask::Evidence) ends.outputs.clear();
  data_ = watched(options.progress,
                  [&] { return std::make_shared<Data>(std::move(network), ask, std::move(ends), options); });
}

const std::vector<NodeId>& CompiledQuery::inputs() const { return data_->ends.inputs; }
const std::vector<NodeId>& CompiledQuery::outputs() const { return data_->ends.outputs; }
std::size_t CompiledQuery::output_size() const { return data_->output_size; }
bool CompiledQuery::has_plan(bool with_blanks) const { return data_->logic || data_->solver->has_plan(with_blanks); }

std::string CompiledQuery::count(std::span<const State> inputs) const {
  if (!data_->logic) wrong_call("this query was not compiled for count");
  if (inputs.size() != data_->columns.size()) wrong_call("this query takes {} inputs", data_->columns.size());
  data_->check_states(inputs, 1);
  return data_->logic->count(inputs).str();
}

double CompiledQuery::run(std::span<const State> inputs, std::span<double> probabilities) const {
  return data_->run(inputs, probabilities);
}
double CompiledQuery::run(std::span<const State> inputs, std::span<State> states) const {
  return data_->run(inputs, states);
}

void CompiledQuery::run(std::span<const State* const> columns, std::span<double> probabilities,
                        std::span<double> logarithms) const {
  data_->run(columns, probabilities, logarithms);
}

void CompiledQuery::run(std::span<const State* const> columns, std::span<State> states,
                        std::span<double> logarithms) const {
  data_->run(columns, states, logarithms);
}

}  // namespace qbn
