#include <algorithm>
#include <functional>

#include "compiler/driver/collector.h"
#include "compiler/driver/question.h"
#include "compiler/driver/writers/writer.h"
#include "compiler/support/text.h"
#include "runtime/memory.h"

namespace qbn {
namespace {

void answer_model(Model model, const Request& request, WatchedAnswers& answers) {
  const auto kernels = ModelData::of(model).kernels;
  watched(request.progress, [&] { answer(take_network(std::move(model)), request, answers, kernels); }, answers.share);
}

void collect_answers(const Model& model, const Request& request, std::function<void(Answer&)> take) {
  Collector collector(std::move(take));
  collector.collect([&] { answer_model(model, request, collector); });
}

/// Reserves a large table at once.
void make_room(std::vector<double>& values, std::size_t size) {
  if (values.capacity() >= size) return;
  values.reserve(size);
  runtime::prefer_huge_pages(values.data(), size * sizeof(double));
}

std::size_t position_of(std::span<const std::string> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    wrong_call("the answer has no '{}' here; it has {}", name, names.empty() ? "none" : listing(names));
  return found - names.begin();
}

const Columns::Node& node_in(const Columns& columns, std::string_view name) {
  const auto found = std::ranges::find(columns.nodes, name, &Columns::Node::name);
  if (found == columns.nodes.end()) wrong_call("the answer is not about a node '{}'", name);
  return *found;
}

template <class T>
const T& item(const Answer& answer, const std::vector<T>& all, std::size_t line, std::size_t position) {
  if (line >= answer.lines || all.empty())
    wrong_call("{} gives no such thing on line {}", answer.columns->question, line);
  return all[line * (all.size() / answer.lines) + position];
}

}  // namespace

double Answer::value(std::string_view node, std::string_view state, std::size_t line) const {
  const Columns::Node& own = node_in(*columns, node);
  std::size_t position = position_of(own.states, state);
  for (const Columns::Node* before = columns->nodes.data(); before != &own; ++before) position += before->states.size();
  return item(*this, values, line, position);
}

const std::string& Answer::state(std::string_view node, std::size_t line) const {
  const Columns::Node& own = node_in(*columns, node);
  const State position = item(*this, states, line, &own - columns->nodes.data());
  if (position == unobserved) throw Error(Status::Impossible, {}, "the evidence of this line is impossible");
  return own.states[position];
}

double Answer::number(std::string_view name, std::size_t line) const {
  return item(*this, numbers, line, position_of(columns->numbers, name));
}

const std::string& Answer::text(std::string_view name, std::size_t line) const {
  return item(*this, texts, line, position_of(columns->texts, name));
}

std::vector<Answer> ask(const Model& model, const Request& request) {
  std::vector<Answer> answers;
  collect_answers(model, request, [&](Answer& piece) {
    append(piece, answers);
    if (request.table) make_room(answers.back().values, request.table->rows * answers.back().columns->values);
  });
  return answers;
}

void ask(const Model& model, const Request& request, const std::function<void(const Answer&)>& take) {
  collect_answers(model, request, take);
}

void ask(Model model, const Request& request, const Output& output) {
  Writer writer(output);
  answer_model(std::move(model), request, writer);
}

}  // namespace qbn
