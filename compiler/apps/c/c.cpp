#include <qbn/c.h>
#include <qbn/qbn.h>

#include <algorithm>
#include <cmath>

#include "compiler/support/error.h"

// NOLINTBEGIN(readability-identifier-naming)
struct qbn_model {
  qbn::Model model;
};
struct qbn_query {
  qbn::CompiledQuery query;
};
struct qbn_filter {
  qbn::Filter filter;
};
struct qbn_controller {
  qbn::Controller controller;
};
// NOLINTEND(readability-identifier-naming)

namespace {

using namespace qbn;

thread_local std::string last_error;

qbn_status failure(qbn_status status, const char* message) noexcept {
  try {
    last_error = message;
  } catch (const std::bad_alloc&) {
    last_error.clear();
  }
  return status;
}

struct Needed {
  template <class T>
  Needed(T* pointer) : is_null(pointer == nullptr) {}
  bool is_null;
};

/// `needed` are the pointers that may not be null.
template <class Action>
qbn_status guarded(std::initializer_list<Needed> needed, Action action) noexcept {
  if (std::ranges::any_of(needed, &Needed::is_null))
    return failure(QBN_WRONG_CALL, "qbnc: error: an argument is NULL\n");
  try {
    action();
    return QBN_OK;
  } catch (const Error& error) {
    return failure(static_cast<qbn_status>(error.status()), error.what());
  } catch (const std::bad_alloc&) {
    return failure(QBN_LIMIT, "qbnc: error: past the limit of this machine's memory\n");
  } catch (const std::exception& error) {
    return failure(QBN_FAULT, error.what());
  }
}

std::vector<std::string> strings(const char* const* list) {
  std::vector<std::string> all;
  for (; list != nullptr && *list != nullptr; ++list) all.emplace_back(*list);
  return all;
}

/// A handle's evidence cannot be changed, so every call takes the options that add some.
Options read_options(const char* const* list, Command command, const qbn_receiver* receiver = nullptr) {
  Options options;
  for (const std::string& word : strings(list)) {
    if (!word.starts_with("--")) wrong_call("an option is written --name=value, and '{}' is not", word);
    const std::size_t split = std::min(word.find('='), word.size());
    options.set(word.substr(2, split - 2), word.substr(std::min(split + 1, word.size())));
  }
  for (const Option& option : all_options()) {
    const bool is_taken =
        option.part == Option::Part::Evidence || (option.part != Option::Part::Program && option.is_for(command));
    if (!is_taken && options.given.contains(option.name)) wrong_call("--{} is not for this call", option.name);
  }
  if (receiver != nullptr && receiver->progress != nullptr)
    options.request.progress = [receiver](double share) { return receiver->progress(receiver->user, share) != 0; };
  return options;
}

Output json_lines(const qbn_receiver* receiver) {
  return {.style = Style::Json, .write = [receiver](std::string_view lines) {
            if (receiver != nullptr && receiver->take != nullptr &&
                receiver->take(receiver->user, lines.data(), lines.size()) == 0)
              throw Error(Status::Cancelled, {}, "cancelled");
          }};
}

constexpr const char* impossible_text = "qbnc: error: the evidence is impossible\n";

template <class T>
qbn_status run_query(const qbn_query* query, const int32_t* const* columns, size_t rows, T* outputs,
                     double* logarithms) {
  const qbn_status status = guarded({query, logarithms}, [&] {
    const CompiledQuery& own = query->query;
    if ((columns == nullptr && !own.inputs().empty()) || (outputs == nullptr && own.output_size() > 0))
      wrong_call("an argument is NULL");
    own.run({columns, own.inputs().size()}, std::span(outputs, rows * own.output_size()), {logarithms, rows});
  });
  const bool impossible =
      status == QBN_OK && std::any_of(logarithms, logarithms + rows, [](double x) { return std::isinf(x); });
  return impossible ? failure(QBN_IMPOSSIBLE, impossible_text) : status;
}

}  // namespace

const char* qbn_error() { return last_error.c_str(); }

qbn_status qbn_model_load(const char* path, const char* const* definitions, qbn_model** model) {
  return guarded({path, model}, [&] { *model = new qbn_model{Model::load(path, {strings(definitions)})}; });
}

qbn_status qbn_model_parse(const char* text, const char* name, const char* const* definitions, int imports_from_disk,
                           qbn_model** model) {
  return guarded({text, name, model}, [&] {
    *model = new qbn_model{Model::parse(text, name, {strings(definitions), {}, imports_from_disk != 0})};
  });
}

qbn_status qbn_model_save(const qbn_model* model, const char* path) {
  return guarded({model, path}, [&] { model->model.save(path); });
}

void qbn_model_free(qbn_model* model) { delete model; }

size_t qbn_node_count(const qbn_model* model) { return model == nullptr ? 0 : model->model.size(); }

const char* qbn_node_name(const qbn_model* model, size_t node) {
  return node < qbn_node_count(model) ? model->model.name(NodeId(node)).c_str() : nullptr;
}

size_t qbn_state_count(const qbn_model* model, size_t node) {
  return node < qbn_node_count(model) ? model->model.states(NodeId(node)).size() : 0;
}

