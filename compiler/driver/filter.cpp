#include <qbn/compiled.h>

#include <algorithm>
#include <limits>

#include "compiler/driver/model_data.h"
#include "compiler/driver/question.h"
#include "compiler/driver/selection.h"
#include "compiler/infer/emit/case_runner.h"
#include "compiler/infer/temporal/step_program.h"

namespace qbn {

struct Filter::Data {
  Model model;
  Ends ends;
  std::shared_ptr<emitter::CaseRunner> runner;
  emitter::CaseRunner::Room room;
};

Filter::Filter(const Model& model, const std::vector<std::string>& inputs, const std::vector<std::string>& outputs,
               const CompileOptions& options) {
  if (!model.is_dynamic()) wrong_call("filter is for dynamic networks, and this one has no time");
  Network network = network_of(model);
  require_numbers_for("filter", network);
  const Ends ends = find_ends(network, inputs, outputs);
  const temporal::Series series{network, temporal::Job::Filter, ends.inputs, ends.outputs,
                                memory_for({.memory = options.memory})};
  const auto runner = std::make_shared<emitter::CaseRunner>(
      watched(options.progress, [&] { return temporal::write_filter_program(series); }), options.engine);
  data_ = std::make_unique<Data>(Data{model, ends, runner, runner->make_room()});
}

Filter::Filter(const Filter& other) : data_(std::make_unique<Data>(*other.data_)) {}

Filter& Filter::operator=(const Filter& other) {
  if (this != &other) *data_ = *other.data_;
  return *this;
}

Filter::~Filter() = default;

const std::vector<NodeId>& Filter::inputs() const { return data_->ends.inputs; }
const std::vector<NodeId>& Filter::outputs() const { return data_->ends.outputs; }
std::size_t Filter::output_size() const { return data_->runner->output_size(); }

double Filter::step(std::span<const State> states, std::span<double> marginals) {
  if (states.size() != inputs().size() || marginals.size() != output_size())
    wrong_call("this filter takes {} inputs and gives {} outputs", inputs().size(), output_size());
  if (data_->runner->run(states.data(), marginals.data(), data_->room) == Status::Answered)
    return data_->room.memory[emitter::LogEvidence];
  for (std::size_t c = 0; c < states.size(); ++c) check_state(network_of(data_->model).nodes[inputs()[c]], states[c]);
  return -std::numeric_limits<double>::infinity();
}

void Filter::restart() { std::ranges::fill(data_->room.memory, 0); }

}  // namespace qbn