const char* qbn_state_name(const qbn_model* model, size_t node, size_t state) {
  return state < qbn_state_count(model, node) ? model->model.states(NodeId(node))[state].c_str() : nullptr;
}

qbn_status qbn_find_node(const qbn_model* model, const char* name, size_t* node) {
  return guarded({model, name, node}, [&] { *node = model->model.node(name); });
}

qbn_status qbn_find_state(const qbn_model* model, size_t node, const char* name, int32_t* state) {
  return guarded({model, name, state},
                 [&] { *state = model->model.state(NodeId(std::min(node, model->model.size())), name); });
}

qbn_status qbn_ask(const qbn_model* model, const char* const* options, const qbn_receiver* receiver) {
  return guarded({model}, [&] {
    const Options given = read_options(options, Command::Run, receiver);
    ask(with_evidence(model->model, given), given.request, json_lines(receiver));
  });
}

qbn_status qbn_fit(const qbn_model* model, const char* const* options, const qbn_receiver* receiver,
                   qbn_model** fitted) {
  return guarded({model, fitted}, [&] {
    const Options given = read_options(options, Command::Fit, receiver);
    *fitted = new qbn_model{
        fit(with_evidence(model->model, given), given.request, given.learning, json_lines(receiver)).model};
  });
}

qbn_status qbn_query_compile(const qbn_model* model, const char* question, const char* const* inputs,
                             const char* const* outputs, qbn_query** query) {
  return guarded({model, question, query},
                 [&] { *query = new qbn_query{{model->model, question, strings(inputs), strings(outputs)}}; });
}

size_t qbn_query_input_size(const qbn_query* query) { return query == nullptr ? 0 : query->query.inputs().size(); }
size_t qbn_query_output_size(const qbn_query* query) { return query == nullptr ? 0 : query->query.output_size(); }

qbn_status qbn_query_probabilities(const qbn_query* query, const int32_t* const* columns, size_t rows, double* outputs,
                                   double* logarithms) {
  return run_query(query, columns, rows, outputs, logarithms);
}

qbn_status qbn_query_states(const qbn_query* query, const int32_t* const* columns, size_t rows, int32_t* outputs,
                            double* logarithms) {
  return run_query(query, columns, rows, outputs, logarithms);
}

qbn_status qbn_query_count(const qbn_query* query, const int32_t* inputs, const char** digits) {
  return guarded({query, digits}, [&] {
    if (inputs == nullptr && !query->query.inputs().empty()) wrong_call("an argument is NULL");
    thread_local std::string last_count;
    last_count = query->query.count({inputs, query->query.inputs().size()});
    *digits = last_count.c_str();
  });
}

void qbn_query_free(qbn_query* query) { delete query; }

qbn_status qbn_filter_compile(const qbn_model* model, const char* const* inputs, const char* const* outputs,
                              qbn_filter** filter) {
  return guarded({model, filter}, [&] { *filter = new qbn_filter{{model->model, strings(inputs), strings(outputs)}}; });
}

size_t qbn_filter_input_size(const qbn_filter* filter) {
  return filter == nullptr ? 0 : filter->filter.inputs().size();
}
size_t qbn_filter_output_size(const qbn_filter* filter) { return filter == nullptr ? 0 : filter->filter.output_size(); }

qbn_status qbn_filter_step(qbn_filter* filter, const int32_t* inputs, double* outputs, double* log_evidence) {
  double logarithm = 0;
  const qbn_status status =
      guarded({filter, outputs, qbn_filter_input_size(filter) > 0 ? static_cast<const void*>(inputs) : filter}, [&] {
        logarithm =
            filter->filter.step({inputs, qbn_filter_input_size(filter)}, {outputs, qbn_filter_output_size(filter)});
        if (log_evidence != nullptr) *log_evidence = logarithm;
      });
  return std::isinf(logarithm) ? failure(QBN_IMPOSSIBLE, impossible_text) : status;
}

void qbn_filter_restart(qbn_filter* filter) {
  guarded({filter}, [&] { filter->filter.restart(); });
}

void qbn_filter_free(qbn_filter* filter) { delete filter; }

qbn_status qbn_controller_make(const qbn_model* model, const char* const* options, qbn_controller** controller) {
  return guarded({model, controller}, [&] {
    const Options given = read_options(options, Command::Control);
    *controller = new qbn_controller{Controller(with_evidence(model->model, given), given.request)};
  });
}

size_t qbn_controller_sensor_count(const qbn_controller* controller) {
  return controller == nullptr ? 0 : controller->controller.sensors().size();
}

qbn_status qbn_controller_act(qbn_controller* controller, const int32_t* sensors, int32_t* action) {
  const size_t count = qbn_controller_sensor_count(controller);
  return guarded({controller, action, count > 0 ? sensors : action},
                 [&] { *action = controller->controller.act({sensors, count}); });
}

void qbn_controller_restart(qbn_controller* controller) {
  guarded({controller}, [&] { controller->controller.restart(); });
}

void qbn_controller_free(qbn_controller* controller) { delete controller; }
